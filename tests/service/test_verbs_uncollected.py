"""A lane whose changes could not be collected is never passed off as empty, and is tried again."""

import asyncio
import contextlib

from tests.support.user import tree

TASK = 'eval "$FANLANE_TASK"'


@contextlib.contextmanager
def storing_fails(user):
    folders = [user.state / "runs/1/objects", *user.state.glob("runs/1/objects/*/")]
    folders[0].mkdir(exist_ok=True)
    for folder in folders:
        folder.chmod(0o500)
    try:
        yield
    finally:
        for folder in folders:
            folder.chmod(0o700)


async def test_no_verb_takes_it_for_empty_and_it_is_collected_later(user, open_front_end):
    user.commit({"f": "f\n"})
    user.run(TASK, TASK, task="echo $FANLANE_LANE > f; echo unwanted > g")
    user.fanlane("reject", "last", "--file", "g")
    front = await open_front_end()
    with storing_fails(user):
        (lane, _) = user.fanlane("follow-up", "last", "A", "echo paid > work", "--json", status=1)["lanes"]
        assert (lane["state"], lane["uncollected"]) == ("failed", True) and "not collected" in lane["headline"]
        refusals = await asyncio.gather(
            front.refused("diff", run="1", lane="A"),
            front.refused("diff", run="1", lane="B", against="A"),
            front.refused("accept", run="1", lane="A"),
            front.refused("accept", run="1", lane="A", files=["f"]),
            front.refused("accept", run="1"),
            front.refused("reject", run="1", lane="A"),
            front.refused("export", run="1", lane="A"),
            front.refused("branch", run="1", lane="A", name="kept"),
            front.refused("fork", run="1", lane="A", text="true"),
            front.refused("review" if hasattr(front, "editor") else "hunks", run="1", lane="A"),
        )
        for refusal in refusals:
            assert "Lane A is not collected" in refusal.text and "Permission denied" in refusal.text
        assert "collected" in (await front.refused("discard", run="1", lane="A")).text
        compared = (await front.done("compare", run="1")).text
        assert "No pick: the work of lane A is not collected" in compared and "changed nothing" not in compared
        await front.done("gc")
    assert user.read("f") == "f\n"
    await front.done("accept", run="1", lane="A")
    assert tree(user.project) == {"f": (False, b"A\n"), "work": (False, b"paid\n")}
    lane = user.status()["lanes"][0]
    assert (lane["state"], lane["reason"], lane["uncollected"]) == ("done", "", False)


def test_a_lane_whose_files_are_out_of_reach_is_not_collected_as_empty(user):
    user.commit({"f": "f\n"})
    user.run("echo paid > work; echo written; sleep 600", options=("--detach",))
    user.wait_for(lambda lanes: lanes[0]["action"] == "written")
    (record,) = user.state.glob("runs/1/**/A/workspace/*/lane.json")
    record.rename(user.root / "aside")
    assert "Lane A is not collected" in user.fanlane("cancel", "last")
    (user.root / "aside").rename(record)
    assert "+paid" in user.fanlane("diff", "last", "A")
    assert user.status()["lanes"][0]["reason"] == "you cancelled it"
