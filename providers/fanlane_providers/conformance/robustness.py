"""Checks that a provider holds up when things go wrong, or come in numbers."""

import asyncio
import contextlib
import os
from pathlib import Path

import psutil

from fanlane_providers.api import Bind, Limits, ProviderError, Sandbox
from fanlane_providers.conformance.child import in_child, outcome
from fanlane_providers.conformance.files import differences, tree
from fanlane_providers.conformance.small_disk import SIZE
from fanlane_providers.conformance.trial import PROJECT, SHOWN, Failed, Trial, Unsupported, expect, same

# The least that a VM boots in.
_MEMORY, _PROCESSES = 256 << 20, 40
_ODD = "a b,c:d=e 'f' \"g\" \\h é $(i)"
# A grandchild that ignores signals and has left its parent. It ends by itself within ten minutes.
_DAEMON = """loop='trap "" HUP INT TERM; for _ in $(seq 6000); do echo >> beat; sleep 0.1; done'
    (sh -c "$loop" "$1" &) >/dev/null 2>&1
    until test -s beat; do sleep 0.1; done; echo up; exec sleep 600"""
HOLD_MEMORY = """exec 3<&0; dd if=/dev/zero bs="$1" count=1 iflag=fullblock 2>/dev/null |
    { test "$(head -c 1 | wc -c)" = 1 || exit; echo held; read -r _ <&3; }"""
_HOLD_PROCESSES = """trap 'kill $all' EXIT
    for _ in $(seq "$1"); do sleep 600 >/dev/null 2>&1 & all="$all $!"; done; echo held; read -r _"""


async def _leaves_nothing(trial: Trial) -> None:
    same(list(await trial.provider.list(trial.owner)), [], "the sandboxes that are still listed")
    mounts = [each.mountpoint for each in psutil.disk_partitions(all=True)]
    same([path for path in mounts if Path(path).is_relative_to(trial.folder)], [], "the mounts left on the host")


async def _daemon_has_ended(trial: Trial, project: Path) -> None:
    beats = tree(project).get("beat")
    await asyncio.sleep(0.4)
    expect(tree(project).get("beat") == beats, "a daemon still writes to the sandbox's files")
    alive = [each.pid for each in psutil.process_iter(["cmdline"]) if trial.owner in (each.info["cmdline"] or ())[3:4]]
    same(alive, [], "the daemons that still run")


async def _work_until_killed(trial: Trial) -> None:
    sandbox = await trial.start(Bind(trial.folder / "project", PROJECT, writable=True))
    process, line = await trial.begin(sandbox, f"echo work > file; sync file; {_DAEMON}", trial.owner)
    print(line, flush=True)
    await process.wait()


async def crash(trial: Trial) -> None:
    """After its maker is killed, another process finds a sandbox, removes it, and has its changes."""
    project, maker = trial.make("project"), await in_child(trial, _work_until_killed)
    assert maker.stdout
    if await maker.stdout.readline() != b"up\n":
        await outcome(maker)
        raise Failed("the sandbox ran no daemon")
    maker.kill()
    names = await trial.provider.list(trial.owner)
    same(len(names), 1, "the number of sandboxes that the dead maker has")
    same(list(await trial.provider.list(f"{trial.owner}-not")), [], "the sandboxes of another owner")
    for _ in range(2):
        await trial.provider.destroy(names[0])
    await _leaves_nothing(trial)
    await _daemon_has_ended(trial, project)
    same(tree(project).get("file"), "work\n", "the work done before the crash")


async def _fill(trial: Trial) -> None:
    disk = trial.folder / "disk"
    try:
        sandbox = await trial.provider.create(trial.spec(Bind(disk, PROJECT, writable=True)))
    except ProviderError as error:
        if os.geteuid() == 0:
            raise
        raise Unsupported(f"it does not start in the user namespace that holds the small disk: {error}") from None
    write = 'dd if=/dev/urandom of="$1" bs=64k count="$2" iflag=fullblock conv=fsync'
    control = await trial.attempt(sandbox, write, "fits", 1)
    excess = await trial.attempt(sandbox, write, "too-large", 2 * SIZE >> 16)
    same(control.status, 0, "the status of the control, a write that fits")
    try:
        await sandbox.hand_back()
    except ProviderError:
        for path in disk.iterdir():
            path.unlink()
        for name in await trial.provider.list(trial.owner):
            with contextlib.suppress(ProviderError):
                await trial.provider.destroy(name)
        return
    expect(excess.status != 0, "a write that did not fit was lost without an error")
    same((disk / "fits").stat().st_size, 1 << 16, "the size of the file that did fit")
    same(list(await trial.provider.list(trial.owner)), [], "the sandboxes that are still listed")


async def full_disk(trial: Trial) -> None:
    """A write that does not fit the host's disk ends in an error, and never in silent loss."""
    await outcome(await in_child(trial, _fill, small_disk=trial.make("disk")))


async def process_tree(trial: Trial) -> None:
    """Removing a sandbox ends every process in it, daemons included."""
    project = trial.make("project")
    sandbox = await trial.start(Bind(project, PROJECT, writable=True))
    process, line = await trial.begin(sandbox, _DAEMON, trial.owner)
    same(line, "up", "the control, a daemon that runs")
    await sandbox.hand_back()
    expect(await trial.ends_soon(process), "a program outlived its sandbox")
    await _daemon_has_ended(trial, project)
    with contextlib.suppress(ProviderError):
        await sandbox.exec(["true"])
        raise Failed("a removed sandbox started a program")


async def _runaway(trial: Trial, limit: str, limits: Limits, script: str, modest: int, greedy: int) -> None:
    sandbox = await trial.start(limits=limits)
    if "not enforced" in (claim := sandbox.authority.limits.get(limit, "not enforced")):
        raise Unsupported(f"{limit}: {claim}")
    process, line = await trial.begin(sandbox, script, modest)
    await process.communicate(b"\n")
    same((line, sandbox.breach), ("held", None), "the control, which stays under the limit")
    process, line = await trial.begin(sandbox, script, greedy)
    expect(line != "held" or await trial.ends_soon(process), f"a program held more than its {limit} limit: {claim}")
    same(await trial.sh(trial.common.sandbox, "echo alive"), "alive\n", "the answer of another sandbox")


async def runaway_processes(trial: Trial) -> None:
    """A program that starts too many processes is stopped, and other sandboxes go on."""
    await _runaway(trial, "processes", Limits(processes=_PROCESSES), _HOLD_PROCESSES, 5, 4 * _PROCESSES)


async def runaway_memory(trial: Trial) -> None:
    """A program that takes too much memory is stopped, and other sandboxes go on."""
    await _runaway(trial, "memory", Limits(memory=_MEMORY), HOLD_MEMORY, _MEMORY // 16, _MEMORY * 3 // 2)


async def stale_mounts(trial: Trial) -> None:
    """No mount stays on the host, and a second sandbox sees the files as they are by then."""
    workspace = trial.workspace("project", {"deleted": "old\n"})
    shown = Bind(trial.make("shown", {"edited": "old\n", "deleted": "old\n"}), SHOWN)
    look = f'for file in {SHOWN}/* *; do echo "${{file##*/}} $(cat "$file")"; done'
    sandbox = await trial.start(workspace, shown)
    found = await trial.sh(sandbox, f"{look}; rm deleted; echo own > made; echo > /tmp/left")
    same(found, "deleted old\nedited old\ndeleted old\n", "the first sandbox's files")
    await sandbox.hand_back()
    await _leaves_nothing(trial)
    (shown.source / "deleted").unlink()
    trial.make("shown", {"edited": "new\n", "added": "new\n"})
    found = await trial.sh(await trial.start(workspace, shown), f"{look}; test ! -e /tmp/left")
    same(found, "added new\nedited new\nmade own\n", "the second sandbox's files")


async def odd_paths(trial: Trial) -> None:
    """Spaces, quotes, commas, colons, line breaks and bytes that are not UTF-8 survive in paths."""
    names = [_ODD, "-rf", "two\nlines", "*", "x" * 250, *([os.fsdecode(b"\xff")] if psutil.LINUX else [])]
    before = {f"{_ODD}/{name}": "old\n" for name in names}
    workspace = trial.workspace(_ODD, before, PROJECT / _ODD)
    shown = Bind(trial.make(f"shown {_ODD}", {_ODD: "shown\n"}), SHOWN / _ODD)
    sandbox = await trial.start(workspace, shown)
    script = 'for file in ./*/*; do cat "$1" >> "$file"; cp "$file" "$file.2"; done'
    await trial.sh(sandbox, script, shown.target / _ODD)
    await sandbox.hand_back()
    wanted = {name + ending: "old\nshown\n" for name in before for ending in ("", ".2")}
    same(differences(tree(workspace), wanted), [], "what came back wrong")


async def _crowd(trial: Trial, count: int) -> None:
    workspaces = [trial.workspace(str(number), {"file": "base\n"}) for number in range(count)]

    async def work(number: int) -> Sandbox:
        sandbox = await trial.start(workspaces[number], limits=Limits(memory=_MEMORY))
        await trial.sh(sandbox, f"echo {number} >> file")
        return sandbox

    # Every start is seen to its end, so that each sandbox is removed whatever became of the others.
    started = await asyncio.gather(*map(work, range(count)), return_exceptions=True)
    sandboxes = [each for each in started if not isinstance(each, BaseException)]
    errors = [str(each) for each in started if isinstance(each, BaseException)]
    expect(not errors, f"{len(errors)} of {count} failed: {errors[:1]}")
    same(len(await trial.provider.list(trial.owner)), count, "the number of sandboxes listed")
    await asyncio.gather(*(sandbox.hand_back() for sandbox in sandboxes))
    same([*map(tree, workspaces)], [{"file": f"base\n{number}\n"} for number in range(count)], "what came back")
    await _leaves_nothing(trial)


async def five_at_once(trial: Trial) -> None:
    """Five sandboxes start together, and each brings back its own work."""
    await _crowd(trial, 5)


async def twenty_at_once(trial: Trial) -> None:
    """Twenty sandboxes start together, and each brings back its own work."""
    await _crowd(trial, 20)


CHECKS = (
    *(crash, full_disk, process_tree, runaway_processes, runaway_memory),
    *(stale_mounts, odd_paths, five_at_once, twenty_at_once),
)
