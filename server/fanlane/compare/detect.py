"""Works out a project's test command from its files."""

import json
import re
from collections.abc import Callable, Collection

from fanlane.compare.roles import role

type Read = Callable[[str], bytes | None]

_PYTEST_SECTIONS = {
    "pytest.ini": b"",
    "pytest.toml": b"",
    "conftest.py": b"",
    "tests/conftest.py": b"",
    "pyproject.toml": b"[tool.pytest",
    "setup.cfg": b"[tool:pytest]",
    "tox.ini": b"[pytest]",
}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def detect_command(read: Read, paths: Collection[str] = ()) -> str | None:
    """`None` if there is no sign of tests.

    `read` gives a file of the project, ignored ones too, or `None`. `paths` are the snapshot's files. A runner that
    can name its tests is preferred to `make test`.
    """
    tests = [path for path in paths if role(path) == "test"]
    found = (_cargo(read, paths), _go(read, tests), _python(read, tests), _node(read), _make(read))
    return next(filter(None, found), None)


def _python(read: Read, tests: Collection[str]) -> str | None:
    configured = any((text := read(name)) is not None and mark in text for name, mark in _PYTEST_SECTIONS.items())
    modules = [path for path in tests if path.endswith(".py")]
    # A stray Python test does not make a Python project of one that has a test script.
    if not configured and (not modules or _node(read)):
        return None
    for folder in (".venv", "venv", "env"):
        if read(f"{folder}/pyvenv.cfg") is not None:
            return f"{folder}/bin/python -m pytest"
    return "python3 -m pytest"


def _node(read: Read) -> str | None:
    try:
        package = json.loads(read("package.json") or b"{}")
        script, declared = package["scripts"]["test"], str(package.get("packageManager", "")).partition("@")[0]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    if not isinstance(script, str) or not script.strip() or "no test specified" in script:
        return None
    locked = next((tool for name, tool in _LOCK_FILES.items() if read(name) is not None), "npm")
    tool = declared if declared in ("npm", "pnpm", "yarn") else locked
    # These two name their passing tests only when asked. Arguments reach the last command of a script.
    last = re.split(r"&&|\|\||[;|]", script)[-1]
    if "--reporter" in last or not (runner := re.search(r"(?:^|[\s/])(jest|vitest)(?:\s|$)", last)):
        return f"{tool} test"
    option = "--verbose" if runner[1] == "jest" else "--reporter=verbose"
    return f"{tool} test {'-- ' if tool == 'npm' else ''}{option}"


def _go(read: Read, tests: Collection[str]) -> str | None:
    has_tests = any(path.endswith("_test.go") for path in tests)
    return "go test -v ./..." if has_tests and read("go.mod") is not None else None


def _cargo(read: Read, paths: Collection[str]) -> str | None:
    manifest = read("Cargo.toml")
    if manifest is None:
        return None
    sources = (read(path) or b"" for path in paths if path.endswith(".rs"))
    if not any(re.search(rb"#\[(?:cfg\(test\)|(?:\w+::)?test)|//[/!] ```", source) for source in sources):
        return None
    return "cargo test --no-fail-fast" + (" --workspace" if b"[workspace]" in manifest else "")


def _make(read: Read) -> str | None:
    makefile = read("GNUmakefile") or read("makefile") or read("Makefile") or b""
    return "make test" if re.search(rb"^test[ \t]*:(?!=)", makefile, re.MULTILINE) else None
