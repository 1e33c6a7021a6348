"""What happens between the moment that `gc` or `discard` looks at a run, and its removal."""

import pytest

from fanlane.model.errors import FanlaneError
from fanlane.service.admin.garbage_collection import collect_garbage, survey
from fanlane.service.confirming import GoAhead
from fanlane.service.context import Context
from fanlane.service.lanes import discarding
from fanlane.service.runs import find_run
from fanlane.store.paths import Paths
from fanlane.store.store import Store

OBEY = 'eval "$FANLANE_TASK"'


@pytest.fixture
def context(user):
    user.commit({"f": "x\n"})
    return Context(Store(Paths(user.state, user.home / ".cache")), user.home / "none", user.env, user.project, print)


def test_gc_keeps_a_run_that_has_work_again_since_the_survey(user, context):
    user.run(OBEY, task="echo y > f")
    user.fanlane("accept", "1")
    for meanwhile, back in (
        (lambda: user.write({"f": "x\n"}), lambda: user.write({"f": "y\n"})),
        (lambda: user.fanlane("follow-up", "1", "A", "echo paid > new"), lambda: user.fanlane("accept", "1")),
    ):
        found = survey(context)
        assert found.runs[0].goes
        meanwhile()
        collect_garbage(context, found)
        assert context.store.runs.get("1")
        back()
    collect_garbage(context, survey(context))
    assert not any(user.state.glob("runs/*"))


def test_no_follow_up_starts_while_a_discard_stops_the_other_lanes(user, context, monkeypatch):
    user.run("true", "sleep 600", options=["--detach"])
    user.wait_for(lambda lanes: [lane["state"] for lane in lanes] == ["done", "running"])
    cancel, said = discarding.cancel, []

    def follow_up_then_cancel(*arguments):
        said.append(user.fanlane("follow-up", "1", "A", "more", status=1))
        cancel(*arguments)

    monkeypatch.setattr(discarding, "cancel", follow_up_then_cancel)
    run = find_run(context, "1")
    discarding.discard(context, run, None, GoAhead(shown=discarding.plan_discard(context, run, None).fingerprint))
    assert "being discarded" in said[0] and not any(user.state.glob("runs/*"))


def test_gc_finishes_a_discard_that_was_cut_short(user, context, monkeypatch):
    user.run("echo y > f")

    def fail(_):
        raise FanlaneError("cut short")

    with monkeypatch.context() as patch, pytest.raises(FanlaneError, match="cut short"):
        patch.setattr(discarding, "remove_tree", fail)
        discarding.discard(context, find_run(context, "1"), None, GoAhead(yes=True))
    assert not survey(context).unrecorded and (user.state / "runs/1").exists()
    collect_garbage(context, survey(context))
    assert not any(user.state.glob("runs/*"))


def test_work_that_is_newer_than_a_restored_database_is_kept(user):
    user.commit({"f": "x\n"})
    user.run(OBEY, task="true")
    user.run(OBEY, task="true")
    backup = user.database()
    user.fanlane("follow-up", "1", "A", "echo paid > new")
    user.fanlane("fork", "2", "A", "echo paid > new")
    user.replace_database(backup)

    assert "no record of lane B" in user.fanlane("gc")
    assert [hunk["path"] for hunk in user.fanlane("hunks", "1", "--json")["hunks"]] == ["new"]
    user.fanlane("fork", "2", "A", "true")
    assert [lane["id"] for lane in user.status()["lanes"]] == ["A", "C"]
    assert "Lane B has files" in user.fanlane("discard", "2", status=1)
    assert any(user.state.glob("runs/2/lanes/B/**/new"))
