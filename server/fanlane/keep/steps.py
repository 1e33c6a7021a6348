"""A write as values: its steps, and the receipt that is left when it has landed."""

import json
from dataclasses import dataclass
from typing import Any, Final, Literal

from fanlane.keep.attributes import Attributes
from fanlane.model.files import Change, Entry, Mode

FOLDER: Final = "folder"
"""An empty folder. A folder is made before its contents and removed after them."""

type Item = Entry | Literal["folder"]


@dataclass(frozen=True, slots=True)
class WriteStep:
    """Puts `new` in the place of `old`."""

    path: str
    home: str
    """The nearest folder that is there before and after the write. The step's temporary files are in it."""
    old: Item | None
    new: Item | None
    had: Attributes | None = None
    gets: Attributes | None = None
    """`None` leaves it to the umask."""


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a write did, in enough detail to take it back. Store it as `to_json()`."""

    steps: tuple[WriteStep, ...]

    @property
    def changes(self) -> tuple[Change, ...]:
        """The files. Their contents, old and new, must stay in the store for as long as the receipt."""
        return tuple(
            Change(step.path, step.old, step.new)
            for step in self.steps
            if not isinstance(step.old, str) and not isinstance(step.new, str)
        )

    def to_json(self) -> str:
        rows = [(step.path, step.home, step.old, step.new, step.had, step.gets) for step in self.steps]
        return json.dumps(rows, separators=(",", ":"), default=_fields)

    @staticmethod
    def from_json(text: str) -> "Receipt":
        return Receipt(
            tuple(
                WriteStep(path, home, _item(old), _item(new), _attributes(had), _attributes(gets))
                for path, home, old, new, had, gets in json.loads(text)
            )
        )


def _fields(value: Entry | Attributes) -> tuple[object, ...]:
    if isinstance(value, Entry):
        return value.mode, value.oid, value.size
    return value.permissions, value.owner, value.group, value.extended


def _item(row: Any) -> Item | None:
    return None if row is None else FOLDER if row == FOLDER else Entry(Mode(row[0]), row[1], row[2])


def _attributes(row: Any) -> Attributes | None:
    return None if row is None else Attributes(row[0], row[1], row[2], tuple(map(tuple, row[3])))
