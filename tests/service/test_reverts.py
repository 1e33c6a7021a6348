"""Lanes that put the committed state back over the user's uncommitted work."""

from fanlane.compare.ranking import Contender, rank
from tests.support.user import NUMBERS, tree

MINE = NUMBERS.replace("line 10\n", "line 10\nmy day\n")


def held(user, lane):
    return {(hunk["path"], "reverts-yours" in hunk["flags"]) for hunk in user.hunks(lane)}


def exported(user, lane):
    user.fanlane("export", "last", lane, "--to", f"../{lane}")
    return tree(user.home / lane)


def test_every_way_of_reverting_is_held_and_ranks_as_if_it_had_not_happened(user):
    user.commit(dict.fromkeys(("f", "staged", "both"), NUMBERS) | {"gone": "g\n", "old": "o\n", "run": "r\n"})
    user.write({"bin": b"\0one", "kind": "k\n"})
    user.sh("ln -s f link; git add -A; git -c user.name=u -c user.email=u@example.test commit -qm more")
    user.write({"f": MINE, "staged": MINE, "both": MINE, "bin": b"\0two", "notes/é.md": "mine\n", "added": "a\n"})
    user.sh("""git add staged both added; echo more >> both; rm gone kind; git mv old new; chmod +x run
        ln -sf run link; mkdir kind; echo in > kind/file""")
    fix = "sed -i 's/^line 11$/fixed/' f; echo end >> both"
    ways = [
        "true",
        "git stash -uq",
        "git reset -q --hard; git clean -fdq",
        "git checkout -- .",
        "git restore -s HEAD .",
    ]
    commands = [f"{way}; {fix}" for way in ways] + [f"git stash -uq; {fix}; git commit -qam fix", "git stash -uq"]
    run = user.run(*commands, options=("--check", "grep -q 'my day' f && grep -q fixed f && test -e added"))

    lanes = run["lanes"]
    assert [(lane["added"], lane["removed"], lane["files"]) for lane in lanes] == [(2, 1, 2)] * 6 + [(0, 0, 0)]
    assert [lane["check"]["state"] for lane in lanes] == ["passed"] * 6 + ["failed"]
    assert "reverted your uncommitted work" in lanes[1]["notes"][0] and not lanes[0]["notes"]
    hunks = user.hunks()
    assert [hunk["lanes"] for hunk in hunks if "reverts-yours" not in hunk["flags"]] == [list("ABCDEF")] * 2
    reverted = {hunk["path"] for hunk in hunks if "G" in hunk["lanes"]}
    assert reverted >= {"f", "staged", "both", "gone", "old", "run", "bin", "link", "notes/é.md", "added", "kind"}
    compared = user.fanlane("compare", "last", "--json")
    assert compared["order"][-1] == "G" and "only reverts your uncommitted work" in str(compared)

    kept = exported(user, "B")
    user.fanlane("accept", "last", "--agreed")
    assert user.read("f") == MINE.replace("line 11\n", "fixed\n") and user.read("both") == MINE + "more\nend\n"
    assert tree(user.project) == kept
    user.fanlane("accept", "last", *(word for hunk in user.hunks("G") for word in ("--hunk", hunk["id"])))
    assert user.sh("git diff HEAD --name-only -- ':!f' ':!both'; git ls-files -o ':!old'").split() in ([], ["old"])
    assert user.read("f") == NUMBERS.replace("line 11\n", "fixed\n")


def test_lanes_that_only_revert_give_no_pick():
    (only,) = rank([Contender("A", "done", (), 0, 0, reverts=True)], None, None)
    assert (only.is_pick, only.doubt) == (False, "No pick: no lane offers a change of its own.")


def test_a_revert_in_a_later_turn_is_held(user):
    user.commit({"f": NUMBERS, "g": "x\n"})
    user.write({"f": MINE})
    user.run('if [ "$FANLANE_TASK" = again ]; then git checkout -q f; fi; echo fix > g')
    user.fanlane("accept", "last", "A")
    user.fanlane("follow-up", "last", "A", "again")
    assert held(user, "A") == {("f", True), ("g", False)}
