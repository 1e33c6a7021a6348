"""Which tests a lane's edits can affect. The others need not be run again."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from fanlane.compare import inline
from fanlane.compare.blocks import ASSERTION, Block, any_of, blocks, tests_in, words_in
from fanlane.compare.lines import text_of
from fanlane.compare.reports.report import Case, Report
from fanlane.compare.roles import role
from fanlane.model.files import Blobs, Change

type Tests = dict[str, Case]
"""By name."""

_LITERAL = re.compile(r"""\"[^"\n]*"|'[^'\n]*'|\b\d[\d.]*""")
_RUNS_BY_ITSELF = re.compile(r"pytest(?:_|mark)|collect_ignore|(?i:set_?up|tear_?down)|init$|TestMain$|load_tests$|__")


@dataclass(frozen=True, slots=True)
class SuiteEdit:
    """A change to the tests of one file. Names are as the file has them, and a runner's name contains them."""

    path: str
    added: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    shares: bool = False
    """Whether it changes something that all of the file's tests may use."""
    present: frozenset[str] = frozenset()
    other_inputs: frozenset[str] = frozenset()
    """Those of the changed tests that differ only in literals, and only outside their assertions."""
    is_inline: bool = False
    is_broad: bool = False
    """Whether any test of the project may be affected, as by data or configuration."""


def edit_of(change: Change, blobs: Blobs) -> SuiteEdit:
    """For a file of tests, of their data, or of their configuration."""
    path, kind = change.path, role(change.path)
    old, new = text_of(change.old, blobs), text_of(change.new, blobs)
    if change.old is None and kind in ("test", "support"):
        return SuiteEdit(path, frozenset(tests_in(new)))
    is_read = all(text or not entry or not entry.size for text, entry in ((old, change.old), (new, change.new)))
    if not is_read or not (kind == "test" or (kind != "code" and path.endswith(".py"))):
        return SuiteEdit(path, is_broad=True)
    edit = _edit(path, old, new)
    return replace(edit, is_broad=kind != "test" and (edit.shares or bool(edit.changed)))


def inline_edits(change: Change, blobs: Blobs) -> Iterator[SuiteEdit]:
    """For a source file."""
    path = change.path
    if not path.endswith(inline.ENDINGS):
        return
    for old, new in inline.differing(path, text_of(change.old, blobs), text_of(change.new, blobs)):
        region = old or new
        assert region
        if region.is_module:
            yield replace(_edit(path, old.tested if old else "", new.tested if new else ""), is_inline=True)
            continue
        names = frozenset([region.name or path.rpartition("/")[2]])
        yield (
            SuiteEdit(path, changed=names, is_inline=True)
            if old and old.tested
            else SuiteEdit(path, names, is_inline=True)
        )


def _edit(path: str, old: str, new: str) -> SuiteEdit:
    before, after = blocks(old.splitlines()), blocks(new.splitlines())
    gone, come = _beyond(before, after), _beyond(after, before)
    had, words = frozenset(tests_in(old)), words_in(old)
    imported = words_in(" ".join(block.text for block in after if block.kind == "import"))
    shares = any(
        block.kind != "test" and not (block.kind == "import" and words_in(block.text) <= imported) for block in gone
    )
    for block in come:
        is_new = block.name and block.name not in words and not _RUNS_BY_ITSELF.match(block.name)
        shares |= block.kind == "other" and (not is_new or "autouse" in block.text)
    touched = {name for block in gone + come for name in block.tests}
    has, is_new_file = frozenset(tests_in(new)), bool(touched and not old)
    rewritten = {tuple(block.tests): block for block in come}
    pairs = [(block, rewritten[tuple(block.tests)]) for block in gone if tuple(block.tests) in rewritten]
    inputs = {name for one, other in pairs if _differs_in_inputs(one, other) for name in one.tests}
    return SuiteEdit(
        path, has - had, has & had & touched, had - has, shares and not is_new_file, had | has, frozenset(inputs)
    )


def _differs_in_inputs(old: Block, new: Block) -> bool:
    if len(old.lines) != len(new.lines) or _LITERAL.sub("", old.text) != _LITERAL.sub("", new.text):
        return False
    bodies = (blocks([line for line in each.text.splitlines() if line[:1].isspace()]) for each in (old, new))
    before, after = ([each.text for each in body if ASSERTION.search(each.text)] for body in bodies)
    return bool(before) and before == after


def _beyond(these: Sequence[Block], those: Sequence[Block]) -> list[Block]:
    more = Counter(block.text for block in these) - Counter(block.text for block in those)
    return [block for block in these if block.text in more]


def in_question(edits: Iterable[SuiteEdit], report: Report, *, is_edited: bool = False) -> Tests | None:
    """The old tests that the edits can affect. `None` if that may be any. `is_edited`: the report ran the edits."""
    found: Tests = {}
    for edit in edits:
        if edit.is_broad:
            return None
        names = edit.changed if is_edited else edit.changed | edit.removed
        if not names and not edit.shares:
            continue
        if not report.complete:
            return None
        tests = {name: case for name, case in report.cases.items() if not case.unloaded}
        of_file = {} if edit.is_inline else {name: case for name, case in tests.items() if _is_in(case, edit.path)}
        changed = named(names, of_file or tests)
        said = "\n".join(changed)
        # A title may be made as the tests run, and then it is not the one in the file.
        if edit.shares or not (edit.is_inline or all(name in said for name in names)):
            changed = of_file or named(edit.present, tests)
            if not edit.is_inline:
                suites = {case.suite for case in changed.values()}
                changed = {name: case for name, case in tests.items() if case.suite in suites}
                if not changed and not (is_edited and edit.removed):
                    return None
        found |= changed
    return found


def named(names: Iterable[str], tests: Tests) -> Tests:
    """The tests that a file defines under these names."""
    pattern = any_of(names)
    return {name: case for name, case in tests.items() if pattern.search(name)}


def _is_in(case: Case, path: str) -> bool:
    """A runner's path may be absolute, or start from another folder."""
    return bool(case.suite) and (f"/{path}".endswith(f"/{case.suite}") or case.suite.endswith(f"/{path}"))
