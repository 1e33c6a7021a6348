"""What a lane does with git: reverting the user's work, and leaving its own outside its files."""

import sqlite3
from contextlib import closing

from tests.support.user import NUMBERS

MINE = NUMBERS + "my day\n"


def runs(user):
    return [run["id"] for run in user.fanlane("status", "--all", "--json", cwd=user.home)["runs"]]


async def test_a_revert_goes_in_only_when_it_is_named(user, front):
    user.commit({"src/f": NUMBERS, "src/g": "x\n"})
    user.write({"src/f": MINE, "notes": "mine\n"})
    user.run("git stash -uq; echo fix > src/g")
    assert "Left out: 1 hunk" in (await front.done("accept", run="last", lane="A", files=["src"])).text
    assert "Left out: 2 hunks" in (await front.done("accept", run="last", lane="A")).text
    assert (user.read("src/f"), user.read("notes"), user.read("src/g")) == (MINE, "mine\n", "fix\n")
    await front.done("accept", run="last", lane="A", files=["src/f"])
    assert user.read("src/f") == NUMBERS
    await front.done("discard", run="last")  # What is left of it, in its diff and its stash, is the user's own work.


async def test_work_on_a_side_branch_is_shown_and_kept(user, front):
    user.commit({"f": "x\n"})
    run = user.run("git checkout -qb fix; echo paid > f; git commit -qam work; git checkout -q -")
    assert "the branch fix (f)" in run["lanes"][0]["notes"][0]
    assert "changed nothing" not in (await front.done("compare", run="last")).text
    await front.done("gc")
    assert "the branch fix (f)" in (await front.refused("discard", run="last")).text


def test_a_stash_that_an_earlier_version_collected_is_kept_until_it_is_reviewed(user):
    user.commit({"f": "x\n"})
    user.run('if [ "$FANLANE_TASK" = pop ]; then git stash pop; else echo paid > f; git stash -q; fi')
    with closing(sqlite3.connect(user.state / "state.db")) as database, database:
        database.execute("UPDATE lanes SET body = json_remove(body, '$.elsewhere')")
    user.fanlane("gc")
    user.fanlane("follow-up", "last", "A", "pop")
    user.fanlane("accept", "last", "A")
    user.fanlane("gc")
    assert (user.read("f"), runs(user)) == ("paid\n", [])


def test_accepts_that_cannot_be_seen_in_a_moved_project_are_kept(user):
    user.commit({"f": "x\n"})
    user.run("echo paid > f")
    user.fanlane("accept", "last", "A")
    user.write({"f": "x\n"})  # As an editor leaves it that closes without saving.
    user.project = user.project.rename(user.home / "moved")
    user.fanlane("gc")
    assert "may never have been saved" in user.fanlane("discard", "1", status=1)
