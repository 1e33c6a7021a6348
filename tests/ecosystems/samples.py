"""One small project for each ecosystem, as its user would have set it up.

Each has a test `adds` that passes, a test `doubles` that fails, and one that is skipped. Its source holds `a + b` and
`n * 3`, so the same two edits break and fix them all.
"""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path

IGNORED = ".venv\n.tox\n.nox\nnode_modules\ndist\nbuild\ntarget\n.gradle\n*.so\n*.egg-info\n__pycache__\n"


@dataclass(frozen=True)
class Sample:
    files: dict[str, str]
    source: str
    adds: str
    doubles: str
    setup: str = ""
    counts: tuple[int, int, int] = (1, 1, 1)
    """Passed, failed and skipped."""
    new_test: dict[str, str] = field(default_factory=dict)
    """A file of tests that does not load. It is given where the runner can go on without it."""
    narrows: bool = True

    def lay_out(self, user, tools: Path):
        programs = ("node/bin", "runners/node_modules/.bin", "uv/bin", "rust/bin", "go/bin")
        user.env["PATH"] = ":".join([*(str(tools / each) for each in programs), user.env["PATH"]])
        user.env["PATH"] += f":{tools}/python-runners/bin"  # Last, so that python3 is the system's.
        user.commit({".gitignore": IGNORED} | self.files)
        user.sh(f"TOOLS={shlex.quote(str(tools))}\n{SHELL}\n{self.setup}")


# Nothing can be downloaded, so packages are copied from those that ./dev installed.
SHELL = """
RUNNERS=$TOOLS/python-runners
install() {
  to=$(echo "$1"/lib/*/site-packages); shift
  for name; do cp -r "$RUNNERS"/lib/*/site-packages/$name "$to"; done
}
install_pytest() { install "$1" pytest _pytest py.py 'pluggy*' iniconfig packaging pygments; }
new_venv() { "$RUNNERS/bin/python" -m venv --without-pip "$1"; }
link_node() {
  mkdir -p node_modules/.bin
  ln -s "$TOOLS/runners/node_modules/$1" node_modules/
  cp -P "$TOOLS/runners/node_modules/.bin/$1" node_modules/.bin/
}
"""

PYTHON = "def add(a, b):\n    return a + b\n\ndef double(n):\n    return n * 3\n"
PYTEST = """import pytest, shop
def test_adds(): assert shop.add(1, 2) == 3
@pytest.mark.parametrize("text", ["it's $HOME"])
def test_doubles(text): assert shop.double(2) == 4
@pytest.mark.skip
def test_later(): pass
"""
UNITTEST = """import unittest, shop
class Shop(unittest.TestCase):
    def test_adds(self): self.assertEqual(shop.add(1, 2), 3)
    def test_doubles(self):
        for n in (0, 2):
            with self.subTest(n=n): self.assertEqual(shop.double(n), n + n)
    @unittest.skip("later")
    def test_later(self): pass
"""
PYPROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'


def with_pytest(files, setup, folder="", source="shop.py"):
    files = {source: PYTHON, "tests/__init__.py": "", "tests/test_shop.py": PYTEST} | files
    module = f"{folder}tests/test_shop.py"
    return Sample(
        {folder + name: text for name, text in files.items()},
        folder + source,
        f"{module}::test_adds",
        f"{module}::test_doubles[it's $HOME]",
        setup,
        new_test={f"{folder}tests/test_new.py": "import missing\n"},
    )


def with_unittest(files, setup):
    return Sample(
        {"shop.py": PYTHON, "tests/__init__.py": "", "tests/test_shop.py": UNITTEST} | files,
        "shop.py",
        "tests.test_shop.Shop.test_adds",
        "tests.test_shop.Shop.test_doubles (n=2)",
        setup,
        new_test={"tests/test_new.py": "import missing\n"},
    )


MANAGE = """import os, sys
from django.core.management import execute_from_command_line
os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
execute_from_command_line(sys.argv)
"""
TOX = "[testenv]\nskip_install = true\ncommands = python -m pytest\n"
NOX = """import nox
@nox.session
def tests(session):
    session.run("python", "-m", "pytest")
"""
EXTENSION = """#include <Python.h>
static PyObject *add(PyObject *self, PyObject *given) {
  long a, b;
  return PyArg_ParseTuple(given, "ll", &a, &b) ? PyLong_FromLong(a + b) : NULL;
}
static PyObject *twice(PyObject *self, PyObject *given) {
  long n = PyLong_AsLong(given);
  return PyLong_FromLong(n * 3);
}
static PyMethodDef methods[] = {{"add", add, METH_VARARGS}, {"double", twice, METH_O}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""


def with_extension(optional, setup):
    extension = f"Extension('shop.fast', ['shop/fast.c']{', optional=True' * optional})"
    files = {
        "setup.py": f"from setuptools import Extension, setup\nsetup(packages=['shop'], ext_modules=[{extension}])\n",
        "shop/__init__.py": "from .fast import add, double\n",
        "shop/fast.c": EXTENSION,
    }
    build = '"$RUNNERS/bin/python" setup.py -q build_ext --inplace; new_venv .venv; install_pytest .venv; '
    return with_pytest(files, build + setup, source="shop/fast.c")


JAVASCRIPT = "exports.add = (a, b) => a + b;\nexports.double = (n) => n * 3;\n"
SPEC = """it("adds", () => assert.equal(shop.add(1, 2), 3));
describe("shop", () => {
  it("doubles (it's $HOME)", () => assert.equal(shop.double(2), 4));
  it.skip("later", () => {});
});
"""
DOUBLES = "shop > doubles (it's $HOME)"
REQUIRING = 'const assert = require("assert"), shop = require("../shop.js");\n'
NODE_TEST = 'const { describe, it } = require("node:test");\n'
IMPORTING = 'import assert from "assert";\nimport { describe, it } from "vitest";\n'
NAMESAKE = 'describe("shop", () => { it("doubles (it\'s $HOME)", () => {}); });\n'


def package(name, **more):
    return json.dumps({"name": name, "version": "1.0.0", **more})


GO = "package shop\n\nfunc Add(a, b int) int { return a + b }\nfunc Double(n int) int { return n * 3 }\n"
GO_TEST = """package shop
import "testing"
func TestAdds(t *testing.T) { if Add(1, 2) != 3 { t.Error("wrong") } }
func TestDoubles(t *testing.T) {
	t.Run("two", func(t *testing.T) { if Double(2) != 4 { t.Error("wrong") } })
	t.Run("later", func(t *testing.T) { t.Skip() })
}
"""
RUST = """/// ```
/// assert!(true);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a + b }
pub fn double(n: i32) -> i32 { n * 3 }
#[test] fn doubles() { assert_eq!(double(2), 4); }
#[test] #[ignore] fn later() {}
"""
C = {
    "shop.c": "int add(int a, int b) { return a + b; }\nint twice(int n) { return n * 3; }\n",
    "tests/run.c": """int add(int, int), twice(int);
int main(int count, char **words) { return *words[1] == 'a' ? add(1, 2) != 3 : *words[1] == 'd' ? twice(2) != 4 : 77; }
""",
}
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(shop C)
option(WITH_DOUBLES "" OFF)
enable_testing()
add_executable(run tests/run.c shop.c)
add_test(adds run adds)
add_test(later run later)
set_tests_properties(later PROPERTIES SKIP_RETURN_CODE 77)
if(WITH_DOUBLES)
  add_test(NAME "doubles (c++)" COMMAND run doubles)
endif()
"""
MESON = """project('shop', 'c')
run = executable('run', 'tests/run.c', 'shop.c')
foreach name : ['adds', 'doubles', 'later']
  test(name, run, args: name)
endforeach
"""
JAVA = {
    "src/main/java/shop/Shop.java": """package shop;
class Shop { static int add(int a, int b) { return a + b; } static int twice(int n) { return n * 3; } }
""",
    "src/test/java/shop/ShopTest.java": """package shop;
import org.junit.*;
public class ShopTest {
  @Test public void adds() { Assert.assertEquals(3, Shop.add(1, 2)); }
  @Test public void doubles() { Assert.assertEquals(4, Shop.twice(2)); }
  @Test @Ignore public void later() {}
}
""",
}
POM = """<project>
  <modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
</project>
"""
GRADLE = """apply plugin: 'java'
repositories { maven { url 'file:///usr/share/maven-repo' } }
dependencies { testImplementation 'junit:junit:4.x' }
"""


BRIEFLY = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
"""A JVM that soon ends gains nothing from its best compiler."""


def with_java(files, setup=""):
    return Sample(
        JAVA | files, "src/main/java/shop/Shop.java", "shop.ShopTest > adds", "shop.ShopTest > doubles", setup
    )


SAMPLES = {
    "uv": with_pytest(
        {"pyproject.toml": PYPROJECT},
        'uv sync -q --offline --python "$RUNNERS/bin/python"; install_pytest .venv',
        source="src/shop.py",
    ),
    "poetry": with_pytest(
        {"pyproject.toml": PYPROJECT + "[tool.poetry]\npackage-mode = false\n"},
        'poetry install -q; install_pytest "$(poetry env info --path)"',
    ),
    "unittest": with_unittest({"Makefile": "test:\n\tpython3 -m unittest\n"}, "new_venv .venv"),
    "django": with_unittest(
        {"manage.py": MANAGE, "settings.py": ""}, "new_venv .venv; install .venv django asgiref sqlparse"
    ),
    "tox": with_pytest(
        {"tox.ini": TOX},
        "tox -q -e py --notest; install_pytest .tox/py",
    ),
    "nox": with_pytest(
        {"noxfile.py": NOX},
        "nox --install-only; install_pytest .nox/tests",
    ),
    "extension": with_extension(False, ""),
    "setuptools": with_extension(True, "install .venv 'setuptools*' _distutils_hack distutils-precedence.pth"),
    "subfolder": with_pytest({"pyproject.toml": PYPROJECT}, "new_venv api/.venv; install_pytest api/.venv", "api/"),
    "mocha": Sample(
        {
            "package.json": package("shop", scripts={"test": "mocha --bail"}),
            "shop.js": JAVASCRIPT,
            "test/shop.js": REQUIRING + SPEC,
        },
        "shop.js",
        "test/shop.js > adds",
        f"test/shop.js > {DOUBLES}",
        "link_node mocha",
        new_test={"test/new.js": 'require("missing");\n'},
    ),
    "jest": Sample(
        {
            "package.json": package("shop", scripts={"test": "jest && true"}),
            "shop.js": JAVASCRIPT,
            "test/shop.test.js": REQUIRING + SPEC,
        },
        "shop.js",
        "test/shop.test.js > adds",
        f"test/shop.test.js > {DOUBLES}",
        "link_node jest",
        new_test={"test/new.test.js": 'require("missing");\n'},
    ),
    "npm-workspace": Sample(
        {
            "package.json": package("all", workspaces=["packages/*"]),
            "packages/app/package.json": package("app", scripts={"test": "node --test"}),
            "packages/app/test/shop.js": NODE_TEST + NAMESAKE,
            "packages/core/package.json": package("core", scripts={"test": "node --test"}),
            "packages/core/shop.js": JAVASCRIPT,
            "packages/core/test/shop.js": NODE_TEST + REQUIRING + SPEC,
        },
        "packages/core/shop.js",
        "core > adds",
        f"core > {DOUBLES}",
        counts=(2, 1, 1),
    ),
    "pnpm-workspace": Sample(
        {
            "package.json": package("all"),
            "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
            "packages/app/package.json": package(
                "app", scripts={"test": "vitest run"}, dependencies={"core": "workspace:*"}
            ),
            "packages/app/shop.test.mjs": f'{IMPORTING}import shop from "core";\n{SPEC}',
            "packages/core/package.json": package(
                "core", main="dist/shop.js", scripts={"test": "vitest run", "build": "mkdir -p dist && cp shop.js dist"}
            ),
            "packages/core/shop.js": JAVASCRIPT,
            "packages/core/shop.test.mjs": IMPORTING + NAMESAKE,
        },
        "packages/core/shop.js",
        "packages/app/shop.test.mjs > adds",
        f"packages/app/shop.test.mjs > {DOUBLES}",
        "pnpm install --offline; pnpm -r build; link_node vitest",
        counts=(2, 1, 1),
        new_test={"packages/core/new.test.mjs": 'import "missing";\n'},
    ),
    "go": Sample(
        {"go.mod": "module example.test/shop\n\ngo 1.21\n", "shop.go": GO, "shop_test.go": GO_TEST},
        "shop.go",
        "example.test/shop.TestAdds",
        "example.test/shop.TestDoubles/two",
        new_test={"new/new_test.go": "package new\nvar a = missing\n"},
    ),
    "rust": Sample(
        {
            "Cargo.toml": '[workspace]\nmembers = ["shop"]\nresolver = "2"\n',
            "shop/Cargo.toml": '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n',
            "shop/src/lib.rs": RUST,
            "shop/tests/all-sums.rs": "#[test] fn adds() { assert_eq!(shop::add(1, 2), 3); }\n",
        },
        "shop/src/lib.rs",
        "tests/all-sums.rs::adds",
        "shop/src/lib.rs::doubles",
        "cargo generate-lockfile --offline",
        counts=(2, 1, 1),
        new_test={"shop/tests/new.rs": "use shop::missing;\n"},
    ),
    "cmake": Sample(
        C | {"CMakeLists.txt": CMAKE, "Makefile": "test:\n\ttrue\n"},
        "shop.c",
        "adds",
        "doubles (c++)",
        "cmake -B build -DWITH_DOUBLES=ON; cmake --build build",
    ),
    "meson": Sample(C | {"meson.build": MESON}, "shop.c", "adds", "doubles", narrows=False),
    "maven": with_java(
        {"pom.xml": POM, ".mvn/maven.config": "-Dmaven.repo.local=/usr/share/maven-repo\n", ".mvn/jvm.config": BRIEFLY}
    ),
    "gradle": with_java({"build.gradle": GRADLE, "gradle.properties": "org.gradle.daemon=false\n"}),
}
