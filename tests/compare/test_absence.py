"""A check passes only if the lane's code was built, and the base's tests ran on it."""

from dataclasses import replace

import pytest

from fanlane.compare.execution import Packages
from tests.compare.projects import TERSE, Project

OPTIONAL = """\
import pytest, slow
try:
    import fast
except SyntaxError:
    fast = None

@pytest.mark.parametrize("module", [slow, {}])
def test_n(module):
    assert module.N == 1
"""
SKIPPING = 'pytest.param(fast, marks=pytest.mark.skipif(not fast, reason="unbuilt"))'
FILES = {"slow.py": "N = 1\n", "fast.py": "N = 1\n"}


@pytest.mark.parametrize(("parameter", "skipped"), [(SKIPPING, 1), ("*filter(None, [fast])", 0)])
async def test_code_that_keeps_tests_from_running_has_no_verdict(parameter, skipped):
    project = Project(FILES | {"test_n.py": OPTIONAL.format(parameter)})
    evidence, ranking = await project.compare({"A": {"fast.py": "N = = 1\n"}, "B": {"fast.py": "M = 1\nN = M\n"}})
    check = evidence.lanes["A"].check
    assert (check.state, check.passed, check.skipped, check.not_run) == ("error", 1, skipped, 1)
    assert "1 test that passes on the base was skipped or is gone: test_n.py::test_n[fast]" in check.reason
    assert (list(ranking), project.pick) == (["B", "A"], "B")


async def test_a_runner_that_names_only_failures_is_compared_by_its_counts():
    tests = "import unittest, shop\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
    tests += "    @unittest.skipUnless(shop.FAST, '')\n    def test_b(self): pass\n"
    project = Project({"shop.py": "FAST = True\n", "test_a.py": tests})
    check = await project.judge(TERSE).check(project.work({"shop.py": "FAST = False\n"}))
    assert (check.state, check.skipped, check.not_run) == ("error", 1, 1)


async def test_code_that_ends_the_runner_with_status_0_has_no_verdict_and_fixes_nothing():
    project = Project({"shop.py": "N = 0\n", "test_n.py": "import shop\ndef test_n():\n    assert shop.N == 1\n"})
    evidence, _ = await project.compare({"A": {"shop.py": "import os\nos._exit(0)\n"}, "B": {"shop.py": "N = 1\n"}})
    check = evidence.lanes["A"].check
    assert (check.state, check.fixed, project.pick) == ("error", (), "B")


async def test_tests_whose_parameters_change_are_the_same_tests():
    tests = "import os, pytest\n@pytest.mark.parametrize('n', [os.urandom(8).hex()])\ndef test_a(n):\n    pass\n"
    project = Project({"test_a.py": tests})
    evidence, _ = await project.compare({"A": {"shop.py": "", "test_b.py": "def test_b():\n    pass\n"}})
    found = evidence.lanes["A"]
    assert (found.check.reason, found.new_tests) == ("2 passed", ("test_b.py::test_b",))


async def test_a_test_that_the_lane_removes_is_named_but_leaves_a_verdict():
    first = "def test_a():\n    pass\n"
    project = Project({"test_a.py": first + "def test_b():\n    pass\n"})
    check = await project.judge().check(project.work({"test_a.py": first}))
    assert (check.state, check.not_run) == ("passed", 1)
    assert check.reason.endswith("is gone: test_a.py::test_b")


class Unbuilding(Project):
    async def execute(self, job):
        unbuilt = tuple(change.path for change in job.changes if change.path.endswith(".c") and job.is_whole)
        return replace(await super().execute(job), unbuilt=unbuilt)


async def test_code_that_was_not_built_has_no_verdict():
    project = Unbuilding({"f": "good\n"})
    lanes = {"A": {"a.c": "x"}, "B": {"a.c": "x", "f": "bad\n"}}
    evidence, ranking = await project.compare(lanes, "grep -q good f")
    assert [found.check.state for found in evidence.lanes.values()] == ["error", "failed"]
    assert "no verdict (the check does not build or test a.c)" in ranking["A"]
    assert project.pick is None


async def test_a_cell_has_the_packages_of_its_author_and_its_target():
    project = Project({"tests/test_old.sh": "true\n"})
    lanes = {
        "A": project.work({"a": "", "tests/test_a.sh": "true\n"}, Packages("of A")),
        "B": project.work({"b": ""}, Packages("of B")),
    }
    await project.compare(lanes, "sh tests/test_old.sh")
    assert {tuple(change.path for change in job.changes): job.packages for job in project.executed} == {
        (): (),
        ("a", "tests/test_a.sh"): ("of A",),
        ("b",): ("of B",),
        ("tests/test_a.sh",): ("of A",),
        ("b", "tests/test_a.sh"): ("of A", "of B"),
    }


@pytest.mark.parametrize(
    ("path", "changed", "kinds"),
    [
        ("shop.py", ("six",), ["dependencies"]),
        ("Makefile", ("six",), ["dependencies"]),
        ("shop.py", (), []),
        ("web/package.json", ("six",), []),
        ("requirements/dev.txt", ("six",), []),
    ],
)
async def test_packages_that_no_manifest_lists_are_flagged(path, changed, kinds):
    project = Project({})
    evidence, ranking = await project.compare({"A": project.work({path: "{}"}, Packages("1", changed))}, "true")
    assert [flag.kind for flag in evidence.lanes["A"].flags] == kinds
    assert ("changes the installed packages (six)" in ranking["A"]) == bool(kinds)
