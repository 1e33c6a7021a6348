"""What an earlier release stored still opens, whole.

Each archive is the home folder of a user at /mnt. Never change one. With a new format, add the next:
    ./dev isolated .venv/bin/python -m tests.store.test_formats > tests/store/formats/N.tar.gz
With the arguments `git PROGRAM`, that makes N-git.tar.gz with another installation's `fanlane`.
1-git.tar.gz is from commit 5430b22.
"""

import json
import shlex
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from fanlane.store.migrations import MIGRATIONS
from tests.support.user import FANLANE, NUMBERS, User

FORMATS = Path(__file__).with_name("formats")
EDIT = "sed -i 's/^line 2$/two/; s/^line 9$/nine/; s/^line 20$/twenty/' f"


def at_a_fixed_path(root, program=FANLANE):
    """Stored state names absolute paths."""
    user = User(root, "project")
    user.env["HOME"] = "/mnt"
    wrapper = ["bwrap", "--dev-bind", "/", "/", "--bind", user.home, "/mnt", "--chdir", "/mnt/project", program]
    user.program = root / "fanlane"
    user.program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, wrapper))} "$@"\n')
    user.program.chmod(0o755)
    return user


def make_history(user):
    user.write({"f": NUMBERS, "fanlane.toml": '[network]\nallow = ["docs.example.test"]\n'})
    user.fanlane("trust", "--yes")
    user.run("echo discarded > g")
    user.fanlane("discard", "last", "--yes")
    user.run('eval "$FANLANE_TASK"', "printf '\\0' > binary; exit 3", task=EDIT, options=("--check", "grep -q two f"))
    user.fanlane("accept", "last", "--hunk", user.hunk("two")["id"])
    user.fanlane("reject", "last", "--hunk", user.hunk("nine")["id"])


def make_git_history(user):
    """Run 1 has an overlay and run 2 a copy. Each lane commits, deletes a file and has one hunk accepted."""
    user.sh("git init -q --template=")
    user.commit({"f": NUMBERS, "old": "old\n", "edited": "committed\n"})
    user.sh("echo uncommitted > edited; echo staged > staged; git add staged; echo untracked > untracked")
    for word, line in (("overlay", 2), ("copy", 20)):
        task = f"sed -i 's/^line {line}$/{word}/' f; git commit -qm {word} f; rm old; echo new > {word}.txt"
        user.run('eval "$FANLANE_TASK"', task=task)
        user.fanlane("accept", "last", "--hunk", user.hunk(word)["id"])
        # The next run is told that this machine has no overlays.
        (probe,) = user.state.glob("providers/**/probe.json")
        known = json.loads(probe.read_text())
        probe.write_text(json.dumps(known | {"value": [False, known["value"][1]]}))


def restored(root, name):
    user = at_a_fixed_path(root)
    with tarfile.open(FORMATS / f"{name}.tar.gz") as archive:
        archive.extractall(user.home, filter="tar")
    return user


def test_stored_lanes_are_refreshed_and_rewound(tmp_path):
    user = restored(tmp_path, "1-git")
    user.sh("echo later > edited")
    user.fanlane("refresh", "1")
    user.fanlane("follow-up", "1", "A", "cp edited seen")
    hunks = user.fanlane("hunks", "1", "--json")["hunks"]
    assert {it["path"]: it["new_text"] for it in hunks} == {"old": None, "overlay.txt": "new\n", "seen": "later\n"}
    user.fanlane("rewind", "1", "A", "1")
    assert [it["path"] for it in user.fanlane("hunks", "1", "--json")["hunks"]] == ["old", "overlay.txt"]


def test_stored_lanes_are_commented_on_combined_and_committed(tmp_path):
    user = restored(tmp_path, "1-git")
    user.sh("git config user.name u; git config user.email u@example.test")
    user.fanlane("commit", "1", "-m", "One hunk")
    assert user.sh("git show HEAD:f") == NUMBERS.replace("line 2\n", "overlay\n")
    user.fanlane("fork", "2", "A", "echo b > b")
    user.fanlane("combine", "2", "A", "B", 'git apply --include=b "$FANLANE_LANES/B.patch"')
    assert "b" in [it["path"] for it in user.fanlane("hunks", "2", "C", "--json")["hunks"]]
    user.fanlane("comment", "2", "A", "--file", "f", "--line", "3", "Why?")
    assert "Why?" in user.fanlane("comments", "2")


def test_stored_lanes_of_a_git_project_go_on(tmp_path):
    user = restored(tmp_path, "1-git")
    for run, method in (("1", "overlay"), ("2", "copy")):
        assert (user.state / f"runs/{run}/lanes/A/workspace/{method}/lane.json").exists()
        hunks = user.fanlane("hunks", run, "--json")["hunks"]
        states = {hunk["path"]: hunk["state"] for hunk in hunks}
        assert states == {"f": "accepted", "old": "pending", f"{method}.txt": "pending"}
    user.fanlane("undo")
    assert user.read("f") == NUMBERS.replace("line 2\n", "overlay\n")
    user.fanlane("undo")
    assert user.read("f") == NUMBERS

    look = 'seen=$(git log --format=%s; git status -s; cat edited untracked); echo "$seen" >'
    for run, method in (("1", "overlay"), ("2", "copy")):
        user.fanlane("follow-up", run, "A", f"{look} seen-{method}")
        user.fanlane("fork", run, "A", f"cp seen-{method} forked-{method}")
        user.fanlane("accept", run, "B")
        status = f" M edited\n D old\nA  staged\n?? {method}.txt\n?? untracked\n"
        assert user.read(f"forked-{method}") == f"{method}\nstart\n{status}uncommitted\nuntracked\n"
        assert f"\n{method}\n" in user.read("f") and not (user.project / "old").exists()
        user.fanlane("undo")
        assert (user.read("f"), user.sh("git status -s")) == (NUMBERS, " M edited\nA  staged\n?? untracked\n")


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_stored_state_opens_and_goes_on(tmp_path, version):
    user = restored(tmp_path, version)
    run = user.status()
    assert (run["id"], run["task"], run["mix"]) == ("2", EDIT, "untested")
    assert [(lane["state"], lane["added"]) for lane in run["lanes"]] == [("done", 3), ("failed", 0)]
    assert [hunk["state"] for hunk in user.hunks()] == ["pending", "accepted", "rejected", "pending"]
    assert "passes the check" in user.fanlane("compare", "last")
    assert "status 3" in user.fanlane("log", "last", "B")
    said = user.fanlane("conversation", "last", "A", "--json")["entries"]
    assert [(each["kind"], each["text"]) for each in said] == [("user", EDIT), ("notice", "Turn 1 done")]
    assert user.fanlane("stats", "--json")["agents"][0]["lanes"] == 3

    user.fanlane("undo")
    assert user.read("f") == NUMBERS
    user.fanlane("follow-up", "last", "A", "echo more >> f")
    for lane in "AB":
        user.fanlane("accept", "last", lane)
    assert user.read("f") == NUMBERS.replace("line 2\n", "two\n").replace("line 20\n", "twenty\n") + "more\n"
    assert user.read("binary") == "\0"
    assert user.run("true")["notes"] == []


def anonymous(member):
    is_passing = member.name.endswith(("fanlane/providers", "work/work", "state.reserve"))
    return None if is_passing else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        make = make_git_history if sys.argv[1:2] == ["git"] else make_history
        make(author := at_a_fixed_path(Path(folder), *sys.argv[2:]))
        with tarfile.open(fileobj=sys.stdout.buffer, mode="w|gz") as packed:
            packed.add(author.home, ".", filter=anonymous)
