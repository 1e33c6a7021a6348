"""Nothing waits for a stopped process without a bound and a word."""

import asyncio
import contextlib
import fcntl
import os
import signal
import subprocess

import psutil
import pytest

from fanlane.compare.execution import Execution
from fanlane.fs.locks import take_lock
from fanlane.model.errors import FanlaneError
from fanlane.runner.checks import cache
from fanlane.store import database
from fanlane.store.paths import Paths
from fanlane.store.store import Store
from tests.support.editor import until
from tests.support.user import eventually

WORK = "echo paid > work; echo written; sleep 600"


@pytest.fixture
def stop_runner(user):
    """Starts lanes and stops their runner. Returns the lanes' programs."""
    runners = []

    def stop(*commands, options=()):
        user.commit({"f": "f\n"})
        runner = psutil.Process(user.run(*commands, options=("--detach", *options))["runner_pid"])
        runners.append(runner)

        def sleepers():
            with contextlib.suppress(psutil.Error):
                found = [each for each in runner.children(recursive=True) if each.cmdline() == ["sleep", "600"]]
                return len(found) == len(commands) and found

        programs = eventually(sleepers, "the lanes work")
        runner.suspend()
        return programs

    yield stop
    for runner in runners:
        with contextlib.suppress(psutil.NoSuchProcess):
            runner.resume()


def have_ended(programs):
    return not any(each.is_running() for each in programs)


async def test_cancel_ends_the_lanes_of_a_stopped_runner_and_keeps_their_work(user, stop_runner, open_front_end):
    programs = stop_runner(WORK)
    await (await open_front_end()).done("cancel", run="1")
    eventually(lambda: have_ended(programs), "the lane's programs end")
    assert user.status()["lanes"][0]["state"] == "cancelled"
    assert user.hunk("paid")["lanes"] == ["A"]


def test_discarding_one_lane_of_a_stopped_runner_spares_the_other(user, stop_runner):
    stop_runner(WORK, WORK)
    user.fanlane("discard", "last", "A", "--yes")
    assert [(lane["id"], lane["state"]) for lane in user.status()["lanes"]] == [("B", "running")]


def test_lanes_of_a_stopped_runner_end_at_their_time_limit_with_nobody_looking(user, stop_runner):
    programs = stop_runner(WORK, options=("--time-limit", "2s"))
    eventually(lambda: have_ended(programs), "the lane's programs end")
    assert user.status("--wait")["lanes"][0]["state"] == "timed_out"


async def test_whoever_waits_is_told_of_a_stopped_runner(user, stop_runner, open_editor):
    stop_runner(WORK)
    editor, command = await open_editor(), [user.program, "status", "last", "--wait"]
    with subprocess.Popen(command, cwd=user.project, env=user.env, stderr=subprocess.PIPE, text=True) as waiting:
        said = await asyncio.to_thread(waiting.stderr.readline)
        waiting.kill()
    assert "has been stopped" in said
    await until(lambda: any("has been stopped" in each for each in editor.messages()))


async def test_an_editor_gets_replies_while_a_recovery_is_held_up(user, open_editor):
    user.commit({"f": "f\n"})
    user.run(WORK, options=("--detach",))
    run = user.wait_for(lambda lanes: lanes[0]["action"] == "written")
    (files,) = user.state.glob("runs/1/**/A/workspace")
    held = os.open(files, os.O_RDONLY)
    try:
        fcntl.flock(held, fcntl.LOCK_EX)
        os.kill(run["runner_pid"], signal.SIGKILL)
        editor = await open_editor()
        await until(lambda: any("Waiting for another command" in each for each in editor.messages()))
        assert (await editor.do("status", run="1"))["lanes"][0]["state"] == "running"
    finally:
        os.close(held)
    assert (await editor.finish(run))["lanes"][0]["state"] == "interrupted"
    assert user.hunk("paid")["lanes"] == ["A"]


async def test_a_check_does_not_wait_for_a_stopped_process_that_was_running_it(tmp_path, monkeypatch):
    async def execute():
        return Execution(0, b"ran here")

    monkeypatch.setattr(cache, "_SILENT_SECONDS", 0.01)
    with (tmp_path / "key.lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert (await cache.remembered(tmp_path, "key", execute)).output == b"ran here"


async def test_a_writer_says_that_it_waits_for_the_database(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(database, "QUIET_SECONDS", 0)
    state = Store(Paths(tmp_path, tmp_path)).database
    with state.transaction():
        writing = asyncio.create_task(asyncio.to_thread(state.execute, "DELETE FROM orders"))
        await until(lambda: "writing to fanlane's database" in caplog.text)
    await writing


def test_a_lock_is_given_up_with_the_cause(tmp_path):
    with (tmp_path / "lock").open("w") as first, (tmp_path / "lock").open("w") as second:
        take_lock(first.fileno(), "writing")
        with pytest.raises(FanlaneError, match="Another command has been writing"):
            take_lock(second.fileno(), "writing", seconds=0.01)
