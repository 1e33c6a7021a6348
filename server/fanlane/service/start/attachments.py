"""Reads what the user attaches to a task or a follow-up, and gives it to lanes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path, PurePath

from fanlane.fs.errors import explained
from fanlane.model.attachment import FOLDER, Attachment
from fanlane.model.errors import UsageError
from fanlane.model.keys import Keys
from fanlane.model.lane import LaneSpec
from fanlane.model.text import byte_size, shown_path
from fanlane.runner.given import target
from fanlane.service.context import Context
from fanlane.store.paths import LaneHome

MOST, LARGEST, LARGEST_TOGETHER = 20, 10 << 20, 25 << 20
_SMALLER = "Attach only the part that matters, or put it in the project and name it."


def gathered(context: Context, paths: Iterable[str], more: Iterable[Attachment] = ()) -> tuple[Attachment, ...]:
    """`more` are those that an editor holds in memory."""
    files = dict.fromkeys(context.cwd / os.path.expanduser(path) for path in paths)
    found = list(dict.fromkeys([*map(_read, files), *more]))
    if len(found) > MOST:
        raise UsageError(f"That is {len(found):,} attachments, and a message takes at most {MOST}. Attach fewer.")
    for each in found:
        if len(each.content) > LARGEST:
            raise UsageError(f"The attachment {shown_path(each.name)} is over {byte_size(LARGEST)}. {_SMALLER}")
    if sum(len(each.content) for each in found) > LARGEST_TOGETHER:
        raise UsageError(f"Together the attachments are over {byte_size(LARGEST_TOGETHER)}. {_SMALLER}")
    return tuple(_named_apart(found))


def _read(path: Path) -> Attachment:
    refusal = f"{shown_path(str(path))} cannot be attached"
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"{refusal}, as it is {'a folder' if path.is_dir() else 'no plain file'}. Name a file.")
        with path.open("rb") as file:
            return Attachment(path.name, file.read(LARGEST + 1))
    except (OSError, ValueError) as error:
        raise UsageError(f"{refusal}: {getattr(error, 'strerror', error)}. Check its path.") from None


def _named_apart(attachments: Sequence[Attachment]) -> Iterator[Attachment]:
    """Of two with one name, such as `log.txt`, the second becomes `log-2.txt`."""
    given, taken = {each.name.casefold() for each in attachments}, set[str]()
    for each in attachments:
        name, path = each.name, PurePath(each.name)
        if name.casefold() in taken:
            others = (f"{path.stem}-{number}{path.suffix}" for number in count(2))
            name = next(other for other in others if other.casefold() not in given | taken)
        taken.add(name.casefold())
        yield Attachment(name, each.content)


def without_keys(attachments: Iterable[Attachment], keys: Keys) -> tuple[tuple[Attachment, ...], list[str]]:
    """Also returns what to tell the user of that."""
    cleared, notes = [], []
    for each in attachments:
        keys.refuse_in("The name of an attachment", each.name, "Rename it.")
        if credential := keys.found_in(each.content):
            what = f"The attachment {shown_path(each.name)}"
            if b"\0" in each.content:
                keys.refuse_in(what, each.content, "Take it out, or attach the text as UTF-8.")
            each = Attachment(each.name, keys.hidden_in_bytes(each.content))
            notes.append(f"{what} held the key of the credential '{credential}'. Lanes get it with the key taken out.")
        cleared.append(each)
    return tuple(cleared), notes


def give(home: LaneHome, attachments: Iterable[Attachment]) -> None:
    _write(home.given / FOLDER, attachments)


def set_aside(home: LaneHome, follow_up: str, attachments: Iterable[Attachment]) -> None:
    """The lane gets them with that follow-up's turn, as an earlier one may be reading files of the same names."""
    _write(home.attached_to(follow_up), attachments)


def _write(folder: Path, attachments: Iterable[Attachment]) -> None:
    for each in attachments:
        with explained(f"The attachment {shown_path(each.name)} cannot be stored"):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / each.name).write_bytes(each.content)


def copies_in(home: LaneHome) -> list[str]:
    """The paths of a lane's attachments, for a new run to attach."""
    return sorted(map(str, (home.given / FOLDER).glob("*")))


def mentioning(text: str, attachments: Sequence[Attachment], spec: LaneSpec) -> str:
    """Tells an agent where they are. A command gets the user's text exactly."""
    if not attachments or (spec.installed and spec.installed.mode == "command"):
        return text
    listed = "".join(f"\n- {target(FOLDER) / each.name}" for each in attachments)
    return f"{text}\n\nI have attached these files, which are not part of the project:{listed}"
