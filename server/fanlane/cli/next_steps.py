"""Words an error's next steps as commands and flags."""

import shlex
from collections.abc import Iterable, Iterator, Mapping

from fanlane.model.errors import NextStep

_POSITIONAL = ("run", "accept", "lane", "turn", "host", "name", "text", "task", "agent", "amount")
_COMMANDS = {"startLane": "start", "followUp": "follow-up", "install": "agents install", "review": "hunks"}
_FLAGS = {"revision": "--from"}
_LISTS = (
    "hunks",
    "files",
    "agents",
    "commands",
    "providers",
    "images",
    "credentials",
    "allow_hosts",
    "allow_ports",
    "pages",
)


def advice(ways: Iterable[NextStep]) -> list[str]:
    return [f"To {way.title[0].lower()}{way.title[1:]}{_how(way)}" for way in ways]


def _how(way: NextStep) -> str:
    if way.verb:
        return f": {' '.join(['fanlane', _COMMANDS.get(way.verb, way.verb), *_words(way.arguments)])}"
    # A terminal has no way to send back what it was shown.
    changed = {name: value for name, value in way.arguments.items() if name not in ("shown", "offered_for")} or {
        "yes": True
    }
    if changed.keys() == {"lane"}:
        return f", name {changed['lane']} after the run"
    added = " ".join(_words(changed))
    dropped = ", ".join(_flag(name) for name, value in changed.items() if value is None)
    return ", " + " and ".join(filter(None, (dropped and f"leave out {dropped}", added and f"add {added}")))


def _words(arguments: Mapping[str, object]) -> Iterator[str]:
    given = {name: value for name, value in arguments.items() if value is not None}
    for name in _POSITIONAL:
        if name in given:
            yield _value(name, given.pop(name))
    for name, value in given.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            yield _flag(name) if each is True else f"{_flag(name)} {_value(name, each)}"


def _flag(name: str) -> str:
    return _FLAGS.get(name) or "--" + (name.removesuffix("s") if name in _LISTS else name).replace("_", "-")


def _value(name: str, value: object) -> str:
    return _flag(name).split("-")[-1].upper() if value is ... else shlex.quote(str(value))
