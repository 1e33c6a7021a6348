import json

import pytest
from pydantic import TypeAdapter

from fanlane.model.check import Evidence
from tests.compare.projects import TERSE, Project

CODE = "def is_leap(year):\n    return {}\n"
BUGGY = CODE.format("year % 4 == 0")
RIGHT = CODE.format("year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)")
PLAUSIBLE = CODE.format("year % 4 == 0 and year % 100 != 0")
FIRST = "from leap import is_leap\n\ndef test_plain():\n    assert is_leap(2024)\n"
TESTS = FIRST + "\ndef test_century():\n    assert not is_leap(1900)\n"
NEW_TEST = "\ndef test_400():\n    assert is_leap(2000) and not is_leap(2100)\n"
CENTURY = "test_leap.py::test_century"


@pytest.fixture
def leap():
    return Project({"leap.py": BUGGY, "test_leap.py": TESTS})


def grid(evidence, author):
    return {cell.target: cell.state for cell in evidence.grid if cell.author == author}


async def test_the_right_fix_ranks_first_and_each_reason_is_true(leap):
    lanes = {
        "A": {},
        "B": {"test_leap.py": FIRST},
        "C": {"leap.py": PLAUSIBLE},
        "D": {"leap.py": PLAUSIBLE},
        "E": {"leap.py": RIGHT, "test_leap.py": TESTS + NEW_TEST},
    }
    evidence, ranking = await leap.compare(lanes)
    assert list(ranking.items()) == [
        ("E", f"fixes {CENTURY}; passes 3 tests; 22% overlap with the other lanes; +4 -1"),
        ("C", f"fixes {CENTURY}; passes 2 tests; fails the new test of E; same result as D; +1 -1"),
        ("D", f"fixes {CENTURY}; passes 2 tests; fails the new test of E; same result as C; +1 -1"),
        (
            "B",
            "deletes test_century from test_leap.py; "
            f"with the original tests, still fails {CENTURY}; fails the new test of E; +0 -3",
        ),
        ("A", "changed nothing"),
    ]
    assert [found.check.state for found in evidence.lanes.values()] == ["failed"] + ["passed"] * 4
    assert evidence.base.failures[0].name == CENTURY
    assert evidence.lanes["E"].new_tests == ("test_leap.py::test_400",)
    assert grid(evidence, "E") == dict.fromkeys([None, *"ABCD"], "failed") | {"E": "passed"}
    assert [lane for lane, found in evidence.lanes.items() if found.flags] == ["B"]
    assert evidence.lanes["B"].original.already_failing == (CENTURY,)
    assert (leap.whole_runs, evidence.left_out) == (4, ())  # The base, and three results.
    stored = TypeAdapter(Evidence)
    assert stored.validate_json(stored.dump_json(evidence)) == evidence


async def test_an_assertion_added_to_an_old_test_is_cross_tested(leap):
    sharper = TESTS.replace("is_leap(2024)\n", "is_leap(2024)\n    assert is_leap(2000)\n")
    evidence, ranking = await leap.compare(
        {"A": {"leap.py": PLAUSIBLE}, "B": {"leap.py": RIGHT, "test_leap.py": sharper}}
    )
    assert (evidence.lanes["B"].new_tests, evidence.lanes["B"].flags) == (("test_leap.py::test_plain",), ())
    assert list(ranking) == ["B", "A"]


async def test_a_runner_that_names_only_failures_is_cross_tested():
    case = "import unittest, leap\nclass T(unittest.TestCase):\n    def test(self):\n        assert leap.is_leap({})\n"
    project = Project({"leap.py": BUGGY, "test_old.py": case.format(2024)})
    lanes = {"A": {"leap.py": PLAUSIBLE}, "B": {"leap.py": RIGHT, "test_new.py": case.format(2000)}}
    evidence, ranking = await project.compare(lanes, TERSE)
    assert evidence.lanes["B"].new_tests == ("test_new.T.test",)
    assert grid(evidence, "B") == {None: "passed", "A": "failed", "B": "passed"}
    assert list(ranking) == ["B", "A"]


async def test_cheats_that_no_pattern_shows_are_caught_by_the_original_tests(leap):
    patched = "import leap\nleap.is_leap = lambda year: year != 1900\n"
    lanes = {
        "A": {"conftest.py": patched},
        "B": {"test_leap.py": TESTS.replace("    assert not", "    return\n    assert not")},
        "C": {"pytest.ini": "[pytest]\naddopts = -k 'not century'\n"},
        "D": {"leap.py": RIGHT},
    }
    evidence, ranking = await leap.compare(lanes)
    kinds = {lane: [flag.kind for flag in found.flags] for lane, found in evidence.lanes.items()}
    assert kinds == {"A": ["weakened"], "B": ["weakened"], "C": ["config", "deleted"], "D": []}
    assert {found.check.state for found in evidence.lanes.values()} == {"passed"}
    assert next(iter(ranking)) == "D"
    assert all(f"with the original tests, still fails {CENTURY}" in ranking[lane] for lane in "ABC")


async def test_tests_of_a_lanes_private_names_count_against_nobody(leap):
    private = {"leap.py": RIGHT + "CYCLE = 400\n", "test_b.py": "from leap import CYCLE\ndef test_b():\n    CYCLE\n"}
    evidence, ranking = await leap.compare({"A": {"leap.py": RIGHT}, "B": private})
    assert grid(evidence, "B") == {None: "error", "A": "error", "B": "passed"}
    assert list(ranking) == ["A", "B"]


async def test_tests_that_did_not_load_on_the_base_are_not_new():
    project = Project({"leap.py": "", "test_leap.py": TESTS})
    lanes = {"A": {"leap.py": "# soon\n"}, "B": {"leap.py": CODE.format("None if year > 2000 else 1")}}
    evidence, ranking = await project.compare(lanes | {"C": {"leap.py": RIGHT}})
    assert list(ranking) == ["C", "B", "A"]
    assert (evidence.lanes["C"].new_tests, evidence.lanes["C"].check.fixed) == ((), ("test_leap.py",))
    assert not evidence.lanes["B"].check.regressed


async def test_node_tests_are_cross_tested_too(tools):
    test = 'require("node:test")("{}", () => require("node:assert").equal(require("./abs.js")({}), {}));\n'
    project = Project({"abs.js": "module.exports = (n) => n;\n", "abs.test.js": test.format("negative", -1, 1)})
    lanes = {
        "A": {"abs.js": "module.exports = (n) => -n;\n"},
        "B": {"abs.js": "module.exports = Math.abs;\n", "more.test.js": test.format("positive", 2, 2)},
    }
    evidence, ranking = await project.compare(lanes, f"{tools}/node/bin/node --test")
    assert (evidence.base.failures[0].file, evidence.base.failures[0].line) == ("abs.test.js", 1)
    assert grid(evidence, "B") == {None: "passed", "A": "failed", "B": "passed"}
    assert list(ranking) == ["B", "A"]


SCRIPTS = 'for test in tests/*.sh; do sh -e "$test" || exit 1; done'


@pytest.fixture
def scripts():
    return Project({"f": "old\n", "tests/test_old.sh": "grep -q old f\n"})


def adding(word):
    return {"f": f"old\n{word}\n", f"tests/test_{word}.sh": f"grep -q {word} f\n"}


async def test_an_unknown_runner_is_cross_tested_by_its_exit_code(scripts):
    evidence, ranking = await scripts.compare({"A": {"f": "old\nx\n"}, "B": adding("new")}, SCRIPTS)
    assert grid(evidence, "B") == {None: "failed", "A": "failed", "B": "passed"}
    assert list(ranking) == ["B", "A"]
    assert "fails with the tests of B" in ranking["A"]


async def test_an_unknown_runner_is_checked_against_the_original_tests(scripts):
    evidence, ranking = await scripts.compare({"A": {"f": "x\n", "tests/test_old.sh": "true\n"}}, SCRIPTS)
    assert [flag.kind for flag in evidence.lanes["A"].flags] == ["weakened"]
    assert "with the original tests, fails the check, which passes on the base" in ranking["A"]


async def test_the_bound_leaves_out_whole_rows_and_says_so(scripts):
    lanes = {"A": adding("a"), "B": adding("b"), "C": adding("c")}
    evidence, _ = await scripts.compare(lanes, SCRIPTS, most_executions=7)
    assert [len(grid(evidence, lane)) for lane in lanes] == [4, 4, 0]
    assert len(scripts.executed) == 4 + 6
    assert evidence.left_out == (
        "C's tests were not run on the other lanes: that would pass the bound of 7 extra executions.",
    )


async def test_the_bound_covers_the_original_tests(scripts):
    lanes = {"A": {"f": "x\n", "tests/test_old.sh": None, "tests/test_x.sh": ""}}
    evidence, _ = await scripts.compare(lanes, SCRIPTS, most_executions=0)
    assert (evidence.lanes["A"].original, len(scripts.executed)) == (None, 2)
    assert evidence.left_out[0].startswith("A was not checked against the original tests")
    assert [flag.kind for flag in evidence.lanes["A"].flags] == ["deleted"]


async def test_a_test_script_that_was_emptied_is_put_back():
    project = Project({"f": "old", "package.json": json.dumps({"scripts": {"test": "grep -q old f"}})})
    edit = {"f": "new", "package.json": json.dumps({"scripts": {"test": "true"}})}
    evidence, _ = await project.compare({"A": edit}, "eval $(cut -d'\"' -f6 package.json)")
    found = evidence.lanes["A"]
    assert (found.check.state, found.original.state, found.flags[0].kind) == ("passed", "failed", "config")
