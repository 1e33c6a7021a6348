"""The real runners, told to name every test or to run only some. No sandbox is needed for that."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from fanlane.compare.execution import REPORTS
from fanlane.compare.reports.reading import read_report
from fanlane.compare.reports.report import Case
from fanlane.compare.selection import narrowed, whole
from fanlane.ecosystems.checks.command import detect_command
from fanlane.ecosystems.checks.folder import Folder
from tests.compare.projects import PYTEST
from tests.ecosystems.samples import PYTHON, SAMPLES, UNITTEST


def detected(user):
    files = {name: (user.project / name).read_bytes() for name in user.sh("git ls-files").splitlines()}
    return detect_command(Folder(user.project, "", list(files), files.get, user.env))


def run(user, how):
    with tempfile.TemporaryDirectory() as reports:
        env = user.env | {name: value.replace(REPORTS, reports) for name, value in how.env.items()}
        env["GRADLE_USER_HOME"] = str(user.home / ".gradle")  # Java does not go by HOME.
        done = subprocess.run(
            ["sh", "-c", how.command],
            cwd=user.project,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        print(done.stdout.decode(errors="replace"))
        return read_report(done.stdout, [file.read_bytes() for file in Path(reports).glob("*.xml")], done.returncode)


def verdict(report, name):
    return report.cases[name].verdict if name in report.cases else "skipped"


@pytest.mark.parametrize("name", [name for name, sample in SAMPLES.items() if sample.narrows])
def test_a_selected_test_runs_alone_under_its_name(user, tools, name):
    sample = SAMPLES[name]
    sample.lay_out(user, tools)
    command = detected(user)
    everything = run(user, whole(command))
    assert (everything.passed, everything.failed, everything.skipped) == sample.counts
    assert (everything.failing, verdict(everything, sample.adds), everything.complete) == (
        [sample.doubles],
        "passed",
        True,
    )

    # Neither a test that is missing nor a file that does not load may stop it.
    doubles = everything.cases[sample.doubles]
    missing = replace(doubles, selector=(*doubles.selector[:-1], "gone"))
    user.write(sample.new_test)
    some = run(user, narrowed(command, [doubles, missing]))
    assert (verdict(some, sample.doubles), verdict(some, sample.adds)) == ("failed", "skipped")


def test_pytest_is_narrowed_through_make_though_pythonpath_is_replaced(user, tools):
    sample = SAMPLES["uv"]
    sample.lay_out(user, tools)
    user.write({"Makefile": "test:\n\tPYTHONPATH=src .venv/bin/python -m pytest -x\n"})
    adds = run(user, whole("make test")).cases[sample.adds]
    assert list(run(user, narrowed("make test", [adds])).cases) == [sample.adds]


@pytest.mark.parametrize("command", ["python3 -m unittest --failfast", "PYTHONPATH=. python3 -m unittest"])
def test_unittest_has_the_same_names_with_and_without_the_hook(user, tools, command):
    sample = SAMPLES["unittest"]
    sample.lay_out(user, tools)
    report = run(user, whole(command))
    assert (report.passed, report.failed, report.skipped) == sample.counts
    assert report.failing == [sample.doubles]
    assert (report.cases[sample.doubles].line, report.complete) == (6, "PYTHONPATH" not in command)


def test_pytest_names_subtests(user):
    user.write({"test_a.py": UNITTEST, "shop.py": PYTHON})
    report = run(user, whole(PYTEST))
    assert report.failing == ["test_a.py::Shop::test_doubles (n=2)"]
    assert verdict(report, "test_a.py::Shop::test_doubles (n=0)") == "passed"


def test_a_class_that_cannot_be_set_up_keeps_its_file_from_loading(user):
    user.write({"test_a.py": UNITTEST + "    @classmethod\n    def setUpClass(cls): 1 / 0\n", "shop.py": PYTHON})
    report = run(user, whole("python3 -m unittest"))
    assert (report.failing, report.unloaded("test_a.py")) == (["test_a.Shop.setUpClass"], True)


@pytest.mark.parametrize("runner", [PYTEST, "python3 -m unittest"])
def test_runs_that_tests_start_are_neither_narrowed_nor_reported(user, runner):
    outer = f"""import subprocess, unittest
class Outer(unittest.TestCase):
    def test_outer(self):
        self.assertEqual(subprocess.run({runner!r}, shell=True, cwd=".inner", capture_output=True).returncode, 1)
"""
    user.write({"test_a.py": outer, ".inner/test_b.py": UNITTEST, ".inner/shop.py": PYTHON})
    everything = run(user, whole(runner))
    assert (everything.passed, everything.failed) == (1, 0)
    assert run(user, narrowed(runner, everything.cases.values())) == everything


def test_the_projects_own_sitecustomize_and_pythonpath_still_work(user):
    user.write({"lib/sitecustomize.py": "import builtins; builtins.N = 1", "lib/shop.py": PYTHON.replace("3", "2 * N")})
    user.write({"test_a.py": UNITTEST})
    user.env["PYTHONPATH"] = str(user.project / "lib")
    assert run(user, whole("python3 -m unittest")).passed == 2


def test_suites_in_two_folders_are_summed_and_kept_apart(user):
    for folder in ("a", "b"):
        user.write({f"{folder}/test_a.py": UNITTEST, f"{folder}/shop.py": PYTHON})
    command = "(cd a && python3 -m unittest); (cd b && python3 -m unittest)"
    report = run(user, whole(command))
    assert (report.passed, report.failed, report.skipped) == (2, 2, 2)
    assert [report.cases[name].file for name in report.failing] == ["a/test_a.py", "b/test_a.py"]
    # With no test of its own selected, the first run would fail.
    assert narrowed(command, [report.cases[report.failing[1]]]) is None


def test_a_maven_module_that_does_not_compile_is_a_failure_with_a_place(user, tools):
    sample = SAMPLES["maven"]
    sample.lay_out(user, tools)
    user.sh(f"sed -i s/return// {sample.source}")
    (case,) = run(user, whole(detected(user))).cases.values()
    assert (case.unloaded, case.file, case.line) == (True, str(user.project / sample.source), 2)


@pytest.mark.parametrize("runner", ["pytest", "unittest", "jest", "go", "cargo", "ctest", "maven", "gradle"])
def test_a_tests_name_is_never_run_as_a_command(user, runner):
    names = ["'; touch ran; '", '$(touch ran)`touch ran`"', "a\ntouch ran"]
    for name in names:
        case = Case(name, "failed", runner=runner, selector=("a.py", name))
        run(user, narrowed("touch started", [case]) or whole("touch started"))
    assert [path.name for path in user.project.iterdir()] == ["started"]


def test_mocha_is_still_counted_when_its_script_replaces_node_options(user, tools):
    sample = SAMPLES["mocha"]
    sample.lay_out(user, tools)
    report = run(user, whole("NODE_OPTIONS= npm test -- --no-bail"))
    assert (report.passed, report.failed, report.skipped, report.complete) == (*sample.counts, False)
    (case,) = report.cases.values()
    assert (f"{case.file} > {case.name}", case.line) == (sample.doubles, 4)


def test_what_pnpm_prints_is_read_package_by_package(user, tools):
    sample = SAMPLES["pnpm-workspace"]
    sample.lay_out(user, tools)
    report = run(user, whole("NODE_OPTIONS= pnpm -r --no-bail --parallel run test --reporter=verbose"))
    assert (report.passed, report.failed, report.skipped) == sample.counts
    assert report.failing == [sample.doubles]


def test_doctests_keep_their_names_when_lines_move(user, tools):
    sample = SAMPLES["rust"]
    sample.lay_out(user, tools)
    source = "/// ```\n/// panic!();\n/// ```\n" + sample.files[sample.source]
    for above in ("", "\n" * 7):
        user.write({sample.source: above + source})
        report = run(user, whole("cargo test"))
        assert [verdict(report, f"{sample.source} - add{number}") for number in ("", " #2")] == ["failed", "passed"]


def test_a_rust_program_that_crashes_is_a_failure(user, tools):
    sample = SAMPLES["rust"]
    sample.lay_out(user, tools)
    user.write({"shop/tests/all-sums.rs": "#[test] fn adds() { std::process::abort() }"})
    report = run(user, whole("cargo test"))
    assert (report.unloaded("tests/all-sums.rs"), report.unloaded("src/lib.rs"), report.failed) == (True, False, 2)
