"""Parts a lane's result into its code and its tests, so that one lane's tests can be laid over another's code."""

import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fanlane.compare import inline
from fanlane.compare.execution import Work
from fanlane.compare.lines import changed_lines, is_code, text_of
from fanlane.compare.roles import role
from fanlane.compare.scope import Edit, edit_of, inline_edits
from fanlane.model.check import Reach
from fanlane.model.files import Blobs, Change

_MOST_READ = 300
_PROSE = (".md", ".rst", ".adoc")


@dataclass(frozen=True, slots=True)
class Tree:
    """The snapshot with these changes, and with these lanes' packages."""

    changes: frozenset[Change] = frozenset()
    packages: tuple[str, ...] = ()


BASE = Tree()


def tree_of(work: Work) -> Tree:
    return Tree(frozenset(work.changes), (work.packages.id,) if work.packages else ())


@dataclass(frozen=True, slots=True)
class Parts:
    whole: Tree
    code: tuple[Change, ...]
    tests: tuple[Change, ...]
    """Tests, and their data."""
    config: tuple[Change, ...]
    """What decides which tests run, and how."""
    edits: tuple[Edit, ...]
    """What it does to tests, those inside its code too."""
    adds_to_tests: bool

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
    words = {word.removeprefix("./") for word in re.split(r"[\s;&|()'\"]+", command)}
    for change in work.changes:
        kind, name = role(change.path), change.path.rpartition("/")[2]
        is_own_script = change.path in words and re.search(r"(?:^|[_-])(?:tests?|checks?)\b", name)
        if kind in ("test", "support"):
            tests.append(change)
        elif kind == "config" or is_own_script or _changes_settings(change, name, blobs, words):
            config.append(change)
        else:
            code.append(change)
    edits = [
        edit_of(change, blobs) if number < _MOST_READ else Edit(change.path, is_broad=True)
        for number, change in enumerate(tests + config)
    ]
    within = [edit for change in code[:_MOST_READ] for edit in inline_edits(change, blobs)]
    adds = any(change.new and (not change.old or changed_lines(change, blobs)[1]) for change in tests)
    return Parts(tree_of(work), tuple(code), tuple(tests), tuple(config), (*edits, *within), adds or bool(within))


def crossed(author: Parts | None, target: Parts | None, blobs: Blobs) -> Tree:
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
    changes |= {change.path: change for change in author.tests + author.config} if author else {}
    packages = dict.fromkeys(each for lane in (author, target) if lane for each in lane.whole.packages)
    return Tree(frozenset(change for change in changes.values() if change.old != change.new), tuple(packages))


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


def _changes_settings(change: Change, name: str, blobs: Blobs, words: set[str]) -> bool:
    """Files that configure many things count only when their part about tests changes."""
    if name.lower() in ("makefile", "gnumakefile") and "make" in words:
        return _recipes(text_of(change.old, blobs), words) != _recipes(text_of(change.new, blobs), words)
    if name not in ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml"):
        return False
    try:
        return _settings(name, text_of(change.old, blobs)) != _settings(name, text_of(change.new, blobs))
    except (ValueError, AttributeError, RecursionError, configparser.Error):
        return False  # A damaged file fails the check by itself.


def _settings(name: str, text: str) -> object:
    if name == "package.json":
        package = json.loads(text or "{}")
        scripts = {key: value for key, value in package.get("scripts", {}).items() if "test" in key}
        return scripts, [package.get(runner) for runner in ("jest", "vitest", "mocha", "ava")]
    if name == "pyproject.toml":
        return tomllib.loads(text).get("tool", {}).get("pytest")
    if name == "Cargo.toml":
        return re.findall(r"^(?:autotests|doctest|test|harness) *= *false", text, re.MULTILINE)
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return [dict(parser[section]) for section in ("pytest", "tool:pytest") if section in parser]


def _recipes(makefile: str, targets: set[str]) -> list[str]:
    rules = re.finditer(r"^([\w-]+) *:.*(?:\n\t.*)*", makefile, re.MULTILINE)
    return [rule[0] for rule in rules if rule[1] in targets]
