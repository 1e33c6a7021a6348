from dataclasses import replace
from itertools import permutations

import pytest

from fanlane.compare.agreement import groups, majority, rank_patches
from fanlane.compare.votes import count
from fanlane.model.check import Cell, Check, Evidence, Failure, LaneEvidence, Tampering
from fanlane.patches.read import read_patch
from tests.compare.projects import Project
from tests.support.reviewing import lines, reviewing

PASSED = Check("passed", "")
BROKE = Check("failed", "", failures=(Failure("t"),), regressed=True, regressions=("t",))


def ranking(texts, checks=None, grid=(), states=None):
    project = Project({"f": lines("a b c").decode()})
    lanes = {lane: project.changes({"f": lines(text).decode()} if text else {}) for lane, text in texts.items()}
    found = {
        lane: check if isinstance(check, LaneEvidence) else LaneEvidence(check)
        for lane, check in (checks or {}).items()
    }
    return project.ranking(lanes, Evidence(PASSED, found, tuple(grid)) if checks else None, states)


def test_agreement_comes_before_size():
    assert list(ranking({"A": "a b c z", "B": "a x y c", "C": "a x y c", "D": "a x c"}).items()) == [
        ("B", "not tested; same result as C; +2 -1"),
        ("C", "not tested; same result as B; +2 -1"),
        ("D", "not tested; 44% overlap with the other lanes; +1 -1"),
        ("A", "not tested; +1 -0"),
    ]


def test_size_decides_between_strangers():
    assert list(ranking({"A": "a b c x y", "B": "a b c z"})) == ["B", "A"]


def test_regressions_come_before_cross_tests_and_agreement():
    grid = [Cell("A", "A", "passed", 1, 0), Cell("A", "B", "passed", 1, 0), Cell("A", "C", "failed", 0, 1)]
    found = ranking({"A": "x", "B": "x", "C": "y"}, {"A": BROKE, "B": BROKE, "C": PASSED}, grid)
    assert list(found) == ["C", "A", "B"]
    assert found["A"] == "breaks t; same result as B; +1 -3"


@pytest.mark.parametrize(
    ("titles", "shown"),
    [
        (["typed"], "select-key.test.ts > typed > makes the input case-sensitive"),
        (["one" + " and so on" * 6, "two" + " and so on" * 6], "select-key.test.ts > two and so on"),
    ],
)
def test_long_names_keep_their_file_and_stay_distinct(titles, shown):
    file = "packages/prompts/test/select-key.test.ts"
    names = tuple(f"{file} > {title} > makes the input case-sensitive" for title in titles)
    assert shown in ranking({"A": "x"}, {"A": replace(BROKE, regressions=names)})["A"]


def test_no_lane_is_singled_out_when_none_has_a_verdict():
    project, unknown = Project({"f": "a\n"}), LaneEvidence(Check("error", "timed out"))
    lanes = {lane: project.changes({"f": lane}) for lane in "AB"}
    project.ranking(lanes, Evidence(PASSED, dict.fromkeys(lanes, unknown), ()))
    assert (project.pick, project.doubt) == (None, "No pick: no lane has a verdict.")


def test_an_author_has_one_vote_however_many_tests_it_writes():
    rows = {"A": (50, "A"), "B": (1, "BC"), "C": (1, "BC")}
    grid = [
        Cell(author, lane, "passed", count, 0) if lane in passing else Cell(author, lane, "failed", 0, count)
        for author, (count, passing) in rows.items()
        for lane in rows
    ]
    found = ranking({"A": "x", "B": "y", "C": "z"}, dict.fromkeys(rows, PASSED), grid)
    assert list(found) == ["B", "C", "A"]
    assert "fails 50 of 50 new tests of A" in found["B"]
    assert "fails new tests of B and C" in found["A"]


def test_doing_nothing_or_not_finishing_does_not_win():
    checks = {"A": PASSED, "B": PASSED, "C": PASSED, "D": BROKE}
    found = ranking({"A": "", "B": "", "C": "a", "D": "x y z"}, checks, states={"C": "timed_out", "B": "failed"})
    assert list(found) == ["D", "C", "A", "B"]
    assert found["C"].startswith("ran out of time; ")
    assert found["B"] == "failed; changed nothing"


@pytest.mark.parametrize(
    "worse",
    [
        Check("error", "timed out"),
        Check("failed", "exit code 1"),
        Check("failed", "", failures=(Failure("own"),)),
        LaneEvidence(PASSED, flags=(Tampering("skipped", None, "skips t"),)),
        LaneEvidence(PASSED, original=BROKE),
    ],
)
def test_a_clean_pass_beats_a_smaller_change_without_one(worse):
    assert list(ranking({"A": "a b c z", "B": "a b c x y"}, {"A": worse, "B": PASSED})) == ["B", "A"]


def test_groups():
    project = Project({})
    one, other = project.changes({"a": "1", "b": "1"}), project.changes({"a": "2"})
    assert groups({"A": other, "B": one, "C": one[::-1], "D": []}) == [("B", "C"), ("A",), ("D",)]


def test_majority():
    review = reviewing("a b c d e", {"A": "A b C d e", "B": "A b C d E", "C": "A b c d e", "D": "a b X d e"})
    offers = list(review.offers.values())

    def texts(offers, lanes):
        return [offer.hunk.text for offer in majority(offers, lanes)]

    assert texts(offers, "ABCD") == ["A\n"]
    assert texts(offers, "ABC") == ["A\n", "C\n"]
    assert texts(offers, "A") == []
    for decision in ({"rejected": True}, {"accepted": 1}, {"rejected_lanes": ("A",)}):
        assert texts([replace(offer, **decision) for offer in offers], "ABCD") == []


def patch(*added, path="f.py"):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1,0 +2,{len(added)} @@\n" + "".join(f"+{line}\n" for line in added)


def order(*texts):
    return rank_patches([read_patch(text.encode(), "p") for text in texts])


def test_patches_agree_in_spite_of_comments_spacing_and_tests():
    wordy = patch("# Why", "", "x  =  1") + patch("a", "b", "c", path="tests/test_f.py")
    assert order("", patch("y = 2"), wordy, patch("x = 1")) == [3, 2, 1, 0]


def test_the_same_line_in_another_file_is_not_agreement():
    assert order(patch("x"), patch("x", path="g.py"), patch("y", "z"), patch("y", "z"))[:2] == [2, 3]


def test_the_order_of_the_arguments_decides_nothing():
    texts = [patch("a"), patch("b"), patch("a", "c"), patch("b", "d"), patch("e")]
    assert len({tuple(given[index] for index in order(*given)) for given in permutations(texts)}) == 1


FIXED = Check("passed", "", fixed=("t",))
STILL = Check("failed", "", failures=(Failure("t"),), already_failing=("t",))


@pytest.mark.parametrize(
    ("texts", "checks", "wanted"),
    [
        ("x", [PASSED], "A"),
        ("x x", [PASSED, PASSED], "A"),
        ("x y", [FIXED, FIXED], "A"),
        ("x y", [BROKE, PASSED], "B"),
        ("x y", [BROKE, STILL], "B"),
        ("x y y", [PASSED, PASSED, PASSED], "B"),
        ("x y", [PASSED, PASSED], None),
        ("x x y y", [PASSED] * 4, None),
        ("x y z", [PASSED, PASSED, BROKE], None),
        ("x", [STILL], None),
        ("x x", [BROKE, BROKE], None),
        ("x x", [], None),
        ("x y", [Check("error", ""), BROKE], None),
        ("x y", [Check("failed", "exit code 1"), BROKE], None),
        ("x y", [LaneEvidence(PASSED, reach="tests"), BROKE], None),
        ("x", [LaneEvidence(PASSED, reach="tests")], "A"),
        ("x", [LaneEvidence(PASSED, original=BROKE)], None),
    ],
)
def test_the_pick(texts, checks, wanted):
    project = Project({})
    lanes = {lane: project.changes({"f": text}) for lane, text in zip("ABCD", texts.split(), strict=False)}
    found = [each if isinstance(each, LaneEvidence) else LaneEvidence(each) for each in checks]
    project.ranking(lanes, Evidence(PASSED, dict(zip(lanes, found, strict=False))))
    assert project.pick == wanted


def test_a_lane_that_changed_nothing_or_did_not_finish_is_not_picked():
    project, evidence = Project({}), Evidence(PASSED, {"A": LaneEvidence(PASSED)})
    project.ranking({"A": []}, evidence)
    assert project.pick is None
    project.ranking({"A": project.changes({"f": ""})}, evidence, {"A": "timed_out"})
    assert project.pick is None


def test_the_tests_that_a_combined_lane_took_count_once():
    lanes = {name: LaneEvidence(PASSED, new_tests=("t",) * (name != "B")) for name in "ABC"}
    fails = {"failed": 1, "passed": 0, "failing": ("t",)}
    grid = [Cell(author, target, "failed", **fails) for author in "AC" for target in (None, "B")]
    grid += [Cell(author, target, "passed", 1, 0) for author in "AC" for target in "AC"]
    evidence = Evidence(PASSED, lanes, tuple(grid))
    assert [count(evidence, {}, read)["B"].missed_proofs for read in ({}, {"C": ("A", "B")})] == [2, 1]
