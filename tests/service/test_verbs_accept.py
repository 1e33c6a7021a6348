"""What an accept takes, through both front ends."""

import pytest

from tests.support.user import NUMBERS, tree

GIT = "git -c user.name=u -c user.email=u@example.test"
PRICE = "def total(x):\n    a = x\n    b = a\n    c = b\n    return c\n"
TAXES = ("sed -i 's/a = x/a = x * 1.2/' src/p.py", "sed -i 's/c = b/c = b * 1.2/' src/p.py")


async def test_rival_solutions_are_never_spliced_and_the_refusal_offers_each(user, front):
    user.commit({"src/p.py": PRICE, "g": "keep\n"})
    user.run(*TAXES, "rm g; exit 1")
    before = tree(user.project)
    for selection in ({}, {"files": ["."]}, {"files": ["src"]}, {"files": ["g"]}, {"files": [""]}):
        await front.refused("accept", run="last", **selection)
    refusal = await front.refused("accept", run="last", files=["src/p.py"])
    assert tree(user.project) == before and "lanes A, B differ" in refusal.text

    assert (await refusal.take("take lane B")).is_done
    assert user.read("src/p.py") == PRICE.replace("c = b", "c = b * 1.2")
    # With one solution in, the other is all that is left open.
    assert "a rival of the work" in (await front.refused("accept", run="last", files=["src/p.py"])).text
    await front.done("accept", run="last", hunks=[user.hunk("a = x * 1.2")["id"]])
    assert user.read("src/p.py").count("1.2") == 2


async def test_one_solution_needs_no_lane(user, front):
    user.commit({"f": "old\n"})
    user.run("echo new > f", "echo new > f", "true", "echo other > f")
    await front.done("reject", run="last", lane="D")
    await front.done("accept", run="last")
    assert user.read("f") == "new\n"


async def test_a_conflict_and_a_secret_offer_ways_that_work(user, front):
    user.commit({"f": NUMBERS})
    user.run("sed -i 's/^line 5$/lane/' f; openssl genrsa -out key.txt 2048")
    user.write({"f": NUMBERS.replace("line 5\n", "mine\n")})
    conflict = await (await front.refused("accept", run="last", lane="A")).take("accept it all the same")
    assert not conflict.is_done and set(conflict.ways) == {"take the lane's side", "keep mine", "take the other hunks"}
    assert (await conflict.take("take the lane's side")).is_done
    assert user.read("f") == NUMBERS.replace("line 5\n", "lane\n") and (user.project / "key.txt").exists()


async def test_a_conflict_shows_both_sides_and_does_not_cost_the_other_hunks(user, front):
    user.commit({"f": NUMBERS})
    user.run("sed -i 's/^line 5$/five/; s/^line 20$/twenty/' f")
    mine = NUMBERS.replace("line 5\n", "mine\n")
    user.write({"f": mine})
    conflict = await front.refused("accept", run="last", lane="A", files=["f"])
    assert user.read("f") == mine and "yours:  mine\n    lane's: five" in conflict.text
    for way, state in (("take the other hunks", "conflict"), ("keep mine", "rejected")):
        user.write({"f": mine})
        assert (await conflict.take(way)).is_done
        assert (user.read("f"), user.hunk("five")["state"]) == (mine.replace("line 20\n", "twenty\n"), state)


async def test_a_file_is_taken_from_one_lane_in_place_of_another(user, front):
    user.commit({"f": NUMBERS, "g": "old\n"})
    user.run("sed -i 's/^line 5$/a5/; s/^line 9$/a9/' f; echo a > g", "sed -i 's/^line 5$/b5/; s/^line 20$/b20/' f")
    await front.done("accept", run="last", lane="A")
    user.write({"f": (typed := "typed\n" + user.read("f"))})
    conflict = await front.refused("accept", run="last", lane="B", files=["f"])
    assert (await conflict.take("take f from lane B instead")).is_done
    theirs = "typed\n" + NUMBERS.replace("line 5\n", "b5\n").replace("line 20\n", "b20\n")
    assert (user.read("f"), user.read("g")) == (theirs, "a\n")
    await front.done("undo")
    assert user.read("f") == typed
    # Lane B has g as the snapshot does, so there is only something to take out.
    await front.done("accept", run="last", lane="B", files=["g"], instead=True)
    assert user.read("g") == "old\n" and [each["state"] for each in user.hunks("A")] == ["accepted"] * 2 + ["pending"]


@pytest.mark.parametrize("wipe", [f"{GIT} stash -uq", "git reset -q --hard; git clean -fdq"])
async def test_what_only_reverts_the_users_work_goes_in_only_by_name(user, front, wipe):
    user.commit({"src/f": NUMBERS, "g": "x\n"})
    mine = {"src/f": NUMBERS + "my day\n", "notes.md": "mine\n"}
    user.write(mine)
    user.run(f"{wipe}; echo fix > g", f"{wipe}; echo fix > g", "echo fix > g")
    for selection in ({"agreed": True}, {}, {"lane": "A", "files": ["src"]}, {"lane": "A"}):
        said = await front.done("accept", run="last", **selection)
        assert {name: user.read(name) for name in (*mine, "g")} == mine | {"g": "fix\n"}
    assert "your own uncommitted work" in said.text
    await front.done("accept", run="last", lane="A", files=["src/f"])
    assert user.read("src/f") == NUMBERS


async def test_a_checkout_inside_another_is_a_project_of_its_own(user, open_front_end):
    user.commit({"f": "x\n", "g": "x\n", ".gitignore": ".worktrees/\n"})
    user.sh("git worktree add -q .worktrees/feature")
    user.run("echo y > f", "echo y > g")
    user.fanlane("accept", "last", "B")
    outer, user.project = user.project, user.project / ".worktrees/feature"
    before, front = tree(outer), await open_front_end()
    assert "no runs" in (await front.refused("accept", run="last", lane="A")).text
    assert "another project" in (await front.refused("accept", run="1", lane="A")).text
    assert "another project" in (await front.refused("branch", run="1", lane="A", name="kept")).text
    assert "no accept" in (await front.refused("undo")).text
    assert tree(outer) == before


async def test_an_export_has_one_form(user, front):
    user.commit({"f": "x\n"})
    user.run("echo y > f")
    assert "worktree or a patch" in (await front.refused("export", run="1", lane="A", worktree=True, patch=True)).text
    assert [path.name for path in user.home.glob("my proj*")] == [user.project.name]
