"""The checks of the base and of four lanes, and the whole grid, against one run of the suite."""

import json
import os
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.bench import FANLANE, Bench, Row, seconds
from benchmarks.speed.scaling import store_of

_MODULES = _TESTS = 10
_FIXES = ("n / 2", "n >> 1", "(n + 0) / 2", "n / 2 + n % 2")
"""The last is wrong for odd numbers."""


@dataclass(frozen=True)
class Suite:
    language: str
    tools: str
    files: dict[str, str]
    command: str
    source: str
    tests: str
    """The file to which lanes add their tests."""
    new_test: str
    division: str = "/"


def python() -> Suite:
    work = "import time\n\ndef work():\n    end = time.process_time() + 0.095\n    while time.process_time() < end:\n"
    test = "\ndef test_{0}():\n    work()\n    assert half({1}) == {2}\n"
    module = "from shop import half\nfrom work import work\n" + "".join(test.format(n, 0, 0) for n in range(_TESTS))
    files = {f"test_{number}.py": module for number in range(_MODULES)}
    files |= {"shop.py": "def half(n):\n    return n // 3\n", "work.py": work + "        pass\n"}
    files |= {"pytest.ini": "[pytest]\n", ".gitignore": "__pycache__\n.pytest_cache\n"}
    return Suite("Python", "python-runners", files, "python3 -m pytest", "shop.py", "test_0.py", test, "//")


_GO_WORK = """package work

import "syscall"

func used() int64 {
\tvar usage syscall.Rusage
\tsyscall.Getrusage(syscall.RUSAGE_SELF, &usage)
\treturn usage.Utime.Nano() + usage.Stime.Nano()
}

func Work() {
\tfor end := used() + 170e6; used() < end; {
\t}
}
"""


def go() -> Suite:
    """Every package uses the code that the lanes change, so none of Go's cached results holds for a lane."""
    test = "\nfunc Test_{0}(t *testing.T) {{\n\twork.Work()\n\tif shop.Half({1}) != {2} {{\n\t\tt.Fail()\n\t}}\n}}\n"
    tests = "".join(test.format(number, 0, 0) for number in range(_TESTS))
    imports = 'import (\n\t"shop"\n\t"shop/work"\n\t"testing"\n)\n'
    files = {f"p{number}/p_test.go": f"package p{number}\n\n{imports}{tests}" for number in range(_MODULES)}
    files |= {"go.mod": "module shop\n\ngo 1.24\n", "work/work.go": _GO_WORK}
    files |= {"shop.go": "package shop\n\n//go:noinline\nfunc Half(n int) int { return n / 3 }\n"}
    return Suite("Go", "go", files, "go test -count=1 ./...", "shop.go", "p0/p_test.go", test)


def lane(suite: Suite, number: int, fix: str) -> str:
    """Each fixes the code in its own way, and adds two tests to an old file."""
    cases = (6 + 2 * number, 7 + 2 * number if fix != _FIXES[-1] else 20)
    tests = "".join(suite.new_test.format(f"half_of_{n}", n, n // 2) for n in cases)
    old, new = (each.replace("/", suite.division) for each in ("n / 3", fix))
    return f"sed -i 's|{old}|{new}|' {suite.source}; printf %s {shlex.quote(tests)} >> {suite.tests}"


def judged(bench: Bench, suite: Suite) -> tuple[float, float]:
    """Seconds until the last lane has its check, and until the ranking."""
    lanes = [word for number, fix in enumerate(_FIXES) for word in ("--command", lane(suite, number, fix))]
    started = time.perf_counter()
    command = [FANLANE, "run", "Fix half.", *lanes, "--provider", "bubblewrap", "--detach", "--json"]
    name = json.loads(bench.run(*command))["id"]
    store = store_of(bench)
    while (run := store.runs.get(name)) and not all(each.has_ended for each in run.lanes):
        time.sleep(0.2)
    checks = time.perf_counter() - started
    bench.run(FANLANE, "status", name, "--wait")
    compared = json.loads(bench.run(FANLANE, "compare", name, "--json"))
    total, run = time.perf_counter() - started, store.runs.get(name)
    assert run and run.facts.evidence
    assert [each.check and each.check.passed for each in run.lanes] == [_MODULES * _TESTS + 2] * 4, compared["verdicts"]
    assert (len(run.facts.evidence.grid), compared["order"][-1]) == (20, "D"), compared
    return checks, total


def rows(folder: Path) -> Iterator[Row]:
    for suite in (python(), go()):
        yield from _rows(folder / f"verdict-{suite.language}", suite)


def _rows(home: Path, suite: Suite) -> Iterator[Row]:
    for path, text in suite.files.items():
        (home / "project" / path).parent.mkdir(parents=True, exist_ok=True)
        (home / "project" / path).write_text(text)
    bench = Bench(home, 0)
    bench.env["PATH"] = f"{os.environ['FANLANE_DEV_TOOLS']}/{suite.tools}/bin:{bench.env['PATH']}"
    bench.run("sh", "-c", suite.command)
    warm = seconds(lambda: bench.run("sh", "-c", suite.command))
    for which in ("first run ever", "a later run"):
        checks, total = judged(bench, suite)
        parts = f"{checks:.0f} s for the checks, {total - checks:.0f} s for the grid"
        result = f"{total:.1f} s against {warm:.1f} s: {total / warm:.1f}x ({parts})"
        yield Row(f"base, 4 lanes and grid in {suite.language}, {which}", result, "8x", total <= 8 * warm)
        # Another snapshot, so that the base's check is not remembered.
        source = bench.project / suite.source
        source.write_text(source.read_text() + {"Python": "LATER = 1\n", "Go": "\nvar Later = 1\n"}[suite.language])
