import asyncio

import pytest

from fanlane.compare.execution import Execution, Work
from fanlane.compare.judge import Judge
from fanlane.model.check import Failure
from fanlane.model.errors import FanlaneError
from tests.compare.projects import PYTEST, PYTHON, TERSE, Project

TESTS = """\
import shop

def test_price():
    assert shop.PRICE == 5

def test_tax():
    assert shop.TAX == 1
"""


@pytest.fixture
def shop():
    return Project({"shop.py": "PRICE = 5\nTAX = 0\n", "test_shop.py": TESTS})


async def test_regressions_are_told_from_old_failures_and_new_tests(shop):
    edit = {"shop.py": "PRICE = 6\nTAX = 0\n", "test_new.py": "def test_new():\n    assert False\n"}
    check = await shop.judge().check(shop.work(edit))
    assert (check.state, check.passed, check.failed, check.regressed) == ("failed", 0, 3, True)
    assert check.regressions == ("test_shop.py::test_price",)
    assert check.already_failing == ("test_shop.py::test_tax",)
    assert check.failures[0] == Failure(
        "test_shop.py::test_price", "test_shop.py", 4, "assert 6 == 5 + where 6 = shop.PRICE"
    )
    assert check.reason == "0 passed, 3 failed; 1 regression: test_shop.py::test_price; 1 also failed on the base"


async def test_tests_that_no_longer_load_are_regressions(shop):
    check = await shop.judge().check(shop.work({"shop.py": "PRICE = = 5"}))
    assert check.regressions == ("test_shop.py::test_price",)
    assert check.failures[0].unloaded


async def test_a_test_that_passes_the_second_time_is_flaky(tmp_path):
    flaky = f"import os\ndef test_once():\n    if not os.path.exists({str(tmp_path / 'ran')!r}):\n"
    flaky += f"        os.mkdir({str(tmp_path / 'ran')!r})\n        assert False\n"
    project = Project({"test_a.py": "def test_once():\n    pass\n"})
    check = await project.judge().check(project.work({"test_a.py": flaky}))
    assert (check.state, check.flaky, check.regressed) == ("passed", ("test_a.py::test_once",), False)
    assert check.reason == "1 passed; flaky: test_a.py::test_once"


async def test_a_terse_runner_does_not_blame_a_lane_for_its_own_new_file():
    case = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n        self.assertTrue({})\n"
    project = Project({"test_old.py": case.format(True)})
    edit = {"test_old.py": case.format(False), "test_new.py": case.format(False)}
    check = await project.judge(TERSE).check(project.work(edit))
    assert (check.failed, check.regressions) == (2, ("test_old.T.test_a",))
    assert (check.failures[0].file, check.failures[0].line) == ("test_old.py", 4)


async def test_two_lanes_that_pass_alone_fail_together():
    project = Project({"a": "keep", "b": "keep"})
    judge = project.judge("grep -q keep a b")
    one, other = project.changes({"a": "no"}), project.changes({"b": "no"})
    checks = [await judge.check(Work(tuple(changes))) for changes in (one, other, one + other)]
    assert [(check.state, check.regressed) for check in checks] == [("passed", False)] * 2 + [("failed", True)]
    assert (checks[2].passed, checks[2].failed, checks[2].reason) == (None, None, "exit code 1; it passes on the base")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("no-such-runner", "the check could not start: "),
        (f"{PYTHON} -m no_such_runner", "the check could not start: "),
        ("kill -9 $$", "the check was killed"),
        (PYTEST, "no tests ran"),
    ],
)
async def test_no_verdict(command, reason):
    check = await Project({}).judge(command).check(Work(()))
    assert check.state == "error"
    assert check.reason.startswith(reason)


class Scripted(Project):
    """Executions wait for the gate, and then give the next of the results."""

    def __init__(self, *results):
        super().__init__({})
        self.results, self.gate, self.started, self.cancelled = list(results), asyncio.Event(), asyncio.Event(), 0

    async def execute(self, job):
        self.executed.append(job)
        self.started.set()
        try:
            await self.gate.wait()
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        result = self.results.pop(0) if job.changes and self.results else Execution(0, b"")
        if isinstance(result, Exception):
            raise result
        return result

    async def verdict(self):
        self.gate.set()
        return await self.judge().check(self.work({"a": ""}))


@pytest.mark.parametrize(
    "result", [Execution(None, b"1 passed in 1s", problem="out of time"), FanlaneError("out of time")]
)
async def test_an_execution_that_does_not_end_is_an_error(result):
    check = await Scripted(result).verdict()
    assert (check.state, check.passed, check.reason) == ("error", None, "out of time; it passes on the base")


async def test_only_tests_that_fail_twice_count():
    def failing(*names):
        cases = "".join(f'<testcase name="{name}">{"<failure/>" * (name in names)}</testcase>' for name in "abcd")
        return Execution(1, b"", [f"<testsuite>{cases}</testsuite>".encode()])

    check = await Scripted(failing("a", "b"), failing("b", "c")).verdict()
    assert (check.state, check.passed, check.failed, check.flaky) == ("failed", 3, 1, ("a", "c"))
    assert [failure.name for failure in check.failures] == ["b"]


async def test_a_report_cannot_point_outside_the_project():
    report = b'<testsuite><testcase name="t" file="../../etc/passwd" line="1"><failure/></testcase></testsuite>'
    project, asked = Scripted(*[Execution(1, b"", [report])] * 2), []
    project.gate.set()
    check = await Judge("x", project.execute, project.blobs, asked.append).check(project.work({"a": ""}))
    assert check.failures == (Failure("t"),)
    assert set(asked) == {"etc/passwd", "passwd"}


async def test_identical_results_share_one_execution():
    project = Scripted()
    judge, work = project.judge(), project.work({"a": "", "b": ""})
    checks = asyncio.gather(judge.check(work), judge.check(Work(work.changes[::-1])), judge.check(Work(())))
    await project.started.wait()
    project.gate.set()
    await checks
    await judge.evidence({"A": work, "B": work, "C": Work(())})
    assert sorted(len(job.changes) for job in project.executed) == [0, 2]


async def test_cancelling_one_caller_spares_the_other():
    project = Scripted()
    judge = project.judge()
    first, second = (asyncio.create_task(judge.check(Work(()))) for _ in range(2))
    await project.started.wait()
    first.cancel()
    await asyncio.wait([first])
    project.gate.set()
    assert (await second).state == "passed"
    assert (len(project.executed), project.cancelled) == (1, 0)


async def test_cancelling_the_last_caller_ends_the_execution():
    project = Scripted()
    judge = project.judge()
    only = asyncio.create_task(judge.check(Work(())))
    await project.started.wait()
    only.cancel()
    await asyncio.wait([only])
    assert project.cancelled == 1
    project.gate.set()
    assert (await judge.check(Work(()))).state == "passed"
