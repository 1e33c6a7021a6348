"""Finds the secrets in a server's definition, by the names that they stand under and by their shapes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote

from fanlane.model.agent_settings import SECRET_NAME
from fanlane.model.keys import known_keys
from fanlane.model.secrets import has_secret
from fanlane.service.start.mcp.definitions import Definition

_ABOUT_A_SECRET = re.compile(r"(MODE|TYPE|METHOD|UR[LI]|HOST|ENABLED|FILE|PATH|DIR)$|AUTHOR(?!IZ)|BYPASS", re.I)
_PASSWORD = re.compile(r"PASS(?!THROUGH)|(\b|[A-Z]_)PWD", re.I)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|[01]?", re.I)
_SCHEME = r"(?:(?:bearer|basic|token) +)"
_WORD = r"""[^\s"'&;,]+"""
# As in `TOKEN=x`, `--token=x`, `?token=x`, `Authorization: Bearer x` and `"token": "x"`.
_ASSIGNED = re.compile(rf"""(?<![\w-])(?=([\w-]+)["']? *[:=] *["']?(?!//){_SCHEME}?({_WORD}))""", re.I)
_AFTER_OPTION = re.compile(rf"""(?<!\S)(--[\w-]+|bearer) +["']?{_SCHEME}?(?!-)({_WORD})""", re.I)
_LOGIN = re.compile(r"://([^\s:/@]*)(?::([^\s/]+))?@")
_LONG_WORD = re.compile(r"(?<![\w.-])[\w.-]{16,}")
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{16,}")


@dataclass(frozen=True, repr=False)
class Secret:
    value: str
    names: tuple[str, ...]
    """What it stands under, and the variable that it came from."""
    is_password: bool = False

    @property
    def label(self) -> str:
        return self.names[0]


def secrets_of(definition: Definition) -> list[Secret]:
    """Longest first, as one may hold another."""
    labelled = [*definition.env.items(), *definition.headers.items(), ("its address", definition.url)]
    for before, word in pairwise(("", *definition.argv)):
        is_value = re.fullmatch(r"--?[\w-]+", before) and not word.startswith("-")
        labelled.append((before if is_value and _is_for_secret(before) else "an argument", word))
    found = [each for name, text in labelled for each in _within(name, text)]
    for name, value in definition.references.items():
        # People put a value in a variable to keep it out of the file.
        found += [Secret(value, (name,))] if _OPAQUE.fullmatch(value) else _within(name, value)
    merged = {}
    for value in sorted({each.value for each in found}, key=lambda value: (-len(value), value)):
        same = [each for each in found if each.value == value]
        names = [name for each in same for name in each.names]
        names += [name for name, filled in definition.references.items() if filled == value]
        merged[value] = Secret(value, tuple(dict.fromkeys(names)), any(each.is_password for each in same))
    return list(merged.values())


def _within(name: str, text: str) -> Iterator[Secret]:
    whole = re.sub(f"^{_SCHEME}", "", text.strip(), flags=re.I)
    pairs = [(name, whole), *_ASSIGNED.findall(text), *_AFTER_OPTION.findall(text)]
    for label, value in pairs:
        is_password = _PASSWORD.search(label) is not None
        # A path is no secret, and it is refused unless lanes can see it.
        is_other = _SWITCH.fullmatch(value) or re.match(r"~?/[\w.-]+/|\$\w", value)
        if _is_for_secret(label) and not is_other and (is_password or known_keys([(value, label)])):
            yield Secret(value, (name,) if label.lower() == "bearer" else (label, name), is_password)
    for user, password in _LOGIN.findall(text):
        if password or _OPAQUE.fullmatch(user):
            yield Secret(password or user, (name,), is_password=bool(password))
    for word in _LONG_WORD.findall(text):
        is_id = re.search(r"(\b|_)ID$", name, re.I) or re.search(rf"[@#:]{re.escape(word)}|/nix/store/", text)
        if has_secret("", word if is_id else f'token="{word}"'):
            yield Secret(word, (name,))


def in_path(path: str) -> list[str]:
    """The segments of an address that may be what lets its holder in."""
    return [each for each in path.split("/") if _OPAQUE.fullmatch(each) or len(unquote(each)) >= 32]


def _is_for_secret(name: str) -> bool:
    name = name.replace("-", "_")
    is_named = SECRET_NAME.search(name) or _PASSWORD.search(name) or name.lower() == "bearer"
    return bool(is_named) and not _ABOUT_A_SECRET.search(name)
