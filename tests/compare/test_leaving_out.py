"""Which hunks are marked as needed by no test, and which never are."""

import asyncio
from types import SimpleNamespace

import pytest

from fanlane.compare.execution import Execution, Work
from fanlane.compare.executor import Executor
from fanlane.compare.kept_hunks import DEPENDENCIES, TEST, WORDS, kept_hunks
from fanlane.compare.leaving_out import LeavingOut
from fanlane.compare.parts import Variant, part, tree_of
from fanlane.compare.trials import Trials
from fanlane.model.errors import FanlaneError
from fanlane.model.hunk import Offer
from fanlane.review.cut import cut
from fanlane.review.reversals import goes_back, with_reversals
from fanlane.review.without import without
from tests.compare.projects import PYTHON, Project

UNITTEST = f"{PYTHON} -m unittest"


def suite(**claims):
    tests = "".join(f"    def test_{name}(self):\n        {claim}\n" for name, claim in claims.items())
    return f"import unittest\nfrom m import *\nclass T(unittest.TestCase):\n{tests}"


def module(**values):
    return "".join(f"{name} = {value}\n\n" for name, value in values.items())


async def search(base, edit, command=UNITTEST, needs=None, most=60):
    """Each hunk is known by the first word of its text, or by its file."""
    project = Project(base)
    work = project.work(edit)
    hunks = cut(work.changes, project.blobs).hunks
    ids = {hunk.text.split()[0] if hunk.kind == "lines" else hunk.path: hunk.id for hunk in hunks}
    entries = {change.path: change.old for change in work.changes}
    snapshot = SimpleNamespace(entry=entries.get, read=project.read)

    def less(out):
        return tree_of(Work(tuple(without(out, hunks, work.changes, snapshot, project.blobs))))

    verdict = await project.judge(command).check(work)
    trials = Trials(Executor(command, project.execute), less, lambda _: None)
    linked = {hunk: [ids[each] for each in (needs or {}).get(name, ())] for name, hunk in ids.items()}
    kept = kept_hunks(hunks, part(work, project.blobs, command), project.blobs)
    leaving_out = LeavingOut(trials, linked, kept, most)
    await trials.begin(verdict)
    await leaving_out.search()
    assert trials.runs <= most
    return {name: leaving_out.findings[hunk].state for name, hunk in ids.items()}


async def test_of_two_hunks_that_each_suffice_only_one_is_marked():
    assert await search({"m": module(a=0, b=0)}, {"m": module(a=1, b=1)}, "grep 1 m") == {
        "a": "unneeded",
        "b": "needed",
    }


async def test_what_the_quick_tests_miss_is_caught_by_the_whole_check():
    tests = suite(new="assert a", old="assert a == b", broken="assert False")
    base = {"m.py": module(a=0, b=0, c=0), "test_m.py": tests}
    assert await search(base, {"m.py": module(a=1, b=1, c=1)}) == {"a": "needed", "b": "needed", "c": "unneeded"}


async def test_a_test_that_is_skipped_without_a_hunk_needs_it_and_links_go_together():
    tests = suite(one="pass", two="a or self.skipTest('off')")
    base = {"m.py": module(a=0, b=0, c=0, d=0), "test_m.py": tests}
    found = await search(base, {"m.py": module(a=1, b=1, c=1, d=1)}, needs={"a": ["b"], "c": ["d"]})
    assert found == {"a": "needed", "b": "needed", "c": "unneeded", "d": "unneeded"}


async def test_the_bound_leaves_hunks_untried():
    names = "abcdefghijkl"
    base, edit = ({"m": module(**dict.fromkeys(names, value))} for value in (0, 1))
    found = await search(base, edit, "grep 'h = 1' m", most=6)
    assert [found[name] for name in "afghl"] == ["unneeded", "unneeded", "untried", "untried", "untried"]
    found = await search(base, edit, "grep 'h = 1' m", most=12)
    assert [name for name in names if found[name] != "unneeded"] == ["h"]


async def test_a_check_that_is_flaky_or_killed_without_a_hunk_marks_nothing(tmp_path):
    base, edit = {"m": "a = 0\n"}, {"m": "a = 1\n", "NEWS": "Now 1.\n"}
    for otherwise in (f"mkdir {tmp_path}/once", "exit 137"):
        found = await search(base, edit, f"grep -q 1 m || test ! -e NEWS || {otherwise}")
        assert found == {"a": "unclear", "NEWS": "kept"}


async def test_a_check_that_is_flaky_on_the_whole_lane_is_refused(tmp_path):
    command = f"grep -q 0 m || {{ echo >> {tmp_path}/runs; test $(wc -l < {tmp_path}/runs) != 3; }}"
    with pytest.raises(FanlaneError, match="same result each time"):
        await search({"m": "a = 0\n"}, {"m": "a = 1\n"}, command)


async def test_a_trial_that_does_not_end_is_ended_and_proves_nothing(monkeypatch):
    monkeypatch.setattr("fanlane.compare.trials._LEAST_SECONDS", 0)

    async def execute(job):
        return await asyncio.Future() if job.packages else Execution(0, b"")

    trials = Trials(Executor("test", execute), lambda out: Variant(packages=tuple(out)), lambda _: None)
    await trials.begin(SimpleNamespace(state="passed", passed=None))
    trial = await trials.run(frozenset("a"))
    assert trial.state == "error" and "did not end" in trial.problem


@pytest.mark.parametrize("accepted", ["a = 1\n", None], ids=["reversal", "revision"])
def test_what_goes_back_on_an_accept_is_told_from_the_lanes_own_hunks(accepted):
    project = Project({"m": "a = 0\n", "n": "b = 0\n"})
    first, now, blobs = project.work({"m": accepted}), project.work({"n": "b = 1\n"}), project.blobs
    entries = {change.path: change.old for change in (*first.changes, *now.changes)}
    snapshot = SimpleNamespace(entry=entries.get, read=project.read)
    earlier = [Offer(hunk, ("A",), accepted=1) for hunk in cut(first.changes, blobs).hunks]
    hunks = with_reversals("A", cut(now.changes, blobs), earlier, snapshot, blobs)
    assert {hunk.path: goes_back(hunk, blobs) for hunk in hunks} == {"m": True, "n": False}
    assert without((), hunks, now.changes, snapshot, blobs) == list(now.changes)


RUST = "fn f() -> u8 {{ {} }}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn t() {{ assert!(f() > {}) }}\n}}\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "kept"),
    [
        ("m.py", "a = 1\n", "# Why.\n\na = 1\n", [WORDS]),
        ("m.py", "a = 1\n", "# a = 1\n", [None]),
        ("m.py", 'def f():\n    """\n    A\n    """\n', 'def f():\n    """\n    B\n    """\n', [WORDS]),
        ("m.py", 'TEXT = """\nA\n"""\n', 'TEXT = """\nB\n"""\n', [None]),
        ("m.py", '"""\n>>> a\n1\n"""\na = 1\n', '"""\n>>> a\n2\n"""\na = 2\n', [TEST, None]),
        ("src/lib.rs", RUST.format(1, 0), RUST.format(2, 1), [None, TEST]),
        ("src/new.rs", None, RUST.format(1, 0), [TEST]),
        ("tests/data.json", "1\n", "2\n", [TEST]),
        ("docs/use.rst", None, "Use it.\n", [WORDS]),
        ("requirements.txt", "a\n", "a\nb\n", [DEPENDENCIES]),
    ],
)
def test_tests_words_and_dependencies_are_never_left_out(path, old, new, kept):
    project = Project({path: old} if old else {})
    work = project.work({path: new})
    hunks = cut(work.changes, project.blobs).hunks
    found = kept_hunks(hunks, part(work, project.blobs, "test"), project.blobs)
    assert [found.get(hunk.id) for hunk in hunks] == kept
