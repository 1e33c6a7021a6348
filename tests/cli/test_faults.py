"""Seeded faults at random moments. For a long run: ./dev test tests/cli/test_faults.py --rounds 200"""

import asyncio
import contextlib
import os
import random
import resource
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from tests.support.editor import Editor
from tests.support.user import NUMBERS, eventually, tree

FILES = {f"folder/{number}": NUMBERS for number in range(30)}
EDIT = "sed -i s/line/LINE/ folder/*"
# The request is denied, but it keeps a broker alive.
WORK = f"{EDIT}; echo edited; for n in $(seq 20); do curl -s https://denied.test/ > /dev/null; sleep 0.05; done; true"


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("rounds")))


def processes_of(user):
    """Whatever was started with this user's home, or names a folder of theirs."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("HOME") == str(user.home) or str(user.state) in " ".join(process.cmdline()):
                found.append(process)
    return found


def kill_one(user, chance, choose):
    """Kills a process that `choose` picks among the runner and its descendants, as soon as there is one."""
    run = user.run(WORK, WORK, options=("--provider", chance.choice(["bubblewrap"] * 3 + ["podman"]), "--detach"))
    with contextlib.suppress(psutil.NoSuchProcess):
        runner = psutil.Process(run["runner_pid"])
        time.sleep(chance.uniform(0, 1.5))
        while runner.status() != psutil.STATUS_ZOMBIE:
            with contextlib.suppress(psutil.NoSuchProcess):
                if victims := choose(runner):
                    chance.choice(victims).kill()
                    return
            time.sleep(0.02)


def is_broker(process):
    return "fanlane.broker" in " ".join(process.cmdline())


def kill_runner(user, chance):
    kill_one(user, chance, lambda runner: [runner])


def kill_broker(user, chance):
    kill_one(user, chance, lambda runner: list(filter(is_broker, runner.children())))


def kill_sandbox(user, chance):
    kill_one(user, chance, lambda runner: [each for each in runner.children(recursive=True) if not is_broker(each)])


def once_writing(user, process, chance):
    """Kills a process a moment after it has begun to write to the project."""
    while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
        if any(user.state.glob("undo/*/*-*")) or "LINE" in user.read("folder/0"):
            time.sleep(chance.uniform(0, 0.05))
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
            return


def kill_accept(user, chance):
    user.run(f"{EDIT}; echo edited")
    with psutil.Popen([user.program, "accept", "last", "A"], cwd=user.project, env=user.env) as process:
        once_writing(user, process, chance)


def kill_server(user, chance):
    async def accept_and_die():
        editor = await Editor(user).start(plugin=True)
        await editor.reviewing(f"{EDIT}; echo edited")
        accepting = asyncio.create_task(editor.do("accept", lane="A"))
        await asyncio.to_thread(once_writing, user, psutil.Process(editor.process.pid), chance)
        await asyncio.gather(accepting, editor.process.wait(), return_exceptions=True)
        await editor.stop()

    asyncio.run(accept_and_die())


def cut_write_short(user, chance):
    user.run(f"{EDIT}; echo edited; seq 30000 > large")
    size = chance.randrange(100, 160_000)
    done = subprocess.run(
        [user.program, "accept", "last", "A"],
        cwd=user.project,
        env=user.env,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )
    assert done.returncode == 1 and b"bug" not in done.stderr, done.stderr


def on_the_small_disk(user):
    user.env["XDG_STATE_HOME"] = f"{os.environ['FANLANE_TEST_SMALL']}/{user.root.name}"
    user.state = Path(user.env["XDG_STATE_HOME"], "fanlane")


def fill_disk(user, chance):
    on_the_small_disk(user)
    user.run(WORK, WORK, options=("--detach",))
    time.sleep(chance.uniform(0, 1.5))
    filler = user.state.with_name("filler")
    subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=4k"], capture_output=True)
    assert "bug" not in user.fanlane("status", "last", "--wait", status=None)
    filler.unlink()


FAULTS = (kill_runner, kill_broker, kill_sandbox, kill_accept, kill_server, cut_write_short, fill_disk)


@pytest.mark.xdist_group("small disk")
def test_a_fault_loses_nothing_and_leaves_nothing(user, seed):
    user.commit(FILES)
    before = tree(user.project, with_git=True)
    FAULTS[seed % len(FAULTS)](user, random.Random(seed))

    run = user.status("--wait")
    assert run["state"] == "finished" and not any("bug" in lane["reason"] for lane in run["lanes"])
    hunks = user.hunks()
    if any(hunk["state"] == "accepted" for hunk in hunks):
        assert {user.read(name) for name in FILES} == {NUMBERS.replace("line", "LINE")}
        user.fanlane("undo")
    assert tree(user.project, with_git=True) == before

    for lane in run["lanes"]:
        if "edited" in user.fanlane("log", "last", lane["id"]):
            assert {hunk["path"] for hunk in hunks if lane["id"] in hunk["lanes"]} >= FILES.keys(), lane
    eventually(lambda: not processes_of(user), "every process ends", seconds=20)
    assert not any(path.is_socket() for path in user.state.rglob("*"))
    assert str(user.state) not in Path("/proc/self/mounts").read_text()
    user.fanlane("discard", "last", "--yes")
    assert not any(user.state.glob("runs/*")) and not any(user.state.glob("providers/*/sandboxes/*"))


@pytest.mark.xdist_group("small disk")
def test_a_small_volume_is_never_filled_and_comes_back_after_each_discard(user):
    on_the_small_disk(user)
    user.commit({".gitignore": "node_modules/\n", "node_modules/large": bytes(200 << 20), "f": "x\n"})
    user.write({"untracked": os.urandom(8 << 20)})
    used = []
    for _ in range(3):
        user.run("echo $FANLANE_LANE > f", options=("-n", 6))
        assert user.fanlane("gc", "--dry-run", "--json")["bytes"] > 8 << 20
        user.fanlane("discard", "last", "--yes")
        used.append(user.fanlane("gc", "--dry-run", "--json")["bytes"])
    assert max(used) < 1 << 20
    user.write({"untracked": bytes(100 << 20)})
    assert "100" in user.fanlane("run", "a task", "--command", "true", status=1)
    assert not any(user.state.glob("snapshots/*/*"))
