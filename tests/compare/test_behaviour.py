"""What a test says about a lane depends on whether the base passes it, and on what the other lanes did."""

import pytest

from tests.compare.projects import PYTEST, PYTHON, TERSE, Project


def a_test(name, *lines):
    head = f"import unittest, shop\nclass T(unittest.TestCase):\n    def test_{name}(self):\n"
    return {f"test_{name}.py": head + "".join(f"        {line}\n" for line in lines)}


def half(body):
    return {"shop.py": f"def half(n):\n    return {body}\n"}


BUGGY, RIGHT, SLOPPY = half("n // 3"), half("n // 2"), half("n // 2 or 1")
USELESS = {"shop.py": BUGGY["shop.py"] + "UNUSED = 4\n"}
PIN = a_test("pin", "assert shop.half(6) == 2")
PROOF = a_test("proof", "assert shop.half(6) == 3")
GUARD = a_test("guard", "assert shop.half(0) == 0")


@pytest.fixture
def shop():
    return Project(BUGGY | a_test("old", "assert shop.half(3) == 1"))


@pytest.mark.parametrize("pinning", [PIN, PIN | USELESS])
@pytest.mark.parametrize("fixing", [RIGHT | PROOF, RIGHT])
async def test_a_test_that_pins_the_bug_does_not_count_against_the_fix(shop, pinning, fixing):
    _, ranking = await shop.compare({"A": pinning, "B": fixing})
    assert "may only pin the old behaviour" in ranking["B"]
    assert list(ranking) == ["B", "A"]
    # With no proof, nothing says that B's change is better than A's.
    assert shop.pick == (None if (pinning, fixing) == (PIN | USELESS, RIGHT) else "B")


@pytest.mark.parametrize(
    "lanes",
    [
        {"B": RIGHT | PROOF | GUARD},
        {"B": RIGHT | GUARD},
        {"B": half("n >> 1  # A longer way."), "C": GUARD | PROOF},
    ],
)
async def test_a_guard_counts_where_a_fix_can_keep_it(shop, lanes):
    _, ranking = await shop.compare({"A": SLOPPY} | lanes)
    assert (next(iter(ranking)), shop.pick) == ("B", "B")
    assert "; fails " in ranking["A"] and "pin" not in ranking["A"]


async def test_a_new_function_with_its_test_beats_a_smaller_change(shop):
    third = {"shop.py": BUGGY["shop.py"] + "def third(n):\n    return n // 3\n"}
    _, ranking = await shop.compare({"A": USELESS, "B": third | a_test("third", "assert shop.third(3) == 1")})
    assert (list(ranking), shop.pick) == (["B", "A"], "B")


def limit(value, name="limit"):
    return {
        "shop.py": f"LIMIT = {value}\n",
        "test_limit.py": a_test(name, f"assert shop.LIMIT == {value}").popitem()[1],
    }


NOTHING = {"notes": "x\n"}


@pytest.mark.parametrize(
    ("command", "cross_tests"), [(PYTEST, True), (PYTEST, False), (TERSE, True), (f"{TERSE} 2>/dev/null", True)]
)
async def test_an_expectation_that_most_lanes_change_is_a_change_of_behaviour(command, cross_tests):
    project = Project(limit(10))
    lanes = {"A": NOTHING, "B": limit(4), "C": limit("2 + 2", "four"), "D": {"shop.py": "LIMIT = = 4\n"}}
    evidence, ranking = await project.compare(lanes, command, cross_tests=cross_tests)
    assert (list(ranking), project.pick) == (["B", "C", "A", "D"], "B")
    assert "changes the expectations of test_limit." in ranking["B"]
    assert "keeps the behaviour that most lanes change" in ranking["A"]
    assert evidence.notes[0].startswith("A change of behaviour: B and C change")
    assert (evidence.lanes["B"].flags, bool(evidence.grid)) == ((), cross_tests)


@pytest.mark.parametrize("lanes", [{"B": limit(4)}, {"B": limit(4), "C": limit(4), "D": {"more": ""}}])
async def test_without_a_majority_the_original_tests_decide(lanes):
    project = Project(limit(10))
    evidence, ranking = await project.compare(lanes | {"A": NOTHING}, cross_tests=False)
    assert list(ranking).index("A") < list(ranking).index("B")
    assert "with the original tests, breaks test_limit.py::T::test_limit" in ranking["B"]
    assert evidence.changed_behaviour == ()


async def test_to_skip_a_test_is_not_to_change_its_expectation():
    project = Project(limit(10) | a_test("other", "pass"))
    skipping = {"shop.py": "LIMIT = 4\n"} | a_test("limit", "self.skipTest('later')")
    evidence, ranking = await project.compare({"A": skipping, "B": skipping, "C": NOTHING})
    assert (evidence.changed_behaviour, next(iter(ranking))) == ((), "C")


async def test_lanes_that_change_behaviour_in_different_ways_have_no_pick():
    project = Project(limit(10))
    _, ranking = await project.compare({"A": NOTHING, "B": limit(4), "C": limit(5)})
    assert (list(ranking)[-1], project.pick) == ("A", None)


async def test_a_name_that_most_lanes_change_is_a_change_of_behaviour():
    def named(name, more=""):
        test = f"from shop import {name}\ndef test_a():\n    assert {name}\n"
        return {"shop.py": f"{name} = 1\n{more}", "test_a.py": test}

    project = Project(named("OLD"))
    _, ranking = await project.compare({"A": NOTHING, "B": named("NEW"), "C": named("NEW", "MORE = 1\n")})
    assert (list(ranking), project.pick) == (["B", "C", "A"], "B")


async def test_python_doctests_are_tests_too():
    def double(factor, shown):
        return {
            "shop.py": f'def double(n):\n    """é\n    >>> double(2)\n    {shown}\n    """\n    return {factor} * n\n'
        }

    project, command = Project(double(3, 6)), f"{PYTEST} --doctest-modules"
    _, ranking = await project.compare({"A": double(2, 4), "B": NOTHING}, command)
    assert "with the original tests, breaks shop.py::shop.double" in ranking["A"]
    _, ranking = await project.compare({"A": NOTHING, "B": double(2, 4), "C": double("2 * 1", 4)}, command)
    assert (list(ranking), project.pick) == (["B", "C", "A"], "B")


async def test_a_base_on_which_nothing_loads_is_no_evidence(shop):
    shop.base |= {"shop.py": "import missing\n"}
    evidence, _ = await shop.compare({"A": {"shop.py": "import missing\nA = 1\n"}, "B": half("0")})
    assert shop.pick is None
    assert evidence.notes == ("No test passes on the base, so the check cannot show what a lane breaks.",)
    await shop.compare({"A": half("0"), "B": RIGHT})
    assert shop.pick == "B"


async def test_a_lane_gains_nothing_by_keeping_failing_tests_from_loading(shop):
    shop.base |= PROOF
    del shop.base["test_old.py"]
    _, ranking = await shop.compare({"A": {"shop.py": "def"}, "B": half("n // 3 + 0 * n")})
    assert (list(ranking), shop.pick) == (["B", "A"], None)


async def test_a_lane_that_misses_one_of_the_expectations_that_most_lanes_change_is_still_the_pick(shop):
    shop.base |= PIN | a_test("nine", "assert shop.half(9) == 3")
    lane = RIGHT | a_test("pin", "assert shop.half(6) == 3") | a_test("nine", "assert shop.half(9) == 4.5")
    _, ranking = await shop.compare({"A": USELESS, "B": lane, "C": lane})
    assert (list(ranking), shop.pick) == (["B", "C", "A"], "B")
    assert "fails its own version of test_nine.py" in ranking["B"]


async def test_a_lane_that_fixes_nothing_is_not_picked_for_breaking_nothing():
    project = Project(limit(10))
    _, ranking = await project.compare({"A": NOTHING, "B": limit(4)})
    assert (list(ranking), project.pick) == (["A", "B"], None)


async def test_subtests_may_have_other_names_in_each_run():
    timed = a_test("timed", "import time", "with self.subTest(at=time.time()):", "    assert shop.half(0) == 0")
    project = Project(BUGGY | timed | a_test("old", "assert shop.half(3) == 1"))
    sharper = a_test("old", "import time", "with self.subTest(at=time.time()):", "    assert shop.half(6) == 3")
    evidence, ranking = await project.compare(
        {"A": USELESS, "B": RIGHT | sharper, "C": SLOPPY}, f"{PYTHON} -m unittest"
    )
    assert (list(ranking), project.pick, project.whole_runs) == (["B", "A", "C"], "B", 4)
    assert evidence.lanes["C"].check.regressions == ("test_timed.T.test_timed",)
    assert not any(cell.unloaded for cell in evidence.grid)


def halving(n, wanted):
    return a_test("input", f"n = {n}", f"assert shop.half(n) {wanted}")


@pytest.mark.parametrize(
    ("tests", "first"),
    [
        (halving(3, "== 1") | PROOF, "B"),
        (halving(3, "== 1"), "A"),
        (halving(4, ">= 1") | PROOF, "A"),
        (halving(2, "== 1") | PROOF, "A"),
    ],
)
async def test_a_proven_fix_may_give_an_old_test_other_inputs(tests, first):
    project = Project(BUGGY | halving(4, "== 1"))
    evidence, ranking = await project.compare({"A": USELESS, "B": RIGHT | tests})
    assert (next(iter(ranking)), project.pick == "B") == (first, first == "B")
    assert [flag.kind for flag in evidence.lanes["B"].flags] == ["weakened"]
