"""Frozen values as JSON."""

import json
import os
from functools import cache
from typing import Any

from pydantic import TypeAdapter


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def prepare(*shapes: Any) -> None:
    """Builds the codecs of these shapes now, so that their first use does not wait for it."""
    for shape in shapes:
        _adapter(shape)


# Pydantic's own JSON refuses the lone surrogates that stand for a file name's odd bytes.
def encode(shape: Any, value: object) -> str:
    return json.dumps(_adapter(shape).dump_python(value), default=_plain, separators=(",", ":"))


def decode(shape: Any, text: str) -> Any:
    return _adapter(shape).validate_python(json.loads(text))


def _plain(value: Any) -> object:
    return sorted(value) if isinstance(value, frozenset) else os.fspath(value)
