"""A referee's row of the grid, how far it is believed, and what of its work is kept."""

import pytest

from fanlane.compare.belief import finding
from fanlane.compare.execution import Execution
from fanlane.compare.ranking import Contender, rank
from fanlane.compare.referee import only_tests
from fanlane.model.agent import AgentDefinition, Installed
from fanlane.model.check import Cell, Check, Evidence, LaneEvidence
from fanlane.model.lane import LaneSpec
from fanlane.runner.anonymity import Anonymity
from tests.compare.projects import PYTHON, TERSE, Project

PASSED = Check("passed", "")
HANGS = 99
"""The exit code that stands for going over the time limit."""
UNITTEST = f"{PYTHON} -B -m unittest"


def suite(imports="import shop", **bodies):
    tests = "".join(f"    def test_{name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import unittest\n{imports}\n\nclass T(unittest.TestCase):\n{tests}"


def first(tests, comments=""):
    """`tests` maps a name, which starts with its author, to who passes it: A, B, or `-` for the base."""
    project, grid, referees = Project({}), [], {}
    for author in dict.fromkeys(name[0] for name in tests):
        own = {name[1:]: passing for name, passing in tests.items() if name[0] == author}
        referees |= {} if author in "AB" else {author: tuple(own)}
        for target in (None, *"AB"):
            failing = tuple(name for name in own if (target or "-") not in own[name])
            state = "failed" if failing else "passed"
            grid.append(Cell(author, target, state, len(own) - len(failing), len(failing), failing))
    found = {lane: LaneEvidence(PASSED, reach="comments" if lane in comments else "rewrites") for lane in "AB"}
    lanes = [Contender(lane, "done", project.changes({"f": lane}), 1, 0) for lane in "AB"]
    return rank(lanes, Evidence(PASSED, found, tuple(grid), referees=referees), project.blobs)[0]


@pytest.mark.parametrize(
    ("tests", "pick", "level"),
    [
        pytest.param({}, None, "AB", id="no referee"),
        pytest.param({"R1": "B"}, "B", "", id="it parts them"),
        pytest.param({"R1": "AB"}, None, "AB", id="all pass"),
        pytest.param({"R1": "B", "R2": "", "R3": "-"}, "B", "", id="none passes the others"),
        pytest.param({"B1": "B", "R1": ""}, "B", "", id="a wrong test takes no pick away"),
        pytest.param({"R1": "-B"}, "B", "", id="a regression"),
        pytest.param({"B1": "B", "R1": "-A"}, "B", "BA", id="it pins what a lane fixes"),
        pytest.param({"A1": "A", "B1": "B", "R1": "B"}, "B", "BA", id="it takes a side"),
        pytest.param({"B1": "B", "R1": "A", "R2": "A"}, None, "BA", id="it has one vote"),
        pytest.param({"B1": "B", "R1": "A", "S1": "A"}, None, "BA", id="a repeat has none"),
    ],
)
def test_only_tests_that_part_the_lanes_count(tests, pick, level):
    best = first(tests)
    assert (best.id if best.is_pick else None, "".join(best.level)) == (pick, level)


def test_a_lane_that_changes_no_code_does_not_vouch_for_a_test():
    assert first({"R1": "-A"}, comments="A").id == "B"


async def refereed(lanes, referee, command=UNITTEST):
    project = Project({"shop.py": "", "test_shop.py": suite(old="pass")})
    execute = project.execute

    async def with_a_limit(job):
        ran = await execute(job)
        return Execution(None, b"", problem="timed out", was_stopped=True) if ran.exit_code == HANGS else ran

    project.execute = with_a_limit
    works = {name: project.work(edit) for name, edit in lanes.items()}
    evidence = await project.judge(command).evidence(works, referees={"R": project.work(referee)})
    project.ranking({name: work.changes for name, work in works.items()}, evidence)
    return finding(evidence, "R"), project.pick


SIZES = {"A": {"shop.py": "def size(n):\n    return n\n"}, "B": {"shop.py": "def size(n):\n    return abs(n)\n"}}


@pytest.mark.parametrize("command", [UNITTEST, TERSE], ids=["named", "only failures are named"])
async def test_its_tests_need_not_load_on_the_base(command):
    tests = suite(
        "from shop import size", sign="assert size(-2) == int(open('want').read())", wrong="assert size(1) > 1"
    )
    found, pick = await refereed(SIZES, {"test_sign.py": tests, "want": "2"}, command)
    assert (found.parting, found.passed_by_none, pick) == (("test_sign.T.test_sign",), ("test_sign.T.test_wrong",), "B")


SCRIPTS = f"for each in test_*.py; do {PYTHON} -B -c \"import runpy; runpy.run_path('$each')\" || exit; done"
"""It names no test."""


@pytest.mark.parametrize("end", [f"os._exit({HANGS})", "os.kill(os.getpid(), 9)"], ids=["hang", "crash"])
async def test_to_hang_or_crash_on_a_test_is_to_fail_it_and_no_other(end):
    lanes = SIZES | {"A": {"shop.py": f"import os\ndef size(n):\n    return {end} if n < 0 else n\n"}}
    tests = suite(negative="assert shop.size(-2) == 2", positive="assert shop.size(2) == 2")
    found, pick = await refereed(lanes, {"test_sign.py": tests})
    assert (found.parting, found.passed_by_all, pick) == (
        ("test_sign.T.test_negative",),
        ("test_sign.T.test_positive",),
        "B",
    )
    assert (await refereed(lanes, {"test_sign.py": "import shop\nshop.size(-2)\n"}, SCRIPTS))[1] == "B"


async def test_a_private_name_is_no_evidence_where_no_test_is_named():
    lanes = SIZES | {"A": {"shop.py": SIZES["A"]["shop.py"] + "inner = 1\n"}}
    found, pick = await refereed(lanes, {"test_inner.py": "from shop import inner\n"}, SCRIPTS)
    assert (found.private, pick) == (("",), None)


async def test_lanes_that_each_test_only_their_own_names_stay_level():
    lanes = {
        lane: {"shop.py": f"{code['shop.py']}of_{lane} = 1\n", "test_own.py": suite(own=f"shop.of_{lane}")}
        for lane, code in SIZES.items()
    }
    assert (await refereed(lanes, {"test_sign.py": suite(sign="shop.size(2)")}))[1] is None


async def test_neither_one_lanes_private_name_nor_a_copy_of_its_test_is_evidence():
    own = {"test_shop.py": suite(old="pass", sign="assert shop.size(-2) == -2")}
    lanes = {"A": {"shop.py": "def size(n):\n    return n\ndef inner():\n    pass\n", **own}}
    lanes["B"] = SIZES["B"] | {"test_b.py": suite(sign="assert shop.size(-2) == 2")}
    found, pick = await refereed(lanes, own | {"test_inner.py": suite(inner="shop.inner()")})
    assert (found.parting, found.private, pick) == ((), ("test_inner.T.test_inner",), None)


def test_its_edits_to_the_code_are_no_part_of_its_work():
    rust = "pub fn f() -> i32 {\n    0\n}\n"
    module = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() {}\n}"
    project = Project({"shop.py": "old\n", "test_old.py": "old\n", "src/lib.rs": rust})
    edit = {"shop.py": "new\n", "test_old.py": None, "test_new.py": "new\n", "cases.json": "[]", "tax.py": "left over"}
    changes = project.changes(edit | {"src/lib.rs": f"{rust.replace('0', '1')}\n{module}\n"})
    kept = only_tests(changes, project.changes({"tax.py": "a lane's"}), project.blobs, "make test")
    assert {each.path: project.blobs.read(each.new.oid).decode() for each in kept} == {
        "test_new.py": "new\n",
        "cases.json": "[]",
        "src/lib.rs": f"{rust}\n{module}\n",
    }


def test_agents_names_are_hidden_but_for_words_that_the_code_depends_on():
    project, installed = Project({"llm.py": "import gemini\n"}), Installed(AgentDefinition("x", "acp", ()), "acp", ())
    edit = {
        "llm.py": "import gemini\ngemini.ask(by_Hermes)\n# Gemini with gpt-9 did it\n",
        ".claude/codex_fix.py": "1\n",
    }
    changes = project.changes(edit)
    hidden = Anonymity([LaneSpec("hermes", installed, "any", "gpt-9")], "a task", changes, project.blobs)
    patch = b"".join(hidden.patch(changes)).decode()
    assert " import gemini\n+gemini.ask(by_anon)\n+# anon with anon did it\n" in patch
    assert "+++ b/.anon/anon_fix.py" in patch and "codex" not in patch
    assert hidden.text("I am Claude, by Anthropic. Claudette is not.") == "I am anon, by anon. Claudette is not."
