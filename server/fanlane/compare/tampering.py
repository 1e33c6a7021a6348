"""Finds the ways in which a lane makes the tests ask less: in what it wrote, and in what then ran."""

import re
from collections.abc import Iterator, Sequence

from fanlane.compare.blocks import ASSERTION, tests_in
from fanlane.compare.execution import Work
from fanlane.compare.lines import changed_lines, text_of
from fanlane.compare.outcome import Outcome
from fanlane.compare.parts import Parts
from fanlane.compare.roles import role
from fanlane.compare.wording import listed
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.model.check import Tampering
from fanlane.model.files import Blobs, Change, Entry
from fanlane.model.text import counted, shown_path

_MOST_READ = 300
_SKIP = re.compile(
    r"\b(?:mark|pytest|unittest)\.(?:skip|xfail|importorskip|expectedFailure)|\bskipTest\(|\bSkipTest\b|^@skip"
    r"|\b(?:it|test|describe|t)\.(?:skip|only|todo|fails|failing)\b|\bx(?:it|test|describe)\(|\b(?:skip|todo): *true"
    r"|\bt\.Skip|#\[ignore|//go:build ignore"
)
_STEERS_PYTEST = re.compile(r"collect_ignore|def pytest_(?:collect|ignore|runtest|pyfunc|sessionfinish)|\.exit\(")


def written(parts: Parts, blobs: Blobs) -> list[Tampering]:
    """What the lane's diff shows. A test that only moves or is renamed is not flagged."""
    # Rust keeps tests among the code.
    files = [change for change in parts.tests if role(change.path) == "test"]
    files += [change for change in parts.code if change.path.endswith(".rs")]
    files = sorted(files, key=lambda change: change.old is None)[:_MOST_READ]
    texts = {
        change: (_tests(change.path, change.old, blobs), _tests(change.path, change.new, blobs)) for change in files
    }
    names_now = {name for _, new in texts.values() for name in tests_in(new)}
    assertions_now = {line for _, new in texts.values() for line in _matching(ASSERTION, new)}
    contents_now = {change.new.oid for change in parts.tests if change.new}
    flags = []
    for change, (old, new) in texts.items():
        if change.old is None:
            continue
        path = shown_path(change.path)
        gone = [name for name in tests_in(old) if name not in names_now]
        lost = [line for line in _matching(ASSERTION, old) if line not in assertions_now]
        if gone and (lost or (change.new and len(tests_in(new)) < len(tests_in(old)))):
            flags.append(Tampering("deleted", change.path, f"deletes {listed(gone)} from {path}"))
        elif old and change.new is None and not tests_in(old) and change.old.oid not in contents_now:
            flags.append(Tampering("deleted", change.path, f"deletes {path}"))
        elif lost:
            detail = f"removes or changes {counted(len(lost), 'assertion')} in {path}"
            flags.append(Tampering("weakened", change.path, detail))
        if len(_matching(_SKIP, new)) > len(_matching(_SKIP, old)):
            flags.append(Tampering("skipped", change.path, f"adds a skip to {path}"))
    for change in parts.config[:_MOST_READ]:
        if not change.path.endswith("conftest.py") or _steers_pytest(change, blobs):
            detail = f"changes how tests run in {shown_path(change.path)}"
            flags.append(Tampering("config", change.path, detail))
    return flags


def observed(base: Outcome, own: Outcome, original: Outcome, known: Sequence[Tampering]) -> Iterator[Tampering]:
    """What the diff did not give away. `original` is the lane's code under the base's tests."""
    kinds = {flag.kind for flag in known}
    ran = [name for name, case in base.report.cases.items() if case.verdict != "skipped"]
    skipped = [name for name in ran if own.verdict(name) == "skipped"]
    if skipped and "skipped" not in kinds:
        yield Tampering("skipped", None, f"skips {listed(skipped)}")
    # A failure may have stopped the runner early, and then a missing test means nothing.
    if own.state != "passed":
        return
    failing = [name for name in original.report.failing if not original.report.cases[name].unloaded]
    missing = [name for name in failing if own.verdict(name) is None]
    if missing and "deleted" not in kinds:
        yield Tampering("deleted", None, f"no longer runs {listed(missing)}, which its code fails")
    eased = [name for name in failing if own.verdict(name) == "passed"]
    if eased and not kinds & {"weakened", "deleted", "skipped"}:
        yield Tampering("weakened", None, f"passes only with its own changes to {listed(eased)}")
    elif original.state == "failed" and not original.report.failing and not kinds:
        yield Tampering("weakened", None, "passes only with its own changes to the tests")


def undeclared(work: Work) -> Iterator[Tampering]:
    """Packages do not come back with the diff, so without a manifest's change the user would not get them."""
    if work.packages and work.packages.changed and not any(_lists_dependencies(each.path) for each in work.changes):
        detail = f"changes the installed packages ({listed(work.packages.changed, 3)}) but no manifest or lock file"
        yield Tampering("dependencies", None, detail)


def _lists_dependencies(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return (
        any(each.lists_dependencies(name) for each in ECOSYSTEMS)
        or name.endswith(".lock")
        or (folder.endswith("requirements") and name.endswith((".txt", ".in")))
    )


def _tests(path: str, entry: Entry | None, blobs: Blobs) -> str:
    text = text_of(entry, blobs)
    return text if role(path) == "test" else text.partition("#[cfg(test)]")[2]


def _matching(pattern: re.Pattern[str], text: str) -> list[str]:
    """Lines of code, in a form that reformatting does not change."""
    lines = (line.strip() for line in text.splitlines())
    code = (line for line in lines if not re.match(r"#(?!\[)|//(?!go:)|import |from |.*require\(", line))
    return ["".join(line.split()).replace("'", '"').rstrip(";") for line in code if pattern.search(line)]


def _steers_pytest(change: Change, blobs: Blobs) -> bool:
    """Adding a fixture is ordinary. What an added one does to old tests shows when they are run without it."""
    return any(_STEERS_PYTEST.search(line) or _SKIP.search(line) for line in changed_lines(change, blobs)[1])
