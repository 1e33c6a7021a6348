import os
import random
import signal
from pathlib import Path

import pytest

from fanlane_providers.api import ProviderError
from tests.providers.backends import on_every_backend

ODD_TEXT = "two\nlines 'single' \"double\" $(touch injected) `touch injected` \\ é \udcff }\n"


@on_every_backend
async def test_streams_open_by_name_and_one_that_is_not_read_holds_up_no_other(bench):
    sandbox, noise = await bench.start(), random.Random(1).randbytes(4 << 20)
    unread = await sandbox.exec(["yes"])
    process = await sandbox.exec(["sh", "-c", "echo aside > /dev/stderr; cat /dev/stdin"])
    assert await process.communicate(noise) == (noise, b"aside\n")
    assert await unread.stdout.readline() == b"y\n"
    unread.kill()
    await unread.communicate()


@on_every_backend
async def test_wait_does_not_wait_for_a_daemon_that_holds_the_streams(bench):
    sandbox = await bench.start()
    process = await sandbox.exec(["sh", "-c", "setsid sleep 1000 & echo $!; exit 3"])
    assert await process.wait() == 3
    await bench.sh(sandbox, 'kill "$1"', int(await process.stdout.readline()))
    assert await process.stdout.read() == b""


@on_every_backend
async def test_signals_reach_the_program(bench):
    sandbox = await bench.start()
    polite = await sandbox.exec(["sh", "-c", "trap 'exit 7' TERM; echo ready; sleep 1000 & wait"])
    stubborn = await sandbox.exec(["sleep", "1000"])
    await polite.stdout.readline()
    polite.terminate()
    stubborn.kill()
    assert (await polite.wait(), await stubborn.wait()) == (7, 128 + signal.SIGKILL)
    stubborn.kill()
    assert await bench.attempt(sandbox, "yes | head -n 1") == (0, "y\n", ""), "SIGPIPE is not ignored"


@on_every_backend
async def test_environment_and_arguments_arrive_exactly(bench, monkeypatch):
    monkeypatch.setenv("OF_THE_HOST", "x")
    env = {"PATH": "/usr/bin:/bin", "ODD": ODD_TEXT, "EMPTY": "", "KEPT": "spec", "LONG": "x" * 100_000}
    sandbox = await bench.start(env=env)
    output, _ = await (await sandbox.exec(["env", "-0"], {"KEPT": "exec"})).communicate()
    seen = dict(entry.split("=", 1) for entry in os.fsdecode(output).split("\0")[:-1])
    shells_own = {name: seen[name] for name in ("SHLVL", "_") if name in seen}
    assert seen == env | shells_own | {"KEPT": "exec", "PWD": "/project"}
    assert await bench.sh(sandbox, 'printf "%s|" "$@"', ODD_TEXT, "", "-x") == f"{ODD_TEXT}||-x|"
    assert list(bench.project.iterdir()) == []


async def test_values_are_on_no_command_line_and_in_no_file(bench):
    value, argument = f"value-{bench.owner}", f"argument-{bench.owner}"
    sandbox = await bench.start(env={"PATH": "/usr/bin:/bin", "A": value})
    process = await sandbox.exec(["sh", "-c", "echo; read _", argument], {"B": value})
    await process.stdout.readline()
    seen = b""
    for path in (*Path("/proc").glob("[0-9]*/cmdline"), *bench.folder.rglob("*")):
        try:
            seen += b"" if path.is_symlink() else path.read_bytes()
        except OSError:
            continue
    assert argument.encode() in seen
    assert value.encode() not in seen


async def test_no_descriptor_of_the_caller_gets_in(bench):
    with open(bench.folder / "private-file", "w") as file:
        os.set_inheritable(file.fileno(), True)
        sandbox = await bench.start()
        listing = await bench.sh(sandbox, "exec 9> control; ls -l /proc/1/fd/ /proc/$$/fd/")
    assert "/project/control" in listing
    assert "private-file" not in listing


@on_every_backend
async def test_sandbox_outlives_a_kill_of_everything_and_reaps_orphans(bench):
    sandbox = await bench.start()
    await bench.sh(
        sandbox, "test $$ -lt 1000; test -d /project; sleep 1000 > /dev/null 2>&1 & echo $! > pid; kill -9 -1"
    )
    await bench.sh(sandbox, "while test -e /proc/$(cat pid); do sleep 0.02; done")


async def test_bad_commands_are_refused_and_the_sandbox_goes_on(bench):
    sandbox = await bench.start()
    for argv, env, words in [
        ([], None, "command is empty"),
        (["echo", "a\0b"], None, "NUL"),
        (["echo", "\ud800"], None, "not valid text"),
        (["true"], {"A; touch injected; B": "x"}, "cannot name a variable"),
        (["true"], {"A": "x" * (4 << 20)}, "variable A is longer than Linux allows"),
    ]:
        with pytest.raises(ProviderError, match=words):
            await sandbox.exec(argv, env)
    assert await bench.sh(sandbox, "ls") == ""
