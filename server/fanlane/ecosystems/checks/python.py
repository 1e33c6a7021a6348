"""pytest, Django, tox, nox or unittest: the first that the project uses and that is installed.

The environment's own interpreter is run, and not `uv run` or `poetry run`, which may want the network.
"""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from fanlane.ecosystems.checks.extensions import rebuilding
from fanlane.ecosystems.checks.folder import Folder, Readiness, Suite, each_of, readiness
from fanlane.ecosystems.checks.interpreter import Interpreter, in_environment, interpreter_of
from fanlane.ecosystems.checks.make import make_target
from fanlane.ecosystems.environments import is_environment
from fanlane.ecosystems.places import setting
from fanlane.ecosystems.table import ECOSYSTEMS, NATIVE, PYTHON

_PYTEST_SECTIONS = {
    "pytest.ini": "",
    ".pytest.ini": "",
    "pytest.toml": "",
    "conftest.py": "",
    "tests/conftest.py": "",
    "pyproject.toml": "[tool.pytest",
    "setup.cfg": "[tool:pytest]",
    "tox.ini": "[pytest]",
}
PROJECT_MARKS = (*PYTHON.manifests, "requirements.txt", "Pipfile", "manage.py", "pytest.ini", "tox.ini", "noxfile.py")
_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$")
_NEEDS_PYTEST = re.compile(r"^(?:import pytest|from pytest\b|(?:async )?def test_|class Test\w*:)", re.MULTILINE)
_RUNNER_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py")
_TESTING = re.compile(r"(?:py|pypy)?[\d.]*(?:-.*)?|(?:unit|py)?[_-]?tests?(?:-.*)?|unit")
"""The names of the environments and sessions in which tox and nox run tests."""
_MOST_ROOTS = 5


def python_suite(folder: Folder) -> Suite | None:
    is_project = folder.has(*PROJECT_MARKS) or _configures_pytest(folder)
    below = tuple(os.path.dirname(path) + "/" for path in folder.ending(*(f"/{name}" for name in PROJECT_MARKS)))
    below = tuple(name for name in below if name not in ("tests/", "test/"))
    tests = [path for path in folder.ending(".py") if _TEST.search(path)]
    own = [path for path in tests if not path.startswith(below)]
    # Tests that are all in projects further down are theirs, unless this folder is set up to run them.
    if not (own or _configures_pytest(folder) or folder.has(*_RUNNER_SCRIPTS)):
        return None
    python = interpreter_of(folder)
    command, runs = _command(folder, python, own or tests)
    found = readiness(has_tools=runs, is_set_up=python.environment or not _has_dependencies(folder))
    others = [name for each in ECOSYSTEMS if each is not PYTHON for name in each.manifests if "akefile" not in name]
    if not is_project and (folder.has(*others) or folder.ending(*NATIVE.sources)):
        found = found if python.environment and python.environment.parent == folder.path else Readiness.GUESS
    listed = setting(folder.toml("pyproject.toml"), "tool", "pytest", "ini_options", "testpaths")
    reached = tuple(f"{str(each).partition('*')[0]}" for each in listed) if isinstance(listed, list) else ("",)

    def covers(name: str) -> bool:
        is_reached = any(f"{name}/".startswith(each) or each.startswith(f"{name}/") for each in reached)
        return (
            "pytest" in command and is_reached and interpreter_of(folder.below(name)).environment == python.environment
        )

    return Suite(command, found, covers)


def _command(folder: Folder, python: Interpreter, tests: Sequence[str]) -> tuple[str, bool]:
    """Also says whether it can run."""
    uses_pytest = any(map(_NEEDS_PYTEST.search, folder.texts(tests)))
    script = _own_runner(folder)
    prefers_pytest = _configures_pytest(folder) or uses_pytest
    if python.has("pytest") and (prefers_pytest or not script):
        return _in(folder, python, "-m pytest", tests), True
    is_django = script and "django" in (script + folder.text(script.split()[0])).lower()
    if script and not uses_pytest and (python.has("django") or not is_django):
        return _in(folder, python, script, tests), True
    if folder.installed is None and (through := _through_tox_or_nox(folder, python, tests)):
        return through, True
    if script and not uses_pytest:
        return _in(folder, python, script, tests), False
    recipe = make_target(folder, "test")
    if not uses_pytest and tests:
        if "unittest" in recipe:
            return f"{_activated(folder, python)}make test", True
        runs = [_in(folder, python, arguments, tests) for arguments in _discoveries(folder, tests)]
        return runs[0] if len(runs) == 1 else f"({each_of(runs)})", True
    if not python.environment and folder.has("uv.lock") and folder.program("uv"):
        return "uv run --frozen pytest", True
    if not python.environment and folder.program("pytest"):
        return f"{_on_path('.')}pytest", True
    if recipe and not re.search(r"py\.?test|\b[tn]ox\b", recipe):
        return f"{_activated(folder, python)}make test", True
    return _in(folder, python, "-m pytest", tests), False


def needs_pytest(folder: Folder) -> bool:
    tests = [path for path in folder.ending(".py") if _TEST.search(path)]
    return _configures_pytest(folder) or any(map(_NEEDS_PYTEST.search, folder.texts(tests)))


def _configures_pytest(folder: Folder) -> bool:
    return any(folder.has(name) and mark in folder.text(name) for name, mark in _PYTEST_SECTIONS.items())


def _has_dependencies(folder: Folder) -> bool:
    manifest = folder.toml("pyproject.toml")
    listed = setting(manifest, "project", "dependencies") or setting(manifest, "tool", "poetry", "dependencies")
    return bool(listed or folder.text("requirements.txt").strip() or "install_requires" in folder.text("setup.py"))


def _own_runner(folder: Folder) -> str | None:
    """Python's arguments, for a project whose tests need settings."""
    if script := next(filter(folder.has, _RUNNER_SCRIPTS), None):
        return script
    if "django" in folder.text("manage.py").lower():
        return "manage.py test --noinput"
    for name in ("tests/settings.py", "tests/test_settings.py", "test_settings.py"):
        if "INSTALLED_APPS" in folder.text(name):
            return f"-m django test --settings={name.removesuffix('.py').replace('/', '.')}"
    return None


def _in(folder: Folder, python: Interpreter, arguments: str, tests: Sequence[str]) -> str:
    declares = "".join(map(folder.text, PYTHON.manifests))
    starts_programs = re.search(r"\.scripts\]|console_scripts", declares) or any(
        "subprocess" in text and re.search(r"""["']python3?["' ]""", text) for text in folder.texts(tests)
    )
    variables = _activated(folder, python) if starts_programs else ""
    # Otherwise the tests would import a copy that was installed earlier, or nothing.
    if _has_src_layout(folder) and not python.imports_from(folder.path):
        variables += _on_path("src")
    return " && ".join([*rebuilding(folder, python), f"{variables}{python.command} {arguments}"])


def _has_src_layout(folder: Folder) -> bool:
    return not folder.has("src/__init__.py") and any(path.startswith("src/") for path in folder.ending(".py"))


def _on_path(name: str) -> str:
    return f'PYTHONPATH="{os.path.normpath(f"$PWD/{name}")}:$PYTHONPATH" '


def _activated(folder: Folder, python: Interpreter) -> str:
    if python.environment is None:
        return ""
    programs = folder.spelled(python.environment / "bin")
    return f"PATH={'' if programs.lstrip("'").startswith('/') else '$PWD/'}{programs}:$PATH "


def _discoveries(folder: Folder, tests: Sequence[str]) -> list[str]:
    """unittest looks only into packages, so each folder of tests that is not in one takes a run of its own."""
    packages = {os.path.dirname(path) for path in folder.ending("/__init__.py")}
    roots: dict[str, list[str]] = {}
    for path in tests:
        root, name = os.path.split(path)
        while root in packages:
            root = os.path.dirname(root)
        if not re.match(r"(?:examples?|docs?|scripts|tools|benchmarks?)/", path) or len(tests) == 1:
            roots.setdefault(root, []).append(name)
    runs = []
    for root, names in sorted(roots.items())[:_MOST_ROOTS]:
        ends, starts = (any(name.endswith("_test.py") == each for name in names) for each in (True, False))
        options = [*(["-s", root] if root else []), *(["-p", "*test*.py" if starts else "*_test.py"] if ends else [])]
        runs.append(shlex.join(["-m", "unittest", *(["discover", *options] if options else [])]))
    return runs or ["-m unittest"]


def _through_tox_or_nox(folder: Folder, python: Interpreter, tests: Sequence[str]) -> str | None:
    """Only with an environment that they have made, since a check cannot download one."""
    for tool in ("tox", "nox"):
        made = [each for each in (folder.path / f".{tool}").glob("[!.]*") if is_environment(each)]
        fitting = [each for each in made if _TESTING.fullmatch(each.name)]
        fitting = fitting or [each for each in made if in_environment(folder, each).has("pytest")]
        if not fitting:
            continue
        environment = max(fitting, key=_newest)
        program = f"{python.command} -m {tool}" if python.has(tool) else tool if folder.program(tool) else None
        if program and tool == "tox":
            return f"{program} -e {shlex.quote(environment.name)}"
        if program and (session := re.fullmatch(r"(\w+)(?:-(\d)-(\d+))?", environment.name)):
            # -R skips the session's installs, among them that of the project.
            name = session[1] + (f"-{session[2]}.{session[3]}" if session[2] else "")
            return f"{_on_path('src' if _has_src_layout(folder) else '.')}{program} -R -s {name}"
        if (inside := in_environment(folder, environment)).has("pytest"):
            return _in(folder, inside, "-m pytest", tests)
    return None


def _newest(environment: Path) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", environment.name)]
