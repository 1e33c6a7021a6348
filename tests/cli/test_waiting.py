"""A command that waits for a run."""

from fanlane.model.lane import Cancel
from fanlane.service import runs
from fanlane.service.context import Context
from fanlane.store.paths import Paths
from fanlane.store.store import Store

STARTED = "echo ready; sleep 600"


def test_a_wait_is_ended_by_the_runners_commit_and_not_by_a_timer(numbers, monkeypatch):
    monkeypatch.setattr(runs, "_LEASE_SECONDS", 3600)
    numbers.run(STARTED, options=("--detach",))
    numbers.wait_for(lambda lanes: lanes[0]["action"] == "ready")
    store = Store(Paths(numbers.state, numbers.home / ".cache"))
    context = Context(store, numbers.home / "none", numbers.env, numbers.project, print)
    updates = runs.follow(context, runs.find_run(context, "last"))
    next(updates)
    lane = next(updates).lane("A")
    assert lane.state == "running"

    store.runs.order(lane.runner, lane.id, Cancel())

    *_, ended = updates
    assert (ended.lane("A").state, ended.is_running) == ("cancelled", False)


def test_the_diff_of_a_running_lane_says_once_that_it_is_incomplete(numbers):
    numbers.run(STARTED, options=("--detach",))
    numbers.wait_for(lambda lanes: lanes[0]["action"] == "ready")
    assert numbers.fanlane("diff", "last", "A").count("Lane A is still") == 1
