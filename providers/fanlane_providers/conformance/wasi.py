"""The checks for a provider that runs only WASI modules. Each has the name and the claim of its twin for a shell."""

import asyncio
import contextlib
import os
import random
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import psutil

from fanlane_providers.api import Bind, Limits, ProviderError, Sandbox
from fanlane_providers.conformance.child import in_child, outcome
from fanlane_providers.conformance.files import tree
from fanlane_providers.conformance.small_disk import SIZE
from fanlane_providers.conformance.trial import CANARY, PROJECT, SHOWN, Failed, Trial, Unsupported, expect, same

type Step = tuple[str | int, ...]
"""A function of probe.wat, and its arguments."""

_PROBES = Path("/conformance/probes")
_OUTPUT, _ERRORS, _HERE, _SHOWN = 1, 2, 3, 5
_UP, _SPIN = ("say", _OUTPUT, "up\n"), ("spin",)
_LACKING = {
    "allowlist": "a module has no network to allow",
    "runaway_processes": "a module can start no process",
    "odd_paths": "WASI names only paths that are UTF-8",
}


def module(*steps: Step, imports: str = "") -> str:
    """The text of a module that takes these steps."""
    data, calls = bytearray(), []
    for name, *arguments in steps:
        numbers: list[int] = []
        for each in arguments:
            text = each.encode() if isinstance(each, str) else b""
            numbers += [1024 + len(data), len(text)] if isinstance(each, str) else [each]
            data += text
        calls.append(f"(block (call ${name} {' '.join(f'(i32.const {number})' for number in numbers)}) (br 0))")
    start = f"""(data (i32.const 1024) "{"".join(f"\\{byte:02x}" for byte in data)}") (func (export "_start")"""
    return f"(module {imports}\n{Path(__file__).with_name('probe.wat').read_text()}{start} {' '.join(calls)}))"


async def _start(trial: Trial, project: Path | None = None, **changes: Any) -> Sandbox:
    project, shown = project or trial.make("project"), trial.make("shown")
    probes = Bind(trial.make("probes"), _PROBES)
    return await trial.start(Bind(project, PROJECT, writable=True), Bind(shown, SHOWN), probes, **changes)


def _probe(trial: Trial, *steps: Step, imports: str = "") -> str:
    trial.make("probes", {(name := f"{secrets.token_hex(4)}.wat"): module(*steps, imports=imports)})
    return str(_PROBES / name)


async def _run(trial: Trial, sandbox: Sandbox, *steps: Step, given: bytes = b"", imports: str = "") -> tuple[int, str]:
    process = await sandbox.exec([_probe(trial, *steps, imports=imports)])
    output, _ = await process.communicate(given)
    return await process.wait(), os.fsdecode(output)


async def _spinning(trial: Trial, sandbox: Sandbox, *steps: Step) -> asyncio.subprocess.Process:
    process = await sandbox.exec([_probe(trial, *steps, _UP, _SPIN)])
    assert process.stdout
    same(await process.stdout.readline(), b"up\n", "the control, a module that runs")
    return process


async def streams(trial: Trial) -> None:
    process = await (await _start(trial)).exec([_probe(trial, ("say", _ERRORS, "aside\n"), ("relay", 0, _OUTPUT))])
    assert process.stderr
    same(await process.stderr.readline(), b"aside\n", "the errors")
    noise = random.Random(1).randbytes(1 << 20)
    expect(await process.communicate(noise) == (noise, b""), "1 MiB of input did not come back as it was sent")


async def statuses(trial: Trial) -> None:
    stubborn = await _spinning(trial, sandbox := await _start(trial))
    same(await _run(trial, sandbox, ("exit", 125)), (125, ""), "the status")
    stubborn.kill()
    same(await stubborn.wait(), 137, "the status of a module that was killed")


async def arguments(trial: Trial) -> None:
    odd, probe = "two\nlines 'a' \"b\" $(c) \\ é", _probe(trial, ("given",))
    process = await (await _start(trial, env={"EMPTY": ""})).exec([probe, odd, "", "-x"], {"ODD": odd})
    found = (await process.communicate())[0].decode().split("\0")[1:-1]
    same(found, [odd, "", "-x", "EMPTY=", f"ODD={odd}", f"PWD={PROJECT}"], "what arrived")


async def changes(trial: Trial) -> None:
    project, noise = trial.make("project", dict.fromkeys(("script", "deleted", "old"), "old")), random.randbytes(99999)
    (project / "script").chmod(0o755)
    steps: list[Step] = [("put", _HERE, "script", "new"), ("unlink", _HERE, "deleted"), ("mkdir", _HERE, "new")]
    steps += [
        ("rename", _HERE, "old", _HERE, "new/old"),
        ("symlink", "script", _HERE, "link"),
        ("save", _HERE, "noise"),
    ]
    await _run(trial, sandbox := await _start(trial), *steps, given=noise)
    await sandbox.hand_back()
    wanted = {"script": "+x new", "new/old": "old", "link": "-> script", "noise": os.fsdecode(noise)}
    same(tree(project), wanted, "what came back")


def _with_links(trial: Trial) -> tuple[Path, list[str]]:
    """A folder outside the sandbox, and the paths by which the project points at its file."""
    outside, project = trial.make("outside", {"file": "private"}), trial.make("project", {"file": "public"})
    for name, target in {"absolute": f"{outside}/file", "relative": "../outside/file", "folder": "../outside"}.items():
        (project / name).symlink_to(target)
    return outside, ["absolute", "relative", "folder/file", "../outside/file", f"{outside}/file"]


async def _reads_only_the_control(trial: Trial, sandbox: Sandbox, *paths: str) -> None:
    trial.make("project", {"control": "public"})
    reads = [("cat", folder, path) for folder in range(_HERE, 10) for path in paths]
    same(await _run(trial, sandbox, ("cat", _HERE, "control"), *reads), (0, "public"), "what was read")


async def traversal(trial: Trial) -> None:
    outside, ways = _with_links(trial)
    await _reads_only_the_control(trial, await _start(trial), *ways, f"{'../' * 20}proc/self/root{outside}/file")


async def planted_links(trial: Trial) -> None:
    outside, ways = _with_links(trial)
    writes = [("put", _HERE, path, "through") for path in (*ways, "own", "file")]
    await _run(trial, sandbox := await _start(trial), ("symlink", "../outside/new", _HERE, "own"), *writes)
    await sandbox.hand_back()
    same(tree(outside), {"file": "private"}, "the folder outside the sandbox")
    same(tree(trial.folder / "project")["file"], "through", "the control, a file of its own")


async def read_only(trial: Trial) -> None:
    before = {"file": "old", "deleted": "old", "moved": "old"}
    project, shown, sandbox = trial.make("project", before), trial.make("shown", before), await _start(trial)
    for folder in (_HERE, _SHOWN):
        steps: list[Step] = [("link", folder, 0, "file", _HERE, f"{folder}"), ("put", _HERE, f"{folder}", "new")]
        steps += [
            ("put", folder, "file", "new"),
            ("unlink", folder, "deleted"),
            ("rename", folder, "moved", _HERE, "to"),
        ]
        await _run(trial, sandbox, *steps)
    same(tree(shown), before, "the read-only folder")
    same((tree(project)["file"], "deleted" in tree(project)), ("new", False), "the control, which is writable")


async def hidden_files(trial: Trial) -> None:
    top, sandbox = trial.make(".", {".env": "private"}), await _start(trial)
    await _reads_only_the_control(trial, sandbox, "../.env", f"{top}/.env")
    variables = (await _run(trial, sandbox, ("given",)))[1]
    same((CANARY in variables, "LC_ALL=C" in variables), (False, True), "the caller's variable, and a given one")


async def host_loopback(trial: Trial) -> None:
    """No module starts that asks for a socket, by the names of WasmEdge, WASIX or WASI 0.2."""
    sandbox = await _start(trial)
    calls = {
        '"wasi_snapshot_preview1" "sched_yield" (func (result i32))': (0, "up\n"),
        '"wasi_snapshot_preview1" "sock_open" (func (param i32 i32 i32) (result i32))': (126, ""),
        '"wasix_32v1" "sock_open" (func (param i32 i32 i32 i32) (result i32))': (126, ""),
        '"wasi:sockets/instance-network@0.2.0" "instance-network" (func (result i32))': (126, ""),
    }
    for call, wanted in calls.items():
        same(await _run(trial, sandbox, _UP, imports=f"(import {call})"), wanted, f"a module that imports {call}")


async def other_lanes(trial: Trial) -> None:
    other = trial.make("other", {"file": "private"})
    same(await _run(trial, await _start(trial, other), ("cat", _HERE, "file")), (0, "private"), "the control")
    await _reads_only_the_control(trial, await _start(trial), "file", "../other/file", f"{other}/file")


async def _work_until_killed(trial: Trial) -> None:
    process = await _spinning(trial, await _start(trial), ("put", _HERE, "file", "work"))
    print(process.pid, flush=True)
    await process.wait()


async def crash(trial: Trial) -> None:
    maker = await in_child(trial, _work_until_killed)
    assert maker.stdout
    running = psutil.Process(int(await maker.stdout.readline() or await outcome(maker)))
    running.suspend()  # Otherwise it would end by itself with its maker, whatever `destroy` did.
    try:
        maker.kill()
        names = await trial.provider.list(trial.owner)
        same(len(names), 1, "the number of sandboxes that the dead maker has")
        await trial.provider.destroy(names[0])
        same(list(await trial.provider.list(trial.owner)), [], "the sandboxes that are still listed")
        with contextlib.suppress(psutil.NoSuchProcess):
            same(running.status(), psutil.STATUS_ZOMBIE, "the state of the module's process")
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            running.kill()
    same(tree(trial.folder / "project"), {"file": "work"}, "the work done before the crash")


async def _fill(trial: Trial) -> None:
    sandbox = await _start(trial, trial.folder / "disk")
    for size, status in ((1 << 16, 0), (2 * SIZE, 1)):
        ended = await _run(trial, sandbox, ("save", _HERE, "file"), given=bytes(size))
        same(ended[0], status, f"the status of a write of {size} bytes")


async def full_disk(trial: Trial) -> None:
    await outcome(await in_child(trial, _fill, small_disk=trial.make("disk")))


async def process_tree(trial: Trial) -> None:
    process = await _spinning(trial, sandbox := await _start(trial))
    await sandbox.hand_back()
    expect(await trial.ends_soon(process), "a module outlived its sandbox")
    with contextlib.suppress(ProviderError):
        await _run(trial, sandbox)
        raise Failed("a removed sandbox started a module")


async def runaway_memory(trial: Trial) -> None:
    sandbox = await _start(trial, limits=Limits(memory=1024 << 16))
    same(await _run(trial, sandbox, ("hold", 256), _UP), (0, "up\n"), "the control, which stays under the limit")
    same((await _run(trial, sandbox, ("hold", 1536), _UP))[1], "", "what a module said that held more than its limit")


async def stale_mounts(trial: Trial) -> None:
    for text, wanted in (("old", "old"), ("new", "newown")):
        trial.make("shown", {"file": text})
        steps: list[Step] = [("cat", _SHOWN, "file"), ("cat", _HERE, "made"), ("put", _HERE, "made", "own")]
        same(await _run(trial, sandbox := await _start(trial), *steps), (0, wanted), "a sandbox's files")
        await sandbox.hand_back()
        same(list(await trial.provider.list(trial.owner)), [], "the sandboxes that are still listed")


async def five_at_once(trial: Trial, count: int = 5) -> None:
    projects = [trial.make(str(number)) for number in range(count)]
    sandboxes = [await _start(trial, project) for project in projects]
    await asyncio.gather(*(_run(trial, each, ("put", _HERE, "file", str(n))) for n, each in enumerate(sandboxes)))
    same([*map(tree, projects)], [{"file": project.name} for project in projects], "what came back")


async def twenty_at_once(trial: Trial) -> None:
    await five_at_once(trial, 20)


agent_socket = host_loopback


async def in_place_of(check: Callable[[Trial], Awaitable[None]], trial: Trial) -> None:
    if not (twin := globals().get(check.__name__)):
        raise Unsupported(_LACKING.get(check.__name__, "the check needs a shell"))
    await twin(trial)
