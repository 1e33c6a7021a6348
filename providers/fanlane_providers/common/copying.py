"""Copies a file in or out through a sandbox's own shell, so the host resolves no path that the sandbox controls."""

import asyncio
import contextlib
import os
import secrets
import shutil
import stat
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from fanlane_providers.api import ProviderError, Sandbox
from fanlane_providers.guest.wire import PIECE

# In both directions the target is replaced only by a whole file.
_TAKE = """test ! -d "$1" || { echo it is a folder >&2; exit 1; }
    cat > "$2" && test "$(wc -c < "$2")" -eq "$3" && chmod "$4" "$2" && mv -f "$2" "$1" || { rm -f "$2"; exit 1; }"""
_GIVE = """test -f "$1" || { echo it is no regular file >&2; exit 1; }
    if test -x "$1"; then printf x; else printf -; fi; exec cat < "$1" """


async def copy_in(sandbox: Sandbox, source: Path, target: Path) -> None:
    with (
        _errors(f"cannot copy {source} to {target} in the sandbox", target),
        # Without O_NONBLOCK, opening a fifo would wait for ever.
        open(source, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NONBLOCK)) as file,
    ):
        facts = os.fstat(file.fileno())
        if not stat.S_ISREG(facts.st_mode):
            raise OSError("it is no regular file")
        mode = "755" if facts.st_mode & stat.S_IXUSR else "644"
        async with _shell(sandbox, _TAKE, target, _draft(target), facts.st_size, mode) as process:
            assert process.stdin
            with contextlib.suppress(ConnectionError):
                while data := file.read(PIECE):
                    process.stdin.write(data)
                    await process.stdin.drain()


async def copy_out(sandbox: Sandbox, source: Path, target: Path, largest: int | None) -> None:
    with _errors(f"cannot copy {source} of the sandbox to {target}", source):
        draft, room = _draft(target), shutil.disk_usage(target.parent).free // 2
        try:
            async with _shell(sandbox, _GIVE, source) as process:
                assert process.stdout
                mode = 0o777 if await process.stdout.read(1) == b"x" else 0o666
                with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                    while data := await process.stdout.read(PIECE):
                        file.write(data)
                        if file.tell() > room:
                            raise OSError("it would take more than half of the free space")
                        if largest and file.tell() > largest:
                            raise OSError("it is larger than the provider's return_mib")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _draft(target: Path) -> Path:
    return target.parent / f".copy-{secrets.token_hex(6)}"


@contextlib.asynccontextmanager
async def _shell(sandbox: Sandbox, script: str, *arguments: object) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await sandbox.exec(["/bin/sh", "-c", script, "sh", *map(str, arguments)], {"PATH": "/usr/bin:/bin"})
    assert process.stdin and process.stderr
    try:
        with contextlib.closing(process.stdin):
            yield process
    except BaseException:
        process.kill()
        raise
    try:
        errors = await process.stderr.readexactly(500)
    except asyncio.IncompleteReadError as ended:
        errors = ended.partial
    if status := await process.wait():
        raise OSError(errors.decode(errors="replace").strip().rpartition(": ")[2] or f"it ended with status {status}")


@contextlib.contextmanager
def _errors(what: str, inside: Path) -> Iterator[None]:
    if not inside.is_absolute():
        raise ProviderError(f"{inside} is a relative path. Give an absolute one.")
    try:
        yield
    except OSError as error:
        raise ProviderError(f"{what}: {error.strerror or error}. Check both paths.") from error
