"""A change in the form that is easiest to read. It can no longer be applied."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from fanlane.model.files import blob_id
from fanlane.model.text import byte_size
from fanlane.review.endings import converted, described, part

_LONGEST_OUTPUT = 2000


class Readable(NamedTuple):
    old: bytes
    new: bytes
    remark: str = ""
    """What the two texts do not show."""


def readable(path: str, old: bytes, new: bytes) -> Readable:
    """Both are UTF-8 text. That of a missing file is empty."""
    remarks = []
    if (parts := part(old, new)) and parts.conversion:
        old = converted(old, parts.conversion)
        remarks.append(described(parts.conversion))
    if path.endswith(".ipynb"):
        try:
            cells = _as_cells(old), _as_cells(new)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            remarks.append("it is not a valid notebook")
        else:
            if cells[0] != cells[1]:  # Or else only the JSON's layout has changed, and that is shown.
                old, new = cells
                remarks.append("a notebook, shown as its cells")
    return Readable(old, new, "; ".join(remarks))


def _as_cells(content: bytes) -> bytes:
    if not content:
        return b""
    notebook = json.loads(content)
    lines = [line for cell in notebook.pop("cells") for line in _cell(cell)]
    lines += ["[notebook]", *json.dumps(notebook, indent=1, ensure_ascii=False).split("\n")]
    return "".join(f"{line}\n" for line in lines).encode(errors="backslashreplace")


def _cell(cell: dict[str, Any]) -> Iterator[str]:
    """Its own text is indented, so that none of it can pass for a heading."""
    kind, source, outputs = cell.pop("cell_type"), cell.pop("source"), cell.pop("outputs", ())
    yield f"[{json.dumps(kind).strip('"')} cell]{_rest(cell)}"
    yield from _indented(source)
    for output in outputs:
        yield f"[output] {json.dumps(output.pop('output_type')).strip('"')}"
        data = {"text": output.pop("text")} if "text" in output else output.pop("data", {})
        for form, value in data.items():
            is_text = form.startswith("text") and len(json.dumps(value)) <= _LONGEST_OUTPUT
            yield from _indented(value if is_text else f"{form}, {_named(value)}")
        yield from _indented(_rest(output).strip())
    yield ""


def _rest(fields: dict[str, Any]) -> str:
    shown = ((name, value, json.dumps(value)) for name, value in fields.items() if value not in (None, {}, []))
    return "".join(
        f" {json.dumps(name).strip('"')}={text if len(text) <= _LONGEST_OUTPUT else _named(value)}"
        for name, value, text in shown
    )


def _named(value: object) -> str:
    content = json.dumps(value).encode()
    return f"not shown: {byte_size(len(content))}, id {blob_id(content)[:12]}"


def _indented(source: str | list[str]) -> Iterator[str]:
    text = "".join(source)
    return (f"    {line}" if line else "" for line in (text.removesuffix("\n").split("\n") if text else ()))
