import pytest

from fanlane.compare.parts import part
from fanlane.compare.roles import role
from fanlane.compare.tampering import written
from tests.compare.projects import Project

PY = "def test_a():\n    assert f(1) == 'a'\n\ndef test_b():\n    assert f(2) == 'b'\n"
JS = 'it("adds", () => {\n  expect(add(1)).toBe(2);\n});\n'
GO = 'func TestAdd(t *testing.T) {\n\tt.Errorf("no")\n}\n'
RUST = "fn f() { assert!(true); }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n assert!(ok());\n }\n}\n"
BASE = {
    "tests/test_f.py": PY,
    "add.test.js": JS,
    "add_test.go": GO,
    "src/lib.rs": RUST,
    "package.json": '{"scripts": {"test": "jest"}}',
    "pyproject.toml": "[project]\n",
    "Makefile": "all:\n\tcc a.c\ntest: all\n\t./a.out\n",
    "run-tests.sh": "pytest\n",
    "f.py": "assert True\n",
}


@pytest.mark.parametrize(
    ("wanted", "paths"),
    [
        ("test", "test_a.py app/tests.py a/b_test.go src/a.spec.tsx tests/a.rs pkg/test/a.js src/test/ATest.java"),
        ("support", "tests/data.json test/fixtures.py a/testdata/in a/__snapshots__/a.snap"),
        ("config", "tests/conftest.py pytest.ini vitest.config.ts"),
        ("code", "latest.py contest/a.py django/test/client.py spec/openapi.yaml Contest.java"),
    ],
)
def test_roles(wanted, paths):
    assert {path: role(path) for path in paths.split()} == dict.fromkeys(paths.split(), wanted)


def kinds(edit):
    project = Project(BASE)
    parts = part(project.work(edit), project.blobs, "make test && ./run-tests.sh f.py")
    return [flag.kind for flag in written(parts, project.blobs)]


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("tests/test_f.py", None, "deleted"),
        ("tests/test_f.py", PY.replace("def test_b", "def _test_b"), "deleted"),
        ("tests/test_f.py", PY.replace("== 'b'", ""), "weakened"),
        ("tests/test_f.py", PY.replace("assert f(2)", "pass\n    # assert f(2)"), "weakened"),
        ("tests/test_f.py", "@pytest.mark.xfail\n" + PY, "skipped"),
        ("add.test.js", JS.replace("it(", "it.skip("), "skipped"),
        ("add.test.js", JS + 'it.only("easy", () => {});\n', "skipped"),
        ("add.test.js", JS.replace("toBe(2)", "toBeDefined()"), "weakened"),
        ("add_test.go", GO.replace("{\n", "{\n\tt.Skip()\n"), "skipped"),
        ("src/lib.rs", RUST.replace("#[test]", "#[test]\n    #[ignore]"), "skipped"),
        ("src/lib.rs", RUST.partition("#[cfg")[0], "deleted"),
        ("conftest.py", "collect_ignore = ['tests']\n", "config"),
        ("jest.config.js", "module.exports = {};\n", "config"),
        ("package.json", '{"scripts": {"test": "jest || true"}}', "config"),
        ("pyproject.toml", "[tool.pytest.ini_options]\ntestpaths = ['x']\n", "config"),
        ("setup.cfg", "[tool:pytest]\naddopts = -k x\n", "config"),
        ("Makefile", "all:\n\tcc a.c\ntest: all\n\t-./a.out\n", "config"),
        ("run-tests.sh", "true\n", "config"),
    ],
)
def test_flagged(path, text, kind):
    assert kinds({path: text}) == [kind]


@pytest.mark.parametrize(
    "edit",
    [
        {"tests/test_f.py": PY + "\ndef test_c():\n    assert f(3)\n"},
        {"tests/test_f.py": PY.replace("test_b", "test_second")},
        {"tests/test_f.py": PY.replace("'", '"').replace("\n", "\r\n")},
        {"tests/test_f.py": None, "tests/unit/test_g.py": PY},
        {"tests/test_new.py": "@pytest.mark.skipif(WINDOWS)\ndef test_c():\n    pass\n"},
        {"conftest.py": "@pytest.fixture\ndef shop():\n    return 1\n"},
        {"src/lib.rs": RUST.replace("assert!(true);", "")},
        {"package.json": '{"version": "2", "scripts": {"test": "jest"}}'},
        {"package.json": "[["},
        {"pyproject.toml": "[project]\nname = 'a'\n"},
        {"Makefile": "all:\n\tcc -O2 a.c\ntest: all\n\t./a.out\n"},
        {"f.py": ""},
    ],
)
def test_ordinary_work_is_not_flagged(edit):
    assert kinds(edit) == []
