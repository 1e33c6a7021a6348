import json

import pytest

from fanlane.compare.detect import detect_command
from tests.compare.projects import Project


def package(script, **more):
    return {"package.json": json.dumps({"scripts": {"test": script}, **more})}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tests/test_a.py": ""}, "python3 -m pytest"),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, "python3 -m pytest"),
        ({"test_a.py": "", ".venv/pyvenv.cfg": ""}, ".venv/bin/python -m pytest"),
        ({"test_a.py": "", "Makefile": "test:\n"}, "python3 -m pytest"),
        (package("node --test"), "npm test"),
        (package("node --test") | {"tools/test_a.py": ""}, "npm test"),
        (package("tsc && jest --ci"), "npm test -- --verbose"),
        (package("jest && eslint ."), "npm test"),
        (package("vitest") | {"pnpm-lock.yaml": ""}, "pnpm test --reporter=verbose"),
        (package("vitest --reporter=dot") | {"yarn.lock": ""}, "yarn test"),
        (package("jest", packageManager="yarn@4.1.0"), "yarn test --verbose"),
        (package("mocha", packageManager="rm -rf x@1"), "npm test"),
        ({"go.mod": "", "a/a_test.go": ""}, "go test -v ./..."),
        ({"Cargo.toml": "", "src/lib.rs": "#[cfg(test)]"}, "cargo test --no-fail-fast"),
        ({"Cargo.toml": "[workspace]", "a/tests/a.rs": "#[test]"}, "cargo test --no-fail-fast --workspace"),
        ({"Makefile": "all:\n\ntest: all\n\t./run\n"}, "make test"),
    ],
)
def test_command(files, command):
    assert detect_command(Project(files).read, files) == command


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"pyproject.toml": "[project]", "a.py": "", ".venv/pyvenv.cfg": ""},
        package('echo "Error: no test specified" && exit 1'),
        package(["jest"]),
        {"package.json": "[]"},
        {"package.json": "{"},
        {"go.mod": "", "a.go": ""},
        {"Cargo.toml": "", "src/main.rs": "fn main() {}"},
        {"Makefile": "test := 1\nlatest:\n"},
    ],
)
def test_no_sign_of_tests(files):
    assert detect_command(Project(files).read, files) is None
