"""The real command line, with its lanes on another machine."""

import os
import random
import signal

import pytest

from tests.providers.remote.jobs import CALL, configure, states
from tests.support.user import NUMBERS, eventually

BOTH_SLOW = pytest.mark.parametrize("kind", ["podman-ssh", "incus"])


def test_lanes_here_and_there_call_the_model_and_their_hunks_are_accepted(user, api, store, kind, far):
    user.commit({"f": NUMBERS, "old": "old\n"})
    configure(user, store, kind, far.options, api.config)
    first = f"{CALL} && git diff --quiet && sed -i 's/^line 3$/three/' f && rm old"
    second = f"{CALL} && sed -i 's/^line 20$/twenty/' f && echo $ANTHROPIC_API_KEY > key"
    run = user.run(
        first, second, options=("--provider", "far", "--provider", "bubblewrap", "--credential", "anthropic")
    )
    assert states(run) == [("done", "")] * 4
    assert [request.key for request in api.requests] == [api.keys["ANTHROPIC_API_KEY"]] * 4
    assert all("fanlane-placeholder" in hunk["new_text"] for hunk in user.hunks() if hunk["path"] == "key")
    providers = {lane["id"]: lane["provider"] for lane in run["lanes"]}
    for text in ("three", "twenty"):
        assert {providers[lane] for lane in user.hunk(text)["lanes"]} == {"far", "bubblewrap"}
    assert user.read("f") == NUMBERS
    user.fanlane("accept", "last", next(lane for lane in user.hunk("three")["lanes"] if providers[lane] == "far"))
    assert user.read("f") == NUMBERS.replace("line 3\n", "three\n")
    assert not (user.project / "old").exists()


@pytest.mark.slow
@BOTH_SLOW
def test_a_follow_up_and_a_check_see_the_earlier_turn(user, store, kind, far):
    user.commit({"f": "f\n", "gone/a": "a\n", "remade/old": "old\n"})
    configure(user, store, kind, far.options)
    turns = """if test -e ~/been; then test ! -e gone -a ! -e remade/old && mkdir gone && echo b > gone/b && rm made
        else touch ~/been; rm -r gone remade; mkdir remade; echo new > remade/new; echo made > made; fi"""
    (lane,) = user.run(turns, options=("--check", "test -e made -a ! -e gone/a"))["lanes"]
    assert (lane["state"], lane["check"]["state"]) == ("done", "passed")
    user.fanlane("follow-up", "last", "A", "again")
    user.fanlane("accept", "last", "A")
    assert user.sh("find * -type f | sort").split() == ["f", "gone/b", "remade/new"]


@pytest.mark.slow
@BOTH_SLOW
def test_the_work_of_a_killed_runner_is_rescued(user, store, kind, far):
    user.commit({"f": "f\n"})
    configure(user, store, kind, far.options)
    user.run("echo work > f; echo written; sleep 600", options=("--detach",))
    eventually(lambda: "written" in user.fanlane("log", "last", "A", status=None).split(), "the lane writes", 240)
    os.kill(user.status()["runner_pid"], signal.SIGKILL)
    user.wait_for(lambda lanes: lanes[0]["state"] == "interrupted")
    assert user.hunk("work")["lanes"] == ["A"]


@pytest.mark.slow
@BOTH_SLOW
def test_a_broken_connection_ends_the_lane_and_its_work_comes_back_over_another(user, store, kind, far):
    user.commit({"f": "f\n"})
    configure(user, store, kind, far.options)
    user.run("echo work > f; echo written; sleep 600", options=("--detach",))
    eventually(lambda: "written" in user.fanlane("log", "last", "A", status=None).split(), "the lane writes", 240)
    far.cable.pull()
    (lane,) = user.wait_for(lambda lanes: lanes[0]["state"] == "failed")["lanes"]
    assert "lost its machine" in lane["reason"]
    assert user.hunk("work")["lanes"] == ["A"]


def out_of_reach(user, store, kind, far):
    """Returns a lane that has ended while its work could not be fetched."""
    user.commit({"f": "f\n"})
    configure(user, store, kind, far.options)
    user.run("echo work > f; echo written; sleep 600", options=("--detach",))
    eventually(lambda: "written" in user.fanlane("log", "last", "A", status=None).split(), "the lane writes", 240)
    far.cable.takes_connections = False
    try:
        far.cable.pull()
        (lane,) = user.status("--wait")["lanes"]
        assert "not collected" in user.fanlane("export", "last", "A", "--patch", status=1)
    finally:
        far.cable.takes_connections = True
    return lane


def test_work_that_did_not_come_back_is_fetched_once_its_machine_is_in_reach(user, store, kind, far):
    lane = out_of_reach(user, store, kind, far)
    assert lane["uncollected"] and "did not come back" in lane["reason"]
    assert user.hunk("work")["lanes"] == ["A"]
    assert not user.status()["lanes"][0]["uncollected"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["podman-ssh"])
def test_a_lane_whose_container_was_removed_never_passes_for_empty(user, store, kind, far):
    out_of_reach(user, store, kind, far)
    far.podman("rm", "--all", "--force", "--time=0", "--volumes")
    for _ in range(2):
        assert "was removed with the changes" in user.fanlane("diff", "last", "A", status=1)


@pytest.mark.slow
@BOTH_SLOW
def test_a_second_run_sends_little_more_than_the_edit(user, store, kind, far):
    configure(user, store, kind, far.options)
    noise = random.Random(kind)
    user.commit({"f": "f\n"})
    user.run("echo the image is there now > f")
    user.commit({f"src/{n // 40}/{n}.txt": noise.randbytes(5000).hex() + "\n" for n in range(2000)})
    user.sh("git gc -q")
    figures = []
    for edit in ("", "edited\n"):
        user.write({"src/7/300.txt": user.read("src/7/300.txt") + edit})
        far.cable.take_count()
        user.run("tail -n 1 src/7/300.txt > f")
        figures.append(far.cable.take_count())
    print(f"bytes on the wire to {kind}, first run then second: {figures}")
    assert user.hunk("edited")["path"] == "f"
    assert figures[0]["out"] > 20_000_000 > 50 * figures[1]["out"]
    assert max(each["back"] for each in figures) < 1_000_000


def test_a_direct_lane_is_refused(user, store, kind, far):
    user.commit({"f": "f\n"})
    configure(user, store, kind, far.options)
    said = user.fanlane("run", "a task", "--command", "echo new > f", "--direct", status=None)
    assert "directly" in said and "far" in said
    assert user.read("f") == "f\n"
