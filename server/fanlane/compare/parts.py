"""Splits a lane's result into its code and its tests, so that one lane's tests can be laid over another's code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fanlane.compare import inline, settings
from fanlane.compare.execution import Work
from fanlane.compare.lines import changed_lines, is_code, text_of
from fanlane.compare.roles import role
from fanlane.compare.scope import SuiteEdit, edit_of, inline_edits
from fanlane.model.check import Reach
from fanlane.model.files import Blobs, Change, Entry

_MOST_READ = 300
_PROSE = (".md", ".rst", ".adoc")


@dataclass(frozen=True, slots=True)
class Variant:
    """The snapshot with these changes, and with these lanes' packages."""

    changes: frozenset[Change] = frozenset()
    packages: tuple[str, ...] = ()


BASE = Variant()


def tree_of(work: Work) -> Variant:
    return Variant(frozenset(work.changes), (work.packages.id,) if work.packages else ())


@dataclass(frozen=True, slots=True)
class Parts:
    whole: Variant
    code: tuple[Change, ...]
    tests: tuple[Change, ...]
    """Tests, and their data."""
    config: tuple[Change, ...]
    """What decides which tests run, and how."""
    edits: tuple[SuiteEdit, ...]
    """What it does to tests, those inside its code too."""
    adds_to_tests: bool
    words: frozenset[str] = frozenset()
    """Those of the check's command, which say what targets of a Makefile run the tests."""

    @property
    def inline(self) -> dict[str, Change]:
        """The source files whose own tests it changes."""
        paths = {edit.path for edit in self.edits if edit.is_inline}
        return {change.path: change for change in self.code if change.path in paths}

    @property
    def touches_old_tests(self) -> bool:
        return bool(self.config) or any(change.old for change in (*self.tests, *self.inline.values()))


def part(work: Work, blobs: Blobs, command: str) -> Parts:
    code, tests, config = [], [], []
    words = frozenset(word.removeprefix("./") for word in re.split(r"[\s;&|()'\"]+", command))
    for change in work.changes:
        kind, name = role(change.path), _name(change)
        is_own_script = change.path in words and re.search(r"(?:^|[_-])(?:tests?|checks?)\b", name)
        if kind in ("test", "support"):
            tests.append(change)
        elif kind == "config" or is_own_script:
            config.append(change)
        elif _changes_settings(change, blobs, words):
            config.append(change)
            if (rest := _with_settings(change, change.old, blobs, words)).new != rest.old:
                code.append(rest)
        else:
            code.append(change)
    edits = [
        edit_of(change, blobs) if number < _MOST_READ else SuiteEdit(change.path, is_broad=True)
        for number, change in enumerate(tests + config)
    ]
    within = [edit for change in code[:_MOST_READ] for edit in inline_edits(change, blobs)]
    adds = any(change.new and (not change.old or changed_lines(change, blobs)[1]) for change in tests)
    return Parts(
        tree_of(work), tuple(code), tuple(tests), tuple(config), (*edits, *within), adds or bool(within), words
    )


def crossed(author: Parts | None, target: Parts | None, blobs: Blobs) -> Variant:
    """The target's code under the author's tests. `None` is the base. The target's own tests play no part."""
    if author and target and set(author.code) == set(target.code) and author.whole.packages == target.whole.packages:
        return author.whole
    changes = {change.path: change for change in target.code} if target else {}
    laid = {path: (change, change.old) for path, change in target.inline.items()} if target else {}
    laid |= {path: (change, change.new) for path, change in author.inline.items()} if author else {}
    for path, (source, tests) in laid.items():
        change = changes.get(path, Change(path, source.old, source.old))
        code = text_of(change.new, blobs)
        if code and "\ufffd" not in code:
            changes[path] = rewritten(change, inline.grafted(path, code, text_of(tests, blobs)), blobs)
    for change in author.tests + author.config if author else ():
        if author and change in author.config and settings.is_shared(_name(change), author.words):
            rest = changes.get(change.path, Change(change.path, change.old, change.old))
            changes[change.path] = _with_settings(rest, change.new, blobs, author.words)
        else:
            changes[change.path] = change
    packages = dict.fromkeys(each for lane in (author, target) if lane for each in lane.whole.packages)
    return Variant(frozenset(change for change in changes.values() if change.old != change.new), tuple(packages))


def rewritten(change: Change, text: str, blobs: Blobs) -> Change:
    assert change.new
    content = text.encode()
    return replace(change, new=replace(change.new, oid=blobs.put(content), size=len(content)))


def reach(parts: Parts, blobs: Blobs) -> Reach:
    found = {_reach(change, blobs) for change in parts.code[:_MOST_READ] if not change.path.endswith(_PROSE)}
    if "rewrites" in found or len(parts.code) > _MOST_READ:
        return "rewrites"
    return "adds" if "adds" in found else "tests" if parts.edits else "comments"


def _reach(change: Change, blobs: Blobs) -> Reach:
    texts = [text_of(entry, blobs) for entry in (change.old, change.new)]
    old, new = (list(filter(is_code, inline.without_modules(change.path, text).splitlines())) for text in texts)
    if texts[0] == texts[1]:
        return "rewrites" if change.old else "adds"
    return "comments" if old == new else "adds" if _is_within(old, new) else "rewrites"


def _is_within(old: Sequence[str], new: Iterable[str]) -> bool:
    remaining = iter(new)
    return all(line in remaining for line in old)


def _changes_settings(change: Change, blobs: Blobs, words: frozenset[str]) -> bool:
    """Files that configure many things count only when their part about tests changes."""
    name = _name(change)
    return settings.is_shared(name, words) and settings.differ(
        name, text_of(change.old, blobs), text_of(change.new, blobs), words
    )


def _with_settings(change: Change, tests: Entry | None, blobs: Blobs, words: frozenset[str]) -> Change:
    """The file as `change` leaves it, with the test settings of `tests`."""
    rest, source = text_of(change.new, blobs), text_of(tests, blobs)
    if rest and "\ufffd" not in rest + source:
        text = settings.grafted(_name(change), rest, source, words)
        if text != source:
            return rewritten(change, text, blobs)
    return replace(change, new=tests)


def _name(change: Change) -> str:
    return change.path.rpartition("/")[2]
