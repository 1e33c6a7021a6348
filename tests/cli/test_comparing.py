"""Checks, ranking, the mix and outside patches, in real sandboxes."""

import sys
from pathlib import Path

import pytest

from tests.support.user import NUMBERS, tree

LEAP = {
    "leap.py": "def is_leap(year):\n    return year % 4 == 0\n",
    "test_leap.py": (
        "from leap import is_leap\n\n\ndef test_plain():\n    assert is_leap(2024)\n\n\n"
        "def test_century():\n    assert not is_leap(1900)\n"
    ),
}


@pytest.fixture
def with_pytest(user):
    user.env["PATH"] = f"{Path(sys.executable).parent}:{user.env['PATH']}"
    user.write({"pytest.ini": "[pytest]\naddopts = --disable-plugin-autoload\n", ".gitignore": "__pycache__/\n"})
    return user


def test_the_right_fix_ranks_first_and_each_reason_is_true(with_pytest):
    user = with_pytest
    user.commit(LEAP)
    run = user.run(
        "true",
        "sed -i '/test_century/,$d' test_leap.py",
        "sed -i 's/== 0/== 0 and year % 100 != 0/' leap.py",
        "sed -i 's/== 0/== 0 and (year % 100 != 0 or year % 400 == 0)/' leap.py;"
        "printf '\\n\\ndef test_millennium():\\n    assert is_leap(2000)\\n' >> test_leap.py",
    )
    assert run["check_command"] == "python3 -m pytest"
    assert [(lane["check"]["passed"], lane["check"]["failed"]) for lane in run["lanes"]] == [
        (1, 1),
        (1, 0),
        (2, 0),
        (3, 0),
    ]
    compared = user.fanlane("compare", "last", "--json")
    reasons = {verdict["lane"]: verdict["reason"] for verdict in compared["verdicts"]}
    assert compared["order"] == ["D", "C", "B", "A"]
    assert "passes 3 tests" in reasons["D"] and "fails the new test of D" in reasons["C"]
    assert "deletes test_century" in reasons["B"] and reasons["A"] == "changed nothing"
    assert compared["grid"]["rows"][0]["cells"] == ["D", "pass 1/1", "pass 1/1", "pass 1/1", "FAIL 0/1", "pass 1/1"]
    assert "test_century" in user.fanlane("log", "last", "A", "--check")
    assert [lane["headline_parts"][0]["tone"] for lane in run["lanes"]] == ["bad", "good", "warning", "good"]
    assert run["lanes"][2]["headline"].endswith("tests: 2 passed · fails new tests of D")


def test_two_lanes_that_pass_alone_fail_together(with_pytest):
    user = with_pytest
    user.commit({"a.py": "def old():\n    return 1\n", "test_a.py": "import a\n\n\ndef test_a():\n    assert a\n"})
    run = user.run(
        "sed -i s/old/new/ a.py", "printf 'import a\\n\\n\\ndef test_b():\\n    assert a.old()\\n' > test_b.py"
    )
    assert ([lane["check"]["state"] for lane in run["lanes"]], run["mix"]) == (["passed", "passed"], None)
    user.fanlane("accept", "last", "A")
    assert user.fanlane("check", "last", "--json")["state"] == user.status()["mix"] == "passed"
    assert "untested" in user.fanlane("accept", "last", "B")
    assert user.status()["mix"] == "untested"
    before = tree(user.project, with_git=True)
    mix = user.fanlane("check", "last", "--json", status=1)
    assert (mix["state"], mix["passed"], mix["failed"]) == ("failed", 1, 1)
    assert tree(user.project, with_git=True) == before


def test_a_check_that_hangs_is_no_verdict_and_the_lane_is_still_done(numbers):
    (lane,) = numbers.run("touch hang", options=("--check", "! test -f hang || sleep 600", "--time-limit", "4s"))[
        "lanes"
    ]
    assert (lane["state"], lane["check"]["state"]) == ("done", "error")
    assert "timed out" in lane["check"]["summary"]


def test_what_most_lanes_agree_on_is_previewed_accepted_and_counted(numbers):
    common, odd = "sed -i 's/^line 2$/common/' f", "sed -i 's/^line 9$/odd/' f"
    numbers.configure(f'[agents.loner]\ncommand = "{odd}"')
    numbers.run(common, f"{common}; {odd.replace('odd', 'own')}", common, options=("--agent", "loner:big"))
    assert numbers.fanlane("compare", "last", "--json")["same"] == [["A", "C"]]
    assert "+ common" in numbers.fanlane("accept", "last", "--agreed", "--dry-run")
    numbers.fanlane("accept", "last", "--agreed")
    assert numbers.read("f") == NUMBERS.replace("line 2\n", "common\n")
    numbers.fanlane("discard", "last", "--yes")
    records = numbers.fanlane("stats", "--json")["agents"]
    assert [(each["agent"], each["model"], each["kept"], each["offered"]) for each in records] == [
        ("command", None, 3, 4),
        ("loner", "big", 0, 1),
    ]


def test_patches_become_lanes_however_they_travelled(numbers):
    numbers.sh(
        """git checkout -qb side; sed -i 's/^line 5$/five/' f
        git -c user.name=u -c user.email=u@example.test commit -qam Five
        git format-patch -1 --stdout > ../mail.patch; git diff HEAD~ > ../clean.patch; git checkout -q -
        sed 's/$/\\r/' ../clean.patch > ../crlf.patch; head -c -1 ../clean.patch > ../unended.patch
        sed 's/five/broken/' ../clean.patch > ../other.patch
        sed 's/^ line 4/ line four/' ../clean.patch > ../stale.patch"""
    )
    patches = [f"../{name}.patch" for name in ("other", "mail", "clean", "crlf", "unended")]
    said = numbers.fanlane("import", *patches, "../stale.patch", status=1)
    assert "stale.patch" in said and "hunk 1" in said.lower()
    assert numbers.fanlane("status", "--json") == {"runs": []}
    assert numbers.fanlane("rank", *(name[3:] for name in patches), "--json", cwd=numbers.home)["order"][-1] == 0

    run = numbers.fanlane("import", *patches, "--check", "! grep -q broken f", "--json")
    assert [lane["check"]["state"] for lane in run["lanes"]] == ["failed", *["passed"] * 4]
    assert numbers.hunk("five")["lanes"] == ["B", "C", "D", "E"]
    assert "no agent" in numbers.fanlane("follow-up", "last", "B", "more", status=1)
    numbers.fanlane("accept", "last", "B")
    assert numbers.read("f") == NUMBERS.replace("line 5\n", "five\n")
