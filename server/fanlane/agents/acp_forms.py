"""Fills in an ACP form by asking for its fields one by one."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from acp import schema

from fanlane.model.text import one_line

DECLINE = "decline"
_MOST = 50

type Ask = Callable[[str, tuple[str, ...], bool], Awaitable[str]]
"""Takes a question's text, its options and whether other words will do."""


@dataclass(frozen=True)
class FieldAnswer:
    field: str
    value: Any
    question: str
    words: str


async def fill(message: str, form: schema.ElicitationSchema, ask: Ask) -> list[FieldAnswer] | None:
    """`None` if the user declines."""
    fields = form.properties or {}
    names, answers = list(fields)[:_MOST], []
    while names:
        name = names.pop(0)
        field, choices = fields[name], _choices(fields[name])
        # Claude and Codex follow a choice with an optional field for an answer in the user's own words.
        has_note = bool(choices and names) and names[0] not in (form.required or ()) and _is_text(fields[names[0]])
        note = names.pop(0) if has_note else None
        parts = (message, getattr(field, "title", None), getattr(field, "description", None))
        text = " · ".join(dict.fromkeys(filter(None, parts))) or name
        answer = None
        while answer is None:
            words = await ask(text, (*choices, DECLINE), has_note or not choices)
            if words in choices:
                answer = FieldAnswer(name, choices[words], text, words)
            elif words == DECLINE:
                return None
            elif note is not None:
                answer = FieldAnswer(note, words, text, words)
            elif not choices and (value := _typed(field, words)) is not None:
                answer = FieldAnswer(name, value, text, words)
        answers.append(answer)
    return answers


def _choices(field: object) -> dict[str, Any]:
    """A field's values, by their labels."""
    if isinstance(field, schema.ElicitationBooleanPropertySchema):
        return {"yes": True, "no": False}
    if isinstance(field, schema.ElicitationMultiSelectPropertySchema):
        return {label: [value] for label, value in _choices(field.items).items()}
    titled = getattr(field, "one_of", None) or getattr(field, "any_of", None) or []
    pairs = [(option.title, option.const) for option in titled] or [(v, v) for v in getattr(field, "enum", None) or []]
    return {one_line(label, 100): value for label, value in pairs[:_MOST]}


def _is_text(field: object) -> bool:
    return isinstance(field, schema.ElicitationStringPropertySchema) and not _choices(field)


def _typed(field: object, words: str) -> str | int | float | None:
    try:
        if isinstance(field, schema.ElicitationIntegerPropertySchema):
            return int(words)
        if isinstance(field, schema.ElicitationNumberPropertySchema):
            return float(words) if math.isfinite(float(words)) else None
    except ValueError:
        return None
    return words
