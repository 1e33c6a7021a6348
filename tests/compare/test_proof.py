"""When one lane has shown enough that no other need start."""

import pytest

from fanlane.compare.proof import is_proven
from fanlane.compare.ranking import Contender
from tests.compare.projects import PYTHON, Project

UNITTEST = f"{PYTHON} -m unittest"
BUGGY, RIGHT = "def size(n):\n    return n\n", "def size(n):\n    return abs(n)\n"
BREAKING = "def size(n):\n    return -n\n"
FEATURE = f"{BUGGY}\ndef double(n):\n    return 2 * n\n"


def a_test(assertion, above=""):
    return (
        f"import unittest, shop\nclass T(unittest.TestCase):\n    {above}\n    def test(self):\n        {assertion}\n"
    )


PLAIN, SIGN = a_test("assert shop.size(1) == 1"), a_test("assert shop.size(-2) == 2")
DOUBLE = a_test("assert shop.double(2) == 4")
GREEN = {"shop.py": BUGGY, "test_plain.py": PLAIN}
RED = GREEN | {"test_sign.py": SIGN}
FIX = {"shop.py": RIGHT}

ENOUGH = {
    "fixes a failing test": (RED, FIX),
    "fixes one, beside another that still fails": (RED | {"test_other.py": a_test("assert False")}, FIX),
    "its new test fails on the base": (GREEN, FIX | {"test_sign.py": SIGN}),
    "tests a new function": (GREEN, {"shop.py": FEATURE, "test_double.py": DOUBLE}),
    "writes the module that the tests import": ({"test_sign.py": SIGN}, FIX),
    "writes the first test": ({"shop.py": BUGGY}, FIX | {"test_sign.py": SIGN}),
}
NOT_ENOUGH = {
    "changes nothing": (RED, {}),
    "only passes": (GREEN, FIX),
    "its new test passes on the base": (GREEN, FIX | {"test_more.py": a_test("assert shop.size(3) == 3")}),
    "only adds a test": (GREEN, {"test_sign.py": SIGN}),
    "fails one of its own tests": (GREEN, FIX | {"test_sign.py": SIGN, "test_double.py": DOUBLE}),
    "fixes one and breaks one": (RED, {"shop.py": BREAKING}),
    "deletes the failing test": (RED, {"shop.py": FEATURE, "test_sign.py": None}),
    "skips it": (RED, {"test_sign.py": a_test("assert shop.size(-2) == 2", "@unittest.skip('later')")}),
    "weakens it": (RED, {"shop.py": FEATURE, "test_sign.py": a_test("assert shop.size(-2)")}),
    "rewrites the test that it breaks": (RED, {"shop.py": BREAKING, "test_plain.py": a_test("assert shop.size(1)")}),
    "fixes one and deletes another": (RED, FIX | {"test_plain.py": None}),
    "ends the runner before any test": (RED, {"shop.py": "import os\nos._exit(0)\n"}),
    "tests only a private helper": (
        GREEN,
        {"shop.py": FEATURE.replace("double", "_double"), "test_double.py": DOUBLE.replace("double", "_double")},
    ),
    "tests a new name, and leaves the failing test": (RED, {"shop.py": FEATURE, "test_double.py": DOUBLE}),
}


async def is_enough(base, edit, command=UNITTEST, state="done"):
    project = Project(base)
    work = project.work(edit)
    lane = Contender("A", state, work.changes, 1, 1)
    return await is_proven(project.judge(command, cross_tests=False), lane, work, project.blobs)


@pytest.mark.parametrize("name", [*ENOUGH, *NOT_ENOUGH])
async def test_a_lane_that(name):
    assert await is_enough(*(ENOUGH | NOT_ENOUGH)[name]) == (name in ENOUGH)


async def test_a_new_test_that_fails_on_the_base_by_chance(tmp_path):
    counter = repr(str(tmp_path / "runs"))
    flaky = a_test(f"import os; os.write(os.open({counter}, os.O_CREAT | os.O_APPEND | os.O_WRONLY), b'x')")
    flaky += f"        assert os.path.getsize({counter}) != 2\n"
    assert not await is_enough(GREEN, FIX | {"test_flaky.py": flaky})


async def test_a_check_that_names_no_tests():
    base, check = {"f": "old\n", "check.sh": "grep -q good f\n"}, "sh check.sh"
    assert await is_enough(base, {"f": "good\n"}, check)
    assert not await is_enough(base, {"f": "good\n"}, check, state="failed")
    assert not await is_enough(base, {"f": "bad\n", "check.sh": "true\n"}, check)
    assert not await is_enough(base, {"f": "good\n"}, "grep -q good f || no-such-program")
