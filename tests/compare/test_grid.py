"""Cells run only the tests in question, and as many of those as can load."""

import os

import pytest

from tests.compare.projects import Project

OLD = "from shop import half\n\ndef test_old():\n    assert half(3) == 1\n"


def half(body):
    return {"shop.py": f"def half(n):\n    return {body}\n"}


def cells(evidence, author):
    return {
        cell.target: (cell.passed, cell.failed, len(cell.unloaded)) for cell in evidence.grid if cell.author == author
    }


@pytest.fixture
def shop():
    return Project(half("n // 3") | {"test_shop.py": OLD})


def adding(body, number):
    return half(body) | {"test_shop.py": f"{OLD}\ndef test_{number}():\n    assert half({number * 2}) == {number}\n"}


async def test_only_the_base_and_the_lanes_run_the_whole_suite(shop, tmp_path):
    shop.base |= {"test_slow.py": f"def test_slow():\n    open({str(tmp_path / 'runs')!r}, 'a').write('.')\n"}
    sharper = half("n >> 1") | {"test_shop.py": OLD + "    assert half(8) == 4\n"}
    evidence, ranking = await shop.compare({"A": half("n // 4"), "B": adding("n // 2", 3), "C": sharper})
    assert (shop.whole_runs, (tmp_path / "runs").read_text()) == (4, "....")
    assert cells(evidence, "B") == {None: (0, 1, 0), "A": (0, 1, 0), "B": (1, 0, 0), "C": (1, 0, 0)}
    assert evidence.lanes["C"].new_tests == ("test_shop.py::test_old",)
    assert list(ranking)[-1] == "A"


async def test_a_failure_that_needs_the_other_tests_is_not_taken_for_flaky():
    tests = "import shop\ndef test_a():\n    shop.use()\ndef test_b():\n    assert not shop.LEFT\n"
    project = Project({"shop.py": "LEFT = []\ndef use():\n    pass\n", "test_shop.py": tests})
    check = await project.judge().check(project.work({"shop.py": "LEFT = []\ndef use():\n    LEFT.append(1)\n"}))
    assert (check.state, check.regressions, check.flaky) == ("failed", ("test_shop.py::test_b",), ())


async def test_a_test_that_needs_an_earlier_one_is_run_after_it():
    first = "SEEN = []\ndef test_a():\n    SEEN.append(1)\n"
    project = Project({"test_a.py": first + "def test_b():\n    assert SEEN\n"})
    edit = {
        "shop.py": "",
        "test_a.py": first + "def test_b():\n    assert SEEN\n    assert 1\ndef test_c():\n    SEEN[0]\n",
    }
    evidence, _ = await project.compare({"A": edit})
    assert (evidence.lanes["A"].original.state, cells(evidence, "A")[None]) == ("passed", (1, 0, 0))


@pytest.mark.parametrize(
    ("imports", "use"),
    [
        ("from shop import half, TWO", "TWO"),
        ("from shop import (\n    TWO as two,  # Mine.\n    half,\n)", "two"),
        ("from shop import half\nfrom mine import two\nFOUR = two * 2", "FOUR"),
        ("import shop\nfrom shop import half", "shop.TWO"),
    ],
)
async def test_a_test_that_cannot_load_leaves_the_others_of_its_file(shop, imports, use):
    tests = f"{imports}\nclass TestMine:\n    def test_mine(self):\n        assert {use}\n"
    tests += OLD.partition("\n")[2] + "def test_six():\n    assert half(6) == 3\n"
    author = {"shop.py": half("n // TWO")["shop.py"] + "TWO = 2\n", "mine.py": "two = 2\n", "test_shop.py": tests}
    evidence, ranking = await shop.compare({"A": half("n % 2"), "B": half("n // 2"), "C": author})
    assert cells(evidence, "C") == {None: (0, 1, 1), "A": (0, 1, 1), "B": (1, 0, 1), "C": (2, 0, 0)}
    assert "passes the new tests of C" in ranking["B"]
    assert list(ranking)[-1] == "A"


@pytest.fixture
def compilers(tools, tmp_path):
    return {"PATH": f"{tools}/rust/bin:{tools}/go/bin:{tools}/node/bin:{os.environ['PATH']}", "HOME": str(tmp_path)}


async def test_node(compilers):
    def module(body, more=""):
        return {"shop.mjs": f"export const half = (n) => {body};\n{more}"}

    tests = 'import test from "node:test";\nimport assert from "node:assert";\nimport {{ {} }} from "./shop.mjs";\n'
    old = 'test("old", () => assert.equal(half(0), 0));\n'
    new = 'test("mine", () => {\n  assert(TWO);\n});\ntest("six", () => {\n  assert.equal(half(6), 3);\n});\n'
    project = Project(module("n / 3") | {"shop.test.mjs": tests.format("half") + old}, compilers)
    author = module("n / TWO", "export const TWO = 2;\n") | {"shop.test.mjs": tests.format("half, TWO") + old + new}
    evidence, _ = await project.compare({"A": module("n / 2"), "B": author}, "node --test")
    assert cells(evidence, "B") == {None: (0, 1, 1), "A": (1, 0, 1), "B": (2, 0, 0)}


async def test_go(compilers):
    def package(body, more=""):
        return {"shop.go": f"package shop\n\nfunc Half(n int) int {{ return {body} }}\n{more}"}

    def a_test(name, condition):
        return f"\nfunc Test{name}(t *testing.T) {{\n\tif {condition} {{\n\t\tt.Fail()\n\t}}\n}}\n"

    old = a_test("Old", "Half(3) != 1")
    new = a_test("Mine", 'strconv.Itoa(two()) != "2"') + a_test("Six", "Half(6) != 3")
    files = {"go.mod": "module shop\n\ngo 1.24\n", "shop_test.go": 'package shop\n\nimport "testing"\n' + old}
    project = Project(package("n / 3") | files, compilers)
    author = package("n / two()", "func two() int { return 2 }\n")
    author["shop_test.go"] = 'package shop\n\nimport (\n\t"strconv"\n\t"testing"\n)\n' + old + new
    evidence, _ = await project.compare({"A": package("n / 2"), "B": author}, "go test -v -vet=off ./...")
    assert cells(evidence, "B") == {None: (0, 1, 1), "A": (1, 0, 1), "B": (2, 0, 0)}
    assert project.whole_runs == 3


CRATE = """\
/// ```
/// assert_eq!(shop::half(6), {six});
/// ```
pub fn half(n: u8) -> u8 {{
    {body}
}}
{code}
#[cfg(test)]
mod tests {{
    use super::*;

    #[test]
    fn six() {{
        assert_eq!(half(6), {six}, "}}}}");
    }}
{tests}}}
"""


def crate(body, six, code="", tests=""):
    return {"src/lib.rs": CRATE.format(body=body, six=six, code=code, tests=tests)}


@pytest.fixture
def rust(compilers):
    manifest = '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n'
    return Project(crate("n / 3", 2) | {"Cargo.toml": manifest}, compilers)


CARGO = "cargo test --no-fail-fast"


async def test_rusts_inline_tests_are_put_back(rust):
    evidence, ranking = await rust.compare({"A": crate("n / 2", 3), "B": {"notes": ""}}, CARGO, cross_tests=False)
    assert set(evidence.lanes["A"].original.regressions) == {"shop/src/lib.rs::tests::six", "src/lib.rs - half"}
    assert list(ranking) == ["B", "A"]


async def test_rusts_inline_tests_are_crossed(rust):
    mine = "\n    #[test]\n    fn mine() {\n        assert_eq!(TWO, 2);\n    }\n"
    lanes = {"A": {"notes": ""}, "B": crate("n / 2", 3), "C": crate("n / TWO", 3, "const TWO: u8 = 2;\n", mine)}
    evidence, ranking = await rust.compare(lanes, CARGO)
    assert cells(evidence, "C") == {None: (0, 2, 1), "A": (0, 2, 1), "B": (2, 0, 1), "C": (3, 0, 0)}
    assert (list(ranking), rust.pick, len(evidence.changed_behaviour)) == (["B", "C", "A"], "B", 2)
    assert rust.whole_runs == 4


async def test_of_lanes_with_one_fix_the_pick_is_the_one_that_tests_it(shop):
    _, ranking = await shop.compare({"A": half("n // 2"), "B": half("n // 2"), "C": adding("n // 2", 3)})
    assert (list(ranking), shop.pick) == (["C", "A", "B"], "C")
