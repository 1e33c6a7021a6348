"""What is detected for each shape of project. test_projects.py runs such commands."""

import json

import pytest

from fanlane.ecosystems.checks.command import detect_command
from fanlane.ecosystems.checks.folder import Folder

PROGRAMS = ("python3", "node", "npm", "npx", "pnpm", "yarn", "go", "cargo", "cmake", "meson", "make", "mvn", "gradle")
CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
FUNCTION = "def test_a(): pass\n"
CMAKE = {"CMakeLists.txt": 'project(a C)\noption(FAST "Is it (fast)?" OFF)\nenable_testing()\n', "a.c": ""}
JAVA = {"src/test/java/ATest.java": ""}
RUST = {"Cargo.toml": "", "src/lib.rs": "#[cfg(test)]"}
GO = {"go.mod": "module a\n", "a_test.go": ""}


@pytest.fixture
def detect(tmp_path):
    """A name that starts with ! is an ignored file, and one that starts with ~ is in the home folder."""

    def detect(files, programs=PROGRAMS):
        root = tmp_path / "shop"
        for name, text in (files | {f"~bin/{program}": "" for program in programs}).items():
            path = tmp_path / name[1:] if name.startswith("~") else root / name.removeprefix("!")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace("ROOT", str(root)))
            path.chmod(0o755)
        tracked = {name: text.encode() for name, text in files.items() if name[0] not in "!~"}
        environ = {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}
        return detect_command(Folder(root, "", list(tracked), tracked.get, environ))

    return detect


def venv(*packages, at=".venv"):
    return {f"!{at}/pyvenv.cfg": ""} | {f"!{at}/lib/python3.12/site-packages/{name}/a.py": "" for name in packages}


def package(script=None, at="", **more):
    scripts = {"test": script} if script else {}
    return {f"{at}package.json": json.dumps({"scripts": scripts | more.pop("scripts", {}), **more})}


def both(first, second):
    return f"status=0; ({first}) || status=$?; ({second}) || status=$?; exit $status"


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"test_a.py": CASE} | venv("pytest"), ".venv/bin/python -m pytest"),
        ({"test_a.py": CASE} | venv(), ".venv/bin/python -m unittest"),
        ({"tests/test_a.py": CASE}, "python3 -m unittest discover -s tests"),
        ({"tests/__init__.py": "", "tests/a_test.py": CASE}, "python3 -m unittest discover -p '*_test.py'"),
        ({"test_a.py": CASE, "Makefile": "test:\n\tA=1 python3 -m unittest\n"}, "make test"),
        (
            {"tests/a/test_a.py": CASE, "tests/b/test_b.py": CASE},
            f"({both('python3 -m unittest discover -s tests/a', 'python3 -m unittest discover -s tests/b')})",
        ),
        # unittest would pass, without these tests.
        ({"test_a.py": CASE, "test_b.py": FUNCTION} | venv(), ".venv/bin/python -m pytest"),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, "python3 -m pytest"),
        (
            {"manage.py": "django", "a/tests.py": CASE} | venv("django", "pytest"),
            ".venv/bin/python manage.py test --noinput",
        ),
        ({"manage.py": "django", "pytest.ini": ""} | venv("django", "pytest"), ".venv/bin/python -m pytest"),
        ({"runtests.py": "django", "tests/test_a.py": CASE} | venv("django"), ".venv/bin/python runtests.py"),
        ({"test_a.py": FUNCTION} | venv("pytest", at=".tox/py312"), ".tox/py312/bin/python -m pytest"),
        (
            {"src/a.py": "", "test_a.py": FUNCTION} | venv("pytest"),
            'PYTHONPATH="$PWD/src:$PYTHONPATH" .venv/bin/python -m pytest',
        ),
        (
            {"src/a.py": "", "test_a.py": FUNCTION, "!.venv/lib/python3.12/site-packages/a.pth": "ROOT/src"}
            | venv("pytest"),
            ".venv/bin/python -m pytest",
        ),
        (
            {"pyproject.toml": "[project.scripts]", "test_a.py": FUNCTION} | venv("pytest"),
            "PATH=$PWD/.venv/bin:$PATH .venv/bin/python -m pytest",
        ),
    ],
)
def test_python(detect, files, command):
    assert detect(files) == command


WORKSPACE = (
    package("vitest", "packages/app/", name="app", dependencies={"ui": "*"})
    | package(at="packages/ui/", name="ui", main="dist/a.js", dependencies={"core": "*"}, scripts={"build": "tsc"})
    | package(at="packages/core/", name="core", exports={".": "./dist/a.js"}, scripts={"build": "tsc"})
    | package(at="packages/site/", name="site", main="dist/a.js", scripts={"build": "slow"})
    | {"!node_modules/a": ""}
)
PNPM = {"pnpm-workspace.yaml": "packages:\n  - 'packages/*' # all\nother:\n  - a\n"}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (package("node --test"), "npm test"),
        (package("node --test") | {"tools/test_a.py": CASE}, "npm test"),
        (package("vitest") | {"pnpm-lock.yaml": ""}, "pnpm test"),
        (package("jest", packageManager="yarn@4.1.0"), "yarn test"),
        (package("jest") | {"bun.lock": ""}, "npm test"),
        (package("mocha", packageManager="rm -rf x@1"), "npm test"),
        (package("NODE_OPTIONS=--experimental-vm-modules jest"), "npm run test -- --verbose"),
        (package() | {"a.test.js": "require('node:test')"}, "node --test"),
        (
            package("mocha", scripts={"build": "tsc"}) | {"test/a.js": "require('../dist/a')"},
            "npm run build && npm test",
        ),
        (package("mocha", scripts={"build": "tsc"}) | {"test/a.js": "require('../src/a')"}, "npm test"),
        (WORKSPACE | PNPM | package(), "pnpm --filter=core --filter=ui run build && pnpm -r --no-bail test"),
        (WORKSPACE | PNPM | package("pnpm -r test", scripts={"pretest": "pnpm build"}), "pnpm test"),
        (
            WORKSPACE | package(workspaces=["packages/*"]),
            "npm --workspace=core --workspace=ui run build && npm test --workspaces --if-present",
        ),
    ],
)
def test_javascript(detect, files, command):
    assert detect(files) == command


def cmake(build, options=""):
    return f'cmake -B {build}{options} && cmake --build {build} -j "$(nproc)" && ctest --test-dir {build}'


CACHE = """CMAKE_HOME_DIRECTORY:INTERNAL=ROOT
CMAKE_BUILD_TYPE:STRING=Debug
CMAKE_C_COMPILER:FILEPATH=/usr/bin/cc
CMAKE_GENERATOR:INTERNAL=Ninja
FAST:BOOL=ON
API_TOKEN:UNINITIALIZED=abc
"""
WRAPPER = {
    "gradlew": "",
    "gradle/wrapper/gradle-wrapper.properties": "distributionUrl=https\\://a.test/gradle-8.5-bin.zip",
}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (GO, "go test -v ./..."),
        (RUST, "cargo test --no-fail-fast"),
        (
            {"Cargo.toml": "[workspace]", "a/Cargo.toml": "", "a/tests/a.rs": "#[test]"},
            "cargo test --no-fail-fast --workspace",
        ),
        ({"Makefile": "all:\n\ntest: all\n\t./run\n"}, "make test"),
        (CMAKE | {"Makefile": "test:\n"}, cmake("build")),
        (
            CMAKE | {"!out/debug/CMakeCache.txt": CACHE},
            cmake("out/debug", " -G Ninja -DCMAKE_BUILD_TYPE=Debug -DFAST=ON"),
        ),
        (
            {"CMakeLists.txt": 'project(a)\noption(A_BUILD_TESTS "" OFF)\ninclude(CTest)'},
            cmake("build", " -DA_BUILD_TESTS=ON"),
        ),
        (
            {
                "meson.build": "project('a')\ntest('a', a)",
                "!builddir/meson-private/cmd_line.txt": "[options]\nfast = true\n",
            },
            "meson setup builddir -Dfast=true && meson test -C builddir --print-errorlogs",
        ),
        (JAVA | {"pom.xml": "", "mvnw": ""}, "mvn --batch-mode --offline -Dmaven.test.failure.ignore test"),
        (JAVA | WRAPPER | {"build.gradle": ""}, "gradle --offline --console=plain test"),
        (
            JAVA | WRAPPER | {"build.gradle": "", "~.gradle/wrapper/dists/gradle-8.5-bin/a": ""},
            "./gradlew --offline --console=plain test",
        ),
    ],
)
def test_compiled_languages(detect, files, command):
    assert detect(files) == command


def inside(folder, files):
    return {("!" * name.startswith("!")) + f"{folder}/{name.removeprefix('!')}": text for name, text in files.items()}


API = inside("api", {"pyproject.toml": "", "test_a.py": FUNCTION} | venv("pytest"))
NOT_INSTALLED = package("jest", devDependencies={"jest": "*"})


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (API, "cd api && .venv/bin/python -m pytest"),
        (inside("my app", RUST), "cd 'my app' && cargo test --no-fail-fast"),
        (API | inside("web", package("jest")), both("cd api && .venv/bin/python -m pytest", "cd web && npm test")),
        (API | inside("web", NOT_INSTALLED), "cd api && .venv/bin/python -m pytest"),
        (NOT_INSTALLED, "npm test"),
        (GO | inside("client", GO), both("go test -v ./...", "cd client && go test -v ./...")),
        (GO | inside("tools", GO | {"go.mod": "module b\nrequire a.test/c v1.0.0\n"}), "go test -v ./..."),
        (GO | inside("examples/a", RUST) | inside("zlib", CMAKE), "go test -v ./..."),
        (GO | {"Makefile": "test:\n\tgo test ./...\n"}, "go test -v ./..."),
    ],
)
def test_suites_in_subfolders(detect, files, command):
    assert detect(files) == command


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"pyproject.toml": "[project]", "a.py": ""} | venv("pytest"),
        package('echo "Error: no test specified" && exit 1'),
        package(["jest"]),
        {"package.json": "[]"},
        {"package.json": "{"},
        {"go.mod": "", "a.go": ""},
        {"Cargo.toml": "", "src/main.rs": "fn main() {}"},
        {"CMakeLists.txt": "project(a)"},
        {"Makefile": "test := 1\nlatest:\n"},
    ],
)
def test_no_sign_of_tests(detect, files):
    assert detect(files) is None
