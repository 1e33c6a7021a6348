"""What the other messages are made of."""

from pydantic import BaseModel, ConfigDict

from fanlane.protocol.tones import Tone


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Phrase(Wire):
    text: str
    tone: Tone
    """How to colour it. `size` is two words: the lines added, and those removed."""


class Row(Wire):
    label: str
    value: str


class Section(Wire):
    title: str
    rows: list[Row]


class TableRow(Wire):
    lane: str | None
    cells: list[str]
    tones: list[Tone] = []
    """One for each cell, or none if all are plain."""


class Table(Wire):
    columns: list[str]
    rows: list[TableRow]
