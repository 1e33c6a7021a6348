"""Python loads this before every program of a check, so it must run on old versions too, and import little.

It has unittest and Django write each test's result to a file, and pytest each subtest's. If selected.json is there,
unittest loads only its tests.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HERE = os.path.dirname(__file__)
HOOKS = os.path.dirname(HERE)
MOST_PASSING_SUBTESTS = 20_000


def write(kind: str, folder: str, results: list[dict[str, Any]]) -> None:
    import json
    import tempfile

    place = os.path.dirname(HOOKS) + "/found" + folder
    os.makedirs(place, exist_ok=True)
    with open(tempfile.mkstemp(prefix=kind + ".", dir=place)[0], "wb") as file:
        file.write(json.dumps(results, ensure_ascii=False).encode(errors="replace"))


def file_of(module: str) -> str:
    """Also of a module that could not be imported. Empty for a package, which may hold any test."""
    found = getattr(sys.modules.get(module), "__file__", None)
    guesses = (os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path)
    found = found or next(filter(os.path.isfile, guesses), "")
    return os.path.abspath(found) if found else ""


def describe(test: Any, verdict: str, error: Any) -> dict[str, Any]:
    import traceback

    case = getattr(test, "test_case", test)
    name, kind = case.id(), type(case)
    result = {"name": name, "verdict": verdict, "subtest": test.id()[len(name) :].strip()}
    if kind.__name__ == "_ErrorHolder":
        fixture, _, owner = name.rstrip(")").partition(" (")
        module = owner if fixture.endswith("Module") else owner.rpartition(".")[0]
        result.update(name=f"{owner}.{fixture}", suite=file_of(module), unloaded=bool(error) and "setUp" in fixture)
    elif kind.__module__ == "unittest.loader":
        result.update(suite=file_of(case._testMethodName), unloaded=bool(error))
    else:
        result.update(suite=file_of(kind.__module__), selector=[f"{kind.__module__}.{kind.__qualname__}"])
        result["selector"].append(getattr(case, "_testMethodName", ""))
    if isinstance(error, tuple):
        lines = [line for frame, line in traceback.walk_tb(error[2]) if frame.f_code.co_filename == result["suite"]]
        said = "".join(traceback.format_exception_only(error[0], error[1])).strip().splitlines()
        result.update(line=lines[0] if lines else None, message=said[-1 if result.get("unloaded") else 0][:1000])
    return result


class Recorder:
    """Listens to the outermost run of unittest's own runner, on which Django's is built."""

    def __init__(self) -> None:
        self.tests: dict[int, tuple[Any, dict[str, Any]]] = {}
        self.subtests: list[dict[str, Any]] = []

    def listen(self, result: Any) -> Any:
        for method, verdict in (
            ("addSuccess", "passed"),
            ("addFailure", "failed"),
            ("addError", "failed"),
            ("addUnexpectedSuccess", "failed"),
            ("addSkip", "skipped"),
            ("addExpectedFailure", "skipped"),
            ("addSubTest", ""),
        ):
            setattr(result, method, self.noting(getattr(result, method), verdict))
        result.failfast = False
        return result

    def noting(self, add: Callable[..., None], verdict: str) -> Callable[..., None]:
        def noted(test: Any, *more: Any, **named: Any) -> None:
            add(test, *more, **named)
            if verdict:
                self.note(test, verdict, more[0] if more and verdict == "failed" else None)
            else:
                self.note(more[0], "failed" if more[1] else "passed", more[1])

        return noted

    def note(self, test: Any, verdict: str, error: Any) -> None:
        result = describe(test, verdict, error)
        if result["subtest"]:
            if verdict != "passed" or len(self.subtests) < MOST_PASSING_SUBTESTS:
                self.subtests.append(result)
            # unittest says nothing more of a test once a subtest has failed or was skipped.
            test, result = test.test_case, dict(result, subtest="", verdict="failed" if error else "passed")
        if id(test) not in self.tests or self.tests[id(test)][1]["verdict"] != "failed":
            self.tests[id(test)] = test, result


def hook_unittest(unittest: Any) -> None:
    runner, loader = unittest.TextTestRunner, unittest.TestLoader
    run, names_of = runner.run, loader.getTestCaseNames
    # A test that runs tests itself must find unittest as it is.
    running: list[bool] = []

    def is_outermost() -> bool:
        return not running and "PYTEST_CURRENT_TEST" not in os.environ and "FANLANE_IN_TEST" not in os.environ

    def recorded_run(self: Any, test: Any) -> Any:
        if not is_outermost():
            return run(self, test)
        recorder, make, folder = Recorder(), self._makeResult, os.getcwd()
        self._makeResult, self.failfast = lambda: recorder.listen(make()), False
        running.append(True)
        os.environ["FANLANE_IN_TEST"] = "1"
        try:
            result = run(self, test)
        finally:
            running.pop()
            os.environ.pop("FANLANE_IN_TEST", None)
            del self._makeResult
        write("unittest", folder, [each for _, each in recorder.tests.values()] + recorder.subtests)
        return result

    def selected_names(self: Any, kind: type) -> Any:
        names = names_of(self, kind)
        if not is_outermost() or sys._getframe(1).f_globals["__name__"].startswith("_pytest"):
            return names
        return [name for name in names if [f"{kind.__module__}.{kind.__qualname__}", name] in selected]

    runner.run = recorded_run
    if os.path.exists(HOOKS + "/selected.json"):
        import json

        with open(HOOKS + "/selected.json", encoding="utf-8") as file:
            selected = json.load(file).get("unittest")
        if selected:
            loader.getTestCaseNames = selected_names


def hook_pytest(plugin: Any) -> None:
    """Adds two hooks to one of pytest's own plugins. With `-p`, pytest would fail wherever PYTHONPATH is replaced."""
    subtests: list[dict[str, Any]] = []
    folder = os.environ.get("PWD", "")

    def pytest_runtest_logreport(report: Any) -> None:
        if type(report).__name__.lower() == "subtestreport" and (
            not report.passed or len(subtests) < MOST_PASSING_SUBTESTS
        ):
            crash = getattr(report.longrepr, "reprcrash", None)
            title = report.head_line[len(report.location[2]) :].strip()
            result = {"name": report.nodeid, "subtest": title, "verdict": report.outcome, "suite": report.fspath}
            subtests.append(dict(result, message=crash.message[:1000] if crash else ""))

    def pytest_unconfigure() -> None:
        if subtests:
            write("subtests", folder, subtests)

    plugin.pytest_runtest_logreport, plugin.pytest_unconfigure = pytest_runtest_logreport, pytest_unconfigure


class AfterImport:
    """A finder that lets the others find a module, and changes the module once it has run."""

    def __init__(self, hooks: dict[str, Callable[[Any], None]]) -> None:
        self.hooks = hooks

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.hooks:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        spec = PathFinder.find_spec(name, path)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        hook = self.hooks[name]

        class Loader(SourceFileLoader):
            def exec_module(self, module: Any) -> None:
                super().exec_module(module)
                hook(module)

        spec.loader = Loader(name, spec.loader.path)
        return spec


def start() -> None:
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    if "PYTEST_CURRENT_TEST" in os.environ or "FANLANE_IN_TEST" in os.environ:
        if os.path.dirname(HOOKS) in os.environ.get("PYTEST_ADDOPTS", ""):
            del os.environ["PYTEST_ADDOPTS"]
    else:
        os.environ["FANLANE_PROCESS"] = str(os.getpid())
        sys.meta_path.insert(0, AfterImport({"unittest": hook_unittest, "_pytest.main": hook_pytest}))
    # This module hides the interpreter's or the project's own.
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


if __name__ == "sitecustomize":
    start()
