"""Follow-ups to a lane that is busy."""

import psutil
import pytest

from tests.support.user import eventually

# The first turn lasts until `finish_turn`. Each later one notes its task.
SCRIPT = """if [ "$FANLANE_TASK" = "a task" ]; then touch ~/ready; until [ -e ~/go ]; do sleep 0.05; done
else echo "$FANLANE_TASK" >> heard; fi"""


def home(user, lane):
    return user.state / f"runs/1/lanes/{lane}/home"


def finish_turn(user, lane="A"):
    (home(user, lane) / "go").touch()


def busy(user, *others, options=()):
    run = user.run(SCRIPT, *others, options=("--detach", *options))
    eventually((home(user, "A") / "ready").exists, "the first turn")
    return run


def heard(user, lane="A"):
    return "".join(hunk["new_text"] for hunk in user.hunks(lane))


def test_follow_ups_wait_in_order_and_a_free_lane_does_not_wait_for_a_busy_one(numbers):
    busy(numbers, 'echo "$FANLANE_TASK" >> heard', options=("--check", "true"))
    numbers.wait_for(lambda lanes: lanes[1]["state"] == "done")
    said = numbers.fanlane("follow-up", "last", "all", "one", "--detach")
    assert "Sent to lane B. It waits for the present turn of lane A" in said
    assert "cannot be steered" in numbers.fanlane("follow-up", "last", "A", "two", "--steer", "--detach")
    run = numbers.wait_for(lambda lanes: lanes[1]["state"] == "done")
    assert [(lane["turn"], lane["waiting"]) for lane in run["lanes"]] == [(1, ["one", "two"]), (2, [])]

    finish_turn(numbers)
    assert [lane["turn"] for lane in numbers.status("--wait")["lanes"]] == [3, 2]
    assert heard(numbers) == "one\ntwo\n"
    compared = numbers.fanlane("compare", "last", "--json")
    assert compared["settled"] and compared["evidence"]


def test_a_cancel_holds_the_words_back_until_they_are_sent_or_dropped(numbers):
    busy(numbers)
    numbers.fanlane("follow-up", "last", "A", "one", "--detach")
    assert "held back" in numbers.fanlane("cancel", "last", "A")
    (lane,) = numbers.status("--wait")["lanes"]
    assert (lane["state"], lane["turn"], lane["held_back"]) == ("cancelled", 1, ["one"])
    assert "still held back" in numbers.fanlane("follow-up", "last", "A", "other")
    assert heard(numbers) == "other\n"
    assert "not been sent 1 follow-up" in numbers.fanlane("discard", "last", status=1)
    assert "one" in numbers.fanlane("follow-up", "last", "A", "--drop")
    assert "is empty" in numbers.fanlane("follow-up", "last", "A", status=2)


def test_comments_are_held_back_if_their_turn_is_cancelled_before_it_starts(numbers):
    script = 'case "$FANLANE_TASK" in *Last) echo "$FANLANE_TASK" > heard;; Comment*) sleep 600;; esac'
    numbers.run(script, script, options=("--parallel", "1"))
    numbers.fanlane("comment", "last", "all", "--file", "f", "--line", "9", "Change this")
    numbers.fanlane("follow-up", "last", "all", "--detach")
    numbers.wait_for(lambda lanes: {lane["state"] for lane in lanes} == {"running", "queued"})
    lanes = numbers.fanlane("cancel", "last", "--json")["lanes"]
    (unstarted,) = [lane["id"] for lane in lanes if lane["held_back"]]
    numbers.fanlane("follow-up", "last", unstarted, "Last", "--held-back")
    assert heard(numbers, unstarted) == "Comment on f, line 9 of the user's copy:\n    line 9\nChange this\n\nLast\n"


@pytest.mark.parametrize("victim", ["the turn's", "the follow-up's"])
def test_a_killed_runner_neither_loses_a_follow_up_nor_starts_it(numbers, victim):
    first = busy(numbers)["runner_pid"]
    waiting = [numbers.fanlane("follow-up", "last", "A", text, "-d", "--json")["runner_pid"] for text in ("one", "two")]
    last = psutil.Process(waiting[1])
    psutil.Process(first if victim == "the turn's" else waiting[0]).kill()
    finish_turn(numbers)
    # With no command to recover the dead one, the runner behind it gives up by itself.
    eventually(lambda: not last.is_running() or last.status() == psutil.STATUS_ZOMBIE, "the last runner's end")
    (lane,) = numbers.status("--wait")["lanes"]
    assert (lane["turn"], lane["held_back"]) == (1, ["one", "two"])
    assert numbers.fanlane("follow-up", "last", "A", "--json")["lanes"][0]["held_back"] == []
    assert heard(numbers) == "one\n\ntwo\n"


def test_a_comment_does_not_quote_a_secret_that_lanes_lack(user):
    user.commit({".gitignore": ".env\n*.log\n"})
    user.write({".env": "DB_PASSWORD=hunter2hunter2\n", "run.log": "boom\n"})
    user.run('echo "$FANLANE_TASK" > heard')
    assert "not quoted" in user.fanlane("comment", "last", "A", "--file", ".env", "--line", "1", "Rename it")
    user.fanlane("comment", "last", "A", "--file", "run.log", "--line", "1", "Why?")
    user.fanlane("follow-up", "last", "A")
    heard = user.hunk("Rename it")["new_text"]
    assert "boom" in heard and "hunter2" not in heard
