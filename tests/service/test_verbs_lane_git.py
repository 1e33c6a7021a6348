"""What a lane does with git: reverting the user's work, and leaving its own outside its files."""

import sqlite3
from contextlib import closing

from tests.support.front_ends import Terminal
from tests.support.user import NUMBERS

MINE = NUMBERS + "my day\n"


def runs(user):
    return [run["id"] for run in user.fanlane("status", "--all", "--json", cwd=user.home)["runs"]]


async def test_reverts_are_held_back_and_a_side_branch_is_kept(user, front):
    user.commit({"src/f": NUMBERS, "src/g": "x\n"})
    user.write({"src/f": MINE, "notes": "mine\n"})
    on_a_branch = "git checkout -qb fix; echo paid > src/g; git commit -qm work src/g; git checkout -q -"
    run = user.run("git stash -uq; echo fix > src/g", on_a_branch)
    assert "the branch fix (src/g)" in run["lanes"][1]["notes"][0] and "changed nothing" not in str(run)
    for verb in ("export", "accept", "hunks" if isinstance(front, Terminal) else "review"):
        assert "the branch fix (src/g)" in (await front.done(verb, run="last", lane="B")).text

    assert "Left out: 2 hunks" in (await front.done("accept", run="last", lane="A")).text
    assert (user.read("src/f"), user.read("notes"), user.read("src/g")) == (MINE, "mine\n", "fix\n")
    await front.done("accept", run="last", lane="A", files=["src/f"])
    assert user.read("src/f") == NUMBERS

    await front.done("gc")
    refusal = await front.refused("discard", run="last")
    # What is left of A, in its diff and its stash, is the user's own work.
    assert "the branch fix (src/g)" in refusal.text and "Lane A" not in refusal.text


def test_a_stash_is_kept_until_its_work_is_seen_in_the_project(user):
    user.commit({"f": "x\n"})
    user.run('if [ "$FANLANE_TASK" = pop ]; then git stash pop; else echo paid > f; git stash -q; fi')
    with closing(sqlite3.connect(user.state / "state.db")) as database, database:  # As an earlier version stored it.
        database.execute("UPDATE lanes SET body = json_remove(body, '$.elsewhere')")
    user.fanlane("gc")
    user.fanlane("follow-up", "last", "A", "pop")
    user.fanlane("accept", "last", "A")

    moved = user.project.rename(user.home / "moved")
    assert "may never have been saved" in user.fanlane("discard", "1", status=1, cwd=moved)
    moved.rename(user.project)
    user.fanlane("gc")
    assert (user.read("f"), runs(user)) == ("paid\n", [])


def test_ignored_files_are_work_only_if_they_are_all_that_a_lane_made(user):
    user.commit({"run": "x\n", ".gitignore": "out/\n__pycache__/\n"})
    report = "mkdir out; echo r > out/report.html"
    user.run(report, f"{report}; chmod +x run", "mkdir __pycache__; touch __pycache__/a.pyc")
    assert [(hunk["path"], hunk["new_text"]) for hunk in user.hunks()] == [("run", "")]
    user.fanlane("reject", "last")
    for lane in "BC":
        user.fanlane("discard", "last", lane)
    user.fanlane("gc")
    assert "(out)" in user.fanlane("discard", "last", status=1)
