"""Parts a lane's result into its code and its tests, so that one lane's tests can be laid over another's code."""

import configparser
import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass

from fanlane.compare.lines import changed_lines, text_of
from fanlane.compare.roles import role
from fanlane.model.files import Blobs, Change

type Tree = frozenset[Change]
"""The snapshot with these changes."""


@dataclass(frozen=True, slots=True)
class Parts:
    code: tuple[Change, ...]
    tests: tuple[Change, ...]
    """Tests, and their data."""
    config: tuple[Change, ...]
    """What decides which tests run, and how."""
    adds_to_tests: bool

    @property
    def whole(self) -> Tree:
        return frozenset(self.code + self.tests + self.config)

    @property
    def touches_old_tests(self) -> bool:
        return bool(self.config) or any(change.old for change in self.tests)


def part(changes: Sequence[Change], blobs: Blobs, command: str) -> Parts:
    code, tests, config = [], [], []
    words = {word.removeprefix("./") for word in re.split(r"[\s;&|()'\"]+", command)}
    for change in changes:
        kind, name = role(change.path), change.path.rpartition("/")[2]
        is_own_script = change.path in words and re.search(r"(?:^|[_-])(?:tests?|checks?)\b", name)
        if kind in ("test", "support"):
            tests.append(change)
        elif kind == "config" or is_own_script or _changes_settings(change, name, blobs, words):
            config.append(change)
        else:
            code.append(change)
    adds = any(change.new and (not change.old or changed_lines(change, blobs)[1]) for change in tests)
    return Parts(tuple(code), tuple(tests), tuple(config), adds)


def crossed(author: Parts, target: Parts | None) -> Tree:
    """The code of the target, or of the base, under the author's tests. The target's own tests play no part."""
    testing = {change.path: change for change in author.tests + author.config}
    code = [change for change in target.code if change.path not in testing] if target else []
    return frozenset([*code, *testing.values()])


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
