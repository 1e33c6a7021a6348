"""What an earlier release stored still opens, whole.

Each archive is the home folder of a user at /mnt. Never change one. With a new format, add the next:
    ./dev isolated .venv/bin/python -m tests.store.test_formats > tests/store/formats/N.tar.gz
"""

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


def at_a_fixed_path(root):
    """Stored state names absolute paths."""
    user = User(root, "project")
    user.env["HOME"] = "/mnt"
    wrapper = ["bwrap", "--dev-bind", "/", "/", "--bind", user.home, "/mnt", "--chdir", "/mnt/project", FANLANE]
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


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_stored_state_opens_and_goes_on(tmp_path, version):
    user = at_a_fixed_path(tmp_path)
    with tarfile.open(FORMATS / f"{version}.tar.gz") as archive:
        archive.extractall(user.home, filter="tar")

    run = user.status()
    assert (run["id"], run["task"], run["mix"]) == ("2", EDIT, "untested")
    assert [(lane["state"], lane["added"]) for lane in run["lanes"]] == [("done", 3), ("failed", 0)]
    assert [hunk["state"] for hunk in user.hunks()] == ["pending", "accepted", "rejected", "pending"]
    assert "passes the check" in user.fanlane("compare", "last")
    assert "status 3" in user.fanlane("log", "last", "B")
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
    is_passing = member.name.endswith(("fanlane/providers", "work/work"))
    return None if is_passing else member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        make_history(author := at_a_fixed_path(Path(folder)))
        with tarfile.open(fileobj=sys.stdout.buffer, mode="w|gz") as packed:
            packed.add(author.home, ".", filter=anonymous)
