"""The part about tests of a file that configures many things, such as `package.json` or a Makefile."""

import configparser
import json
import re
import tomllib
from collections.abc import Collection
from typing import Any

_MAKEFILES = ("makefile", "gnumakefile")
_RUNNERS = ("jest", "vitest", "mocha", "ava")
_DAMAGED = (ValueError, TypeError, AttributeError, RecursionError, configparser.Error)
_RULE = re.compile(r"^([\w-]+) *:.*(?:\n\t.*)*", re.MULTILINE)
_SECTION = re.compile(r"^\[(?:tool[.:])?pytest(?:\.[^\]\n]*)?\].*(?:\n(?!\[).*)*\n?", re.MULTILINE)
_TESTS_OFF = re.compile(r"^(?:autotests|doctest|test|harness) *= *false", re.MULTILINE)


def differ(name: str, old: str, new: str, words: Collection[str]) -> bool:
    """`words` are those of the check's command. A damaged file fails the check by itself."""
    try:
        return _settings(name, old, words) != _settings(name, new, words)
    except _DAMAGED:
        return False


def is_shared(name: str, words: Collection[str]) -> bool:
    is_makefile = name.lower() in _MAKEFILES and "make" in words
    return is_makefile or name in ("package.json", "pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml")


def grafted(name: str, rest: str, tests: str, words: Collection[str]) -> str:
    """The text `rest` with the test settings of the text `tests`. It is `tests` itself if that will do, or must."""
    try:
        text = _grafted(name, rest, tests, words)
        is_right = _settings(name, text, words) == _settings(name, tests, words)
        return text if is_right and _meaning(name, text) != _meaning(name, tests) else tests
    except _DAMAGED:
        return tests


def _grafted(name: str, rest: str, tests: str, words: Collection[str]) -> str:
    if name == "package.json":
        package, (scripts, runners) = json.loads(rest), _of_package(tests)
        scripts |= {key: value for key, value in package.get("scripts", {}).items() if "test" not in key}
        others = {key: value for key, value in package.items() if key not in (*_RUNNERS, "scripts")}
        return json.dumps(others | runners | ({"scripts": scripts} if scripts else {}), indent=2) + "\n"
    if name.lower() in _MAKEFILES:
        # In place, because the first rule is the default.
        rules = _rules(tests, words)
        text = _RULE.sub(lambda rule: (rules.pop(0) if rules else "") if rule[1] in words else rule[0], rest)
        return "\n".join((text, *rules))
    if name == "Cargo.toml":
        return _TESTS_OFF.sub("", rest)
    return "\n".join((_SECTION.sub("", rest), *_SECTION.findall(tests)))


def _meaning(name: str, text: str) -> object:
    if name.endswith((".json", ".toml")):
        return json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)
    return sorted(filter(str.strip, text.splitlines()))


def _settings(name: str, text: str, words: Collection[str]) -> object:
    if name == "package.json":
        return _of_package(text)
    if name.lower() in _MAKEFILES:
        return _rules(text, words)
    if name == "pyproject.toml":
        return tomllib.loads(text).get("tool", {}).get("pytest")
    if name == "Cargo.toml":
        return _TESTS_OFF.findall(text)
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return [dict(parser[section]) for section in ("pytest", "tool:pytest") if section in parser]


def _of_package(text: str) -> tuple[dict[str, Any], dict[str, Any]]:
    package = json.loads(text or "{}")
    scripts = {key: value for key, value in package.get("scripts", {}).items() if "test" in key}
    return scripts, {runner: package[runner] for runner in _RUNNERS if runner in package}


def _rules(makefile: str, targets: Collection[str]) -> list[str]:
    return [rule[0] for rule in _RULE.finditer(makefile) if rule[1] in targets]
