"""Cards and tables as Markdown that also reads well unrendered."""

import re
from collections.abc import Iterable, Sequence

from fanlane.protocol import wire

_MARKUP = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\$(?=\(|\D.*\$)")


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text.removesuffix('\n')}\n{fence}"


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [list(map(escaped, row)) for row in (columns, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return ["| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines]


def wire_table(source: wire.Table) -> list[str]:
    return table(source.columns, (row.cells for row in source.rows))


def bullets(rows: Iterable[wire.Row]) -> list[str]:
    return [f"- **{escaped(row.label)}**: {escaped(row.value)}" for row in rows]


def page(title: str, *blocks: Sequence[str], run: str | None = None) -> wire.Document:
    text = "\n\n".join("\n".join(block) for block in ([f"# {escaped(title)}"], *blocks) if block) + "\n"
    return wire.Document(title=title, language="markdown", text=text, run=run)
