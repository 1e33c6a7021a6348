"""Finds out what a backend can do by starting sandboxes, and remembers a good answer."""

import asyncio
import contextlib
import json
import os
import secrets
import shutil
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path

from fanlane_providers.api import Bind, Capability, Mount, Overlay, Probe, ProviderError, SandboxSpec
from fanlane_providers.common.records import remove_tree
from fanlane_providers.linux import user_namespaces
from fanlane_providers.linux.host_files import PROGRAM_FOLDERS
from fanlane_providers.linux.processes import boot
from fanlane_providers.linux.provider import LinuxProvider

_PATIENCE_SECONDS = 120
_CAPABILITIES: tuple[Capability, ...] = ("terminal", "stop", "copy", "publish", "metrics")
_TRIAL = """echo written > file || exit
ls -d /trial > /dev/null || exit
rm -r folder && mkdir folder || exit
"$1" --unshare-all --ro-bind / / --proc /proc --dev /dev true && echo nested
exit 0"""


def find_program(name: str) -> str | None:
    """Also in the system's folders: an editor may start us with a bare PATH. Never in the project's."""
    folders = [*os.get_exec_path(), *PROGRAM_FOLDERS]
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, folders)))


async def remembered[T](file: Path, programs: Iterable[str | None], learn: Callable[[], Awaitable[T]]) -> T:
    """What `learn` last returned for these very programs, this user and this boot. A failure is never kept."""
    stamps = [f"{path} {(s := os.stat(path)).st_ino} {s.st_ctime_ns}" for path in (*programs, __file__) if path]
    key = [*stamps, os.uname().release, os.geteuid(), boot(), user_namespaces.settings()]
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(file.read_bytes())
        if kept["key"] == key:
            value: T = kept["value"]
            return value
    value = await learn()
    with contextlib.suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A reader that sees half of it only learns the value again.
        file.write_text(json.dumps({"key": key, "value": value}))
    return value


async def version_line(file: Path, program: str) -> str:
    """What the program says to --version. `file` remembers it."""
    return await remembered(file, [program], lambda: _first_line(program, "--version"))


async def _first_line(*argv: str) -> str:
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe
        )
    except OSError as error:
        raise ProviderError(f"cannot run {argv[0]}: {error.strerror}. Install it again.") from None
    try:
        output, errors = await asyncio.wait_for(process.communicate(), _PATIENCE_SECONDS)
    except TimeoutError:
        process.kill()
        raise ProviderError(
            f"{argv[0]} did not answer in {_PATIENCE_SECONDS} s. See whether it runs by hand."
        ) from None
    if process.returncode != 0:
        raise ProviderError(f"{argv[0]} does not run: {errors.decode(errors='replace').strip()}. Install it again.")
    return output.decode(errors="replace").partition("\n")[0]


async def probe(provider: LinuxProvider, programs: Iterable[str | None], fix: str, images: bool = False) -> Probe:
    async def learn() -> tuple[bool, bool]:
        with contextlib.suppress(ProviderError):
            return True, await _trial(provider, overlay=True)
        try:
            return False, await _trial(provider, overlay=False)
        except (ProviderError, OSError) as error:
            advice = user_namespaces.fix_for(str(error), fix, os.geteuid())
            raise ProviderError(f"{str(error).rstrip('.')}. {advice}") from None

    if os.uname().sysname != "Linux":
        return Probe(False, f"{provider.name} sandboxes need Linux. Run this on a Linux machine or VM.")
    try:
        version = await provider.version()
        overlay, nested = await remembered(provider.folder / "probe.json", [*programs, find_program("bwrap")], learn)
    except ProviderError as error:
        return Probe(False, str(error))
    except OSError as error:
        return Probe(False, f"cannot use {error.filename}: {error.strerror}. Make it writable, or free some space.")
    mode = "as root, with an unprivileged stand-in" if os.geteuid() == 0 else "rootless"
    warnings = () if nested else ("bubblewrap does not work inside it, so an agent's own sandbox is off",)
    return Probe(True, f"{version}, {mode}", overlay, images, nested, version, warnings, _CAPABILITIES)


async def _remove_abandoned_trials(provider: LinuxProvider) -> None:
    for folder in provider.folder.glob("probe-*-*"):
        if not Path("/proc", folder.name.split("-")[1]).exists():
            await provider.destroy(folder.name)
            remove_tree(str(folder))


async def _trial(provider: LinuxProvider, overlay: bool) -> bool:
    """Writes through a mount of a real sandbox. Returns whether bubblewrap could be nested in it."""
    await _remove_abandoned_trials(provider)
    name = f"probe-{os.getpid()}-{secrets.token_hex(4)}"
    folder, target = provider.folder / name, Path("/trial")
    lower, upper, work = folder / "lower", folder / "upper", folder / "work"
    mounts: list[Mount] = [Overlay(lower, target, upper, work) if overlay else Bind(lower, target, writable=True)]
    inner = Path(find_program("bwrap") or "/bin/false").resolve()
    if not inner.is_relative_to("/usr"):
        mounts += [Bind(path, path) for path in (inner, inner.parent.parent / "lib") if path.exists()]
    try:
        provider.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for each in (lower / "folder/inside", upper, work):
            each.mkdir(parents=True)
        spec = SandboxSpec(name, "probe", folder, tuple(mounts), target, {"PATH": "/usr/bin:/bin"}, {3128: folder})
        async with asyncio.timeout(_PATIENCE_SECONDS):
            sandbox = await provider.create(spec)
            try:
                process = await sandbox.exec(["sh", "-c", _TRIAL, "sh", str(inner)])
                output, errors = await process.communicate()
            finally:
                await sandbox.hand_back()
        if process.returncode != 0 or not ((upper if overlay else lower) / "file").exists():
            raise ProviderError(f"a program in its sandbox cannot write: {errors.decode(errors='replace').strip()}")
        return output == b"nested\n"
    except TimeoutError:
        raise ProviderError(f"{provider.name} started no sandbox in {_PATIENCE_SECONDS} s") from None
    finally:
        remove_tree(str(folder))
