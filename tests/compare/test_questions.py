"""Ranking by behaviour, and the question that parts lanes which contradict each other."""

from dataclasses import replace

import pytest

from fanlane.compare.questions import source_of
from fanlane.compare.ranking import Contender, rank
from fanlane.model.check import Cell, Check, Evidence, LaneEvidence, Ruling
from tests.compare.projects import Project

PASSED = Check("passed", "")


def ranked(tests, *rulings, lanes="ABC", broken="", combined="", forks=""):
    """`tests` maps a proof's name, which starts with its author, to the lanes that pass it. `forks` are of A."""
    project, grid = Project({}), []
    for author in dict.fromkeys(name[0] for name in tests):
        own = [name for name in tests if name[0] == author]
        for target in (None, *lanes):
            failing = tuple(name for name in own if not target or target not in tests[name])
            state, said = "failed" if failing else "passed", (f"{target} differs",) * len(failing)
            grid.append(Cell(author, target, state, len(own) - len(failing), len(failing), failing, messages=said))
    broke = replace(PASSED, state="failed", regressed=True, regressions=("old",))
    found = {lane: LaneEvidence(broke if lane in broken else PASSED) for lane in lanes}
    sources = {lane: {"read": ("Z",) * (lane in combined), "kin": ("A",) * (lane in forks)} for lane in lanes}
    contenders = [Contender(lane, "done", project.changes({"f": lane}), 1, 0, **sources[lane]) for lane in lanes]
    return rank(contenders, Evidence(PASSED, found, tuple(grid)), project.blobs, rulings)


def order(found):
    return "".join(each.id for each in found)


def test_lanes_that_behave_alike_support_each_other():
    found = ranked({"A1": "A", "B1": "BC"})
    assert order(found) == "BCA"
    assert "passes and fails the same new tests as C" in found[0].reason


@pytest.mark.parametrize("unfit", [{"broken": "C"}, {"combined": "C"}])
def test_a_broken_or_combined_lane_supports_nobody(unfit):
    found = ranked({"A1": "A", "B1": "BC"}, **unfit)
    assert (order(found)[0], found[0].is_pick) == ("A", False)


def test_a_fork_supports_others_only_where_it_parts_from_its_parent():
    assert ranked({"A1": "AC", "B1": "B"})[0].is_pick
    assert not ranked({"A1": "AC", "B1": "B"}, forks="C")[0].is_pick
    assert order(ranked({"A1": "A", "B1": "BC"}, forks="C")) == "BCA"


def test_one_lane_that_passes_everything_beats_many_that_miss_its_case():
    found = ranked({"A1": "ABCD", "B1": "ABCD", "C1": "ABCD", "D1": "D"}, lanes="ABCD")
    assert (found[0].id, found[0].is_pick, found[0].question) == ("D", True, None)


def test_numbers_alone_make_no_pick_over_a_lane_that_passes_more():
    found = ranked({"A1": "ABCD", "A2": "", "B1": "ABCD", "D1": "D"}, lanes="ABCD")
    assert (order(found), found[0].is_pick, found[0].question.test) == ("ABCD", False, "D1")


SPLIT = {"A1": "A", "B1": "BC"}


def test_the_question_is_the_test_that_parts_the_lanes_most_evenly():
    asked = ranked({"A1": "A", "A2": "AB", "C1": "CD", "D1": "BCD"}, lanes="ABCD")[0].question
    assert (asked.test, set(asked.passing), asked.opposite) == ("A2", {"A", "B"}, ("C", "C1"))
    assert asked.failing == {"C": "C differs", "D": "D differs"}


@pytest.mark.parametrize(("answer", "first"), [("yes", "A"), ("no", "B")])
def test_an_answer_outranks_any_number_of_lanes(answer, first):
    found = ranked(SPLIT, Ruling("A", "A1", answer))
    assert (found[0].id, found[0].is_pick, found[0].question) == (first, True, None)
    assert "agrees with your answer on A1" in found[0].reason and "fails" not in found[0].reason.replace(
        "and fails", ""
    )
    assert "goes against your answer on A1" in found[-1].reason


def test_an_answer_does_not_excuse_a_regression():
    assert order(ranked(SPLIT, Ruling("A", "A1", "yes"), broken="A"))[-1] == "A"


def test_neither_leaves_no_pick_until_a_lane_does_something_else():
    assert not ranked(SPLIT, Ruling("A", "A1", "neither", messages=("B differs", "C differs")))[0].is_pick
    assert ranked(SPLIT, Ruling("A", "A1", "neither", messages=("B differs",)))[0].id == "C"


def test_a_skip_changes_only_the_question():
    before, after = ranked(SPLIT), ranked(SPLIT, Ruling("A", "A1", "skip"))
    assert [each.reason for each in before] == [each.reason for each in after]
    assert (before[0].question.test, after[0].question) == ("A1", None)


def test_a_tests_source_is_told_from_its_namesakes():
    def group(name):
        return f"class {name}:\n    def test_a(self):\n        assert {name}\n"

    project = Project({})
    changes = project.changes({"test_x.py": group("Two"), "test_y.py": group("One") + group("Two")})
    source = source_of("test_y.py::Two::test_a[1]", changes, project.blobs)
    assert (source.path, source.lines, source.text) == ("test_y.py", range(4, 6), "def test_a(self):\n    assert Two")
    assert source_of("test_y.py::test_b", changes, project.blobs) is None
