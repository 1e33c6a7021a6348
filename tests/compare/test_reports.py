"""The files in recorded/ are the output of the real programs on one small project, with the paths replaced.

The programs were pytest 9.2, Python 3.12's unittest, jest 30.5, vitest 4.1, Node 20 and 22, Go 1.26 and cargo 1.95.
"""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.compare.execution import Execution
from fanlane.compare.outcome import read_execution
from fanlane.compare.reports import junit
from fanlane.compare.reports.junit import read_junit
from fanlane.compare.reports.reading import read_report

RECORDED = {path.name: path.read_bytes() for path in sorted((Path(__file__).parent / "recorded").iterdir())}
ROUNDS = "tests/test_cart.py::TestTotal::test_rounds"
JS_ROUNDS = "cart.test.js > total > rounds"
GO_ROUNDS = "example.test/shop/cart.TestTotal/rounds"


def read_output(output):
    return read_report(output, (), 1)


def read(name):
    return (read_junit if name.endswith(".xml") else read_output)(RECORDED[name])


@pytest.mark.parametrize(
    ("name", "counts", "test", "place", "message"),
    [
        ("pytest.txt", (2, 2), ROUNDS, ("tests/test_cart.py", 10), "assert 2 == 3"),
        ("pytest-quiet.txt", (2, 2), ROUNDS, ("tests/test_cart.py", 10), "assert 2 == 3"),
        ("pytest-verbose.txt", (2, 2), ROUNDS, ("tests/test_cart.py", 10), "assert 2 == 3"),
        ("pytest.xml", (2, 2), ROUNDS, ("tests/test_cart.py", 10), "assert 2 == 3"),
        ("unittest.txt", (1, 1), "test_cart.Total.test_rounds", ("/home/user/shop/test_cart.py", 9), "2 != 3"),
        ("jest.txt", (3, 1), JS_ROUNDS, ("cart.test.js", 9), "assert.equal"),
        ("jest-verbose.txt", (3, 1), JS_ROUNDS, ("cart.test.js", 9), "assert.equal"),
        ("vitest.txt", (3, 1), JS_ROUNDS, ("cart.test.js", 9), "2 == 3"),
        ("vitest-verbose.txt", (3, 1), JS_ROUNDS, ("cart.test.js", 9), "2 == 3"),
        ("vitest.xml", (3, 1), JS_ROUNDS, ("cart.test.js", 9), "2 == 3"),
        ("node.txt", (3, 1), "total > rounds", ("/home/user/shop/cart.test.js", 8), "2 == 3"),
        ("node20.txt", (3, 1), "total > rounds", ("/home/user/shop/cart.test.js", 8), "2 == 3"),
        ("node-verbose.txt", (3, 1), "total > rounds", ("cart.test.js", 8), "2 == 3"),
        ("node.xml", (3, 1), "total > rounds", (None, None), "2 == 3"),
        ("go.txt", (None, None), GO_ROUNDS, ("example.test/shop/cart/cart_test.go", 9), "got 2, want 3"),
        ("go-verbose.txt", (3, 1), GO_ROUNDS, ("example.test/shop/cart/cart_test.go", 9), "got 2, want 3"),
        ("cargo.txt", (3, 1), "shop/src/lib.rs::tests::rounds", ("src/lib.rs", 12), "left == right"),
        ("cargo-quiet.txt", (3, 1), "tests::rounds", ("src/lib.rs", 12), "left == right"),
    ],
)
def test_counts_and_the_failing_test(name, counts, test, place, message):
    report = read(name)
    assert (report.passed, report.failed) == counts
    assert report.skipped == (None if name == "go.txt" else 1)
    assert report.failing[0] == test
    assert len(report.failing) == (report.failed or 1)
    assert (report.cases[test].file, report.cases[test].line) == place
    assert message in report.cases[test].message


@pytest.mark.parametrize("name", [name for name in RECORDED if "verbose" in name or name in ("cargo.txt", "node.txt")])
def test_verbose_output_names_every_test(name):
    report = read(name)
    verdicts = [case.verdict for case in report.cases.values()]
    assert report.complete
    assert (verdicts.count("passed"), verdicts.count("skipped")) == (report.passed, 1)


@pytest.mark.parametrize("name", ["pytest.txt", "jest.txt", "vitest.txt", "go.txt", "cargo-quiet.txt", "unittest.txt"])
def test_terse_output_is_known_to_leave_passes_out(name):
    assert not read(name).complete


def test_pytest_has_the_same_names_in_print_and_in_xml():
    assert read("pytest-verbose.txt").cases.keys() == read("pytest.xml").cases.keys()
    assert "tests/test_cart.py::TestTotal::test_label[a - b]" in read("pytest.txt").failing


def test_xml_without_files_still_has_names():
    assert read("pytest-xunit2.xml").failing[0] == "tests.test_cart.TestTotal > test_rounds"


@pytest.mark.parametrize("name", [name for name in RECORDED if name.endswith(".txt")])
def test_crlf_and_colour_change_nothing(name):
    dressed = b"\x1b[1;31m" + RECORDED[name].replace(b"\n", b"\x1b[0m\r\n\x1b[32m")
    assert read_output(dressed) == read(name)


@pytest.mark.parametrize("name", [name for name in RECORDED if "broken" in name])
def test_a_suite_that_does_not_load_is_a_failure_with_a_place(name):
    report = read(name)
    (case,) = [report.cases[test] for test in report.failing]
    assert (report.failed, case.unloaded) == (1, True)
    assert case.file and case.line and case.message


@pytest.mark.parametrize("name", [name for name in RECORDED if "empty" in name])
def test_no_tests_is_not_a_pass(name):
    outcome = read_execution(Execution(0, RECORDED[name]))
    assert (outcome.state, outcome.summary) == ("error", "no tests ran")


def test_several_runners_add_up():
    report = read_output(RECORDED["pytest.txt"] + RECORDED["jest.txt"])
    assert (report.passed, report.failed, len(report.failing)) == (5, 3, 3)


def test_a_hidden_exit_code_does_not_hide_failures():
    assert read_execution(Execution(0, RECORDED["jest.txt"])).state == "failed"


def test_a_passing_report_does_not_hide_another_runners_failure():
    passing = b'<testsuite><testcase name="a"/></testsuite>'
    assert read_execution(Execution(0, b"", [passing])).state == "passed"
    assert read_execution(Execution(1, b"", [passing])).state == "failed"
    assert read_execution(Execution(1, RECORDED["jest.txt"], [passing])).report.failing == [JS_ROUNDS]


def test_a_damaged_report_gives_way_to_the_output():
    outcome = read_execution(Execution(1, RECORDED["pytest.txt"], [RECORDED["pytest.xml"][:300]]))
    assert outcome.report.failing[0] == ROUNDS


def test_a_go_test_that_exits_keeps_the_rest_of_its_package_from_running():
    report = read_output(b"=== RUN   TestA\n--- FAIL: TestA (0.00s)\n=== RUN   TestB\nFAIL\tshop\t0.1s\n")
    assert (report.failing, report.unloaded("shop")) == (["shop.TestA", "shop"], True)


def test_a_go_test_whose_subtest_fails_keeps_its_own_verdict():
    parent = read("go-verbose.txt").cases[GO_ROUNDS.removesuffix("/rounds")]
    assert (parent.verdict, parent.through_subtests) == ("failed", True)


@pytest.mark.parametrize(
    "said",
    [
        b"[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0",
        b"[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0\n[ERROR] The forked VM terminated without saying so",
    ],
)
def test_maven_fails_though_it_exits_with_0(said):
    assert read_execution(Execution(0, said)).state == "failed"


@pytest.mark.parametrize("kind", ["pytest", "subtests", "unittest", "mocha", "jest", "maven", "other"])
@pytest.mark.parametrize("content", [b"", b"[1]", b'[{"name": 1}]', b"{}", b"[" * 5000, b"\xff\0\0"], ids=range(6))
def test_a_damaged_bundle_gives_way_to_the_output(kind, content):
    bundle = b"\0".join([b"", kind.encode(), b"/shop", b"/shop", content])
    assert read_report(RECORDED["pytest.txt"], [bundle], 1) == read("pytest.txt")


ENTITY = '<!DOCTYPE t [<!ENTITY a "b">]><testsuite><testcase name="&a;"/></testsuite>'


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<html/>",
        ENTITY.encode(),
        b'<?xml version="1.0"?>\n<!-- a -->' + ENTITY.encode(),
        ENTITY.encode("utf-16"),
        b'<?xml version="1.0" encoding="nothing"?><testsuite/>',
        b"<testsuite>" * 5000 + b"</testsuite>" * 5000,
    ],
    ids=range(7),
)
def test_xml_that_is_refused(content):
    assert read_junit(content) is None


def test_a_doctype_in_a_tests_output_is_only_text():
    content = b'<testsuite><testcase name="a"><failure><![CDATA[<!DOCTYPE html>]]></failure></testcase></testsuite>'
    assert read_junit(content).failing == ["a"]


def test_xml_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(junit, "SIZE_LIMIT", len(RECORDED["pytest.xml"]) - 1)
    assert read("pytest.xml") is None


def test_output_is_bounded_and_safe_to_print():
    outcome = read_execution(Execution(3, b"noise\n" * 100_000 + b"x" * 5_000_000 + b"\n\x1b]0;title\x07\xff\x08end"))
    assert len(outcome.output) <= 16_000
    assert outcome.output.endswith("\n\ufffd\\x08end")
    assert (outcome.state, outcome.report.passed) == ("failed", None)


@given(
    st.lists(st.sampled_from(sorted({line for text in RECORDED.values() for line in text.split(b"\n")})), max_size=40)
)
def test_jumbled_output_never_makes_a_failure_pass(lines):
    endings = b"\n1 failed in 0.1s\nTests: 1 total\n Tests  1 failed (1)\n# fail 1\nFAIL\tp\ntest result: ok. 1 passed"
    assert read_execution(Execution(1, b"\n".join(lines) + endings)).state == "failed"
