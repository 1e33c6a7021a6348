"""Finds the secrets in a server's definition, by the names that they stand under and by their shapes."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from fanlane.model.agent_settings import SECRET_NAME
from fanlane.model.keys import known_keys
from fanlane.model.secrets import has_secret
from fanlane.service.start.mcp.definitions import Definition

_ABOUT_A_SECRET = re.compile(
    r"(MODE|TYPE|METHOD|PROVIDER|UR[LI]|HOST|DOMAIN|REALM|SCOPES?|USER|NAME|EMAIL|ENABLED|FILE|PATH|DIR|ENV|VAR)$"
    r"|CLIENT_ID|PROJECT_KEY|AUTHOR(?!IZ)",
    re.I,
)
_PASSWORD = re.compile(r"PASS(WORD|WD|PHRASE)|(^|[_-])(PASS|PWD)$", re.I)
_SWITCH = re.compile(r"true|false|yes|no|on|off|none|[01]?|(?-i:\$[A-Z_]+)", re.I)
_SCHEME = r"(?:(?:bearer|basic|token) +)"
_WORD = r"""[^\s"'&;,]+"""
# As in `TOKEN=x`, `--token=x`, `?token=x`, `Authorization: Bearer x` and `"token": "x"`.
_ASSIGNED = re.compile(rf"""(?<![\w-])(?<!//)(?=([\w-]+)["']? *[:=] *["']?(?!//){_SCHEME}?({_WORD}))""", re.I)
_AFTER_OPTION = re.compile(rf"""(?<!\S)(--[\w-]+|bearer) +["']?{_SCHEME}?(?!-)({_WORD})""", re.I)
_LOGIN = re.compile(r"://([^\s:/@]*)(?::([^\s/]+))?@")
_LONG_WORD = re.compile(r"(?<![\w.-])[\w.-]{16,}")
# It has a long run of letters mixed with digits, or is a UUID.
_OPAQUE = re.compile(
    r"(?<![^\W_])(?=[^\W\d_]*\d)(?=\d*[^\W\d_])[^\W_]{14}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I
)
_BASE64 = re.compile(r"[\w+/-]+=*")
_ID = re.compile(r"(\b|_)(ID|REF)$", re.I)


@dataclass(frozen=True, repr=False)
class Secret:
    value: str
    names: tuple[str, ...]
    """What it stands under, and the variable that it came from."""
    is_password: bool = False

    @property
    def label(self) -> str:
        return self.names[0]


def secrets_of(definition: Definition, variables: Collection[str] = ()) -> list[Secret]:
    """Longest first, as one may hold another. `variables` are those that the user's credentials name."""
    labelled = [*definition.env.items(), *definition.headers.items(), ("its address", definition.url)]
    for before, word in pairwise(("", *definition.argv)):
        is_value = re.fullmatch(r"--?[\w-]+", before) and not word.startswith("-")
        is_named = is_value and (_is_for_secret(before) or _ID.search(before))
        labelled.append((before if is_named else "an argument", word))
    found = [each for name, text in labelled for each in _within(name, text)]
    named = (*definition.env.items(), *definition.references.items())
    found += (Secret(value.strip(), (name,)) for name, value in named if name in variables and value.strip())
    for name, value in definition.references.items():
        # People put a value in a variable to keep it out of the file.
        is_opaque = _LONG_WORD.fullmatch(value) and _OPAQUE.search(value) and not _ID.search(name)
        found += [Secret(value, (name,))] if is_opaque else _within(name, value)
    merged = {}
    for value in sorted({each.value for each in found}, key=lambda value: (-len(value), value)):
        same = [each for each in found if each.value == value]
        names = [name for each in same for name in each.names]
        names += [name for name, filled in definition.references.items() if filled == value]
        merged[value] = Secret(value, tuple(dict.fromkeys(names)), any(each.is_password for each in same))
    return list(merged.values())


def outermost(secrets: Sequence[Secret]) -> list[Secret]:
    """Those that get a placeholder. Of a whole header or a command, only the token in it does."""

    def holds(outer: Secret, inner: Secret) -> bool:
        return inner is not outer and inner.value in outer.value

    words = [it for it in secrets if it.is_password or " " not in it.value or not any(holds(it, x) for x in secrets)]
    return [it for it in words if it.is_password or not any(holds(x, it) for x in words)]


def _within(name: str, text: str) -> list[Secret]:
    whole, found = re.sub(f"^{_SCHEME}", "", text.strip(), flags=re.I), []
    for label, value in [(name, whole), *_ASSIGNED.findall(text), *_AFTER_OPTION.findall(text)]:
        if _is_for_secret(label) and not _stands_for_none(value):
            is_password = _PASSWORD.search(label) is not None
            names = (name,) if label.lower() == "bearer" else (label, name)
            found += [Secret(value, names, is_password)] if is_password or known_keys([(value, label)]) else []
    for user, password in _LOGIN.findall(text):
        if password or _OPAQUE.search(user):
            found.append(Secret(password or user, (name,), is_password=bool(password)))
    # Looking at shapes loads a library, which most runs are spared.
    for word in set(_LONG_WORD.findall(text)) - {each.value for each in found}:
        # An id or a commit is as random as a key, and the project's own files may have it.
        is_id = _ID.search(name) or re.search(rf"([@#:]|(?i:id|ref)=){re.escape(word)}|/nix/store/", text)
        if has_secret("", f'token="{word}"' if _OPAQUE.search(word) and not is_id else word):
            found.append(Secret(whole if _BASE64.fullmatch(whole) and not os.path.exists(whole) else word, (name,)))
    return found


def in_path(path: str) -> list[str]:
    """The segments of an address that are what lets its holder in."""
    return [each for each in path.split("/") if _OPAQUE.search(each)]


def _stands_for_none(value: str) -> bool:
    """A switch, a variable of a shell's, or the path of a file, which is dealt with as a path."""
    return bool(_SWITCH.fullmatch(value)) or (value.startswith("/") and os.path.exists(value))


def _is_for_secret(name: str) -> bool:
    name = name.replace("-", "_")
    is_named = SECRET_NAME.search(name) or _PASSWORD.search(name) or name.lower() == "bearer"
    return bool(is_named) and not _ABOUT_A_SECRET.search(name)
