"""Turns what an editor attaches into text for the message, and files for the lanes."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fanlane.lsp.uris import named_path, real_path
from fanlane.model.attachment import Attachment
from fanlane.model.errors import UsageError
from fanlane.model.text import one_line
from fanlane.protocol import wire
from fanlane.views.markdown import fenced


@dataclass(frozen=True)
class Attached:
    text: str
    """The user's, followed by what is quoted."""
    paths: list[str]
    files: list[Attachment]


def attached(folder: Path, text: str, attachments: Sequence[wire.Attachment]) -> Attached:
    parts, paths, files = [text], [], []
    for each in attachments:
        if each.kind not in ("file", "image"):
            parts.append(f"{_heading(folder, each)}:\n{fenced(each.text or '', '')}")
        elif each.base64 is not None or each.text is not None:
            files.append(_from_memory(each))
        elif path := named_path(each.uri or ""):
            paths.append(str(path))
        else:
            raise UsageError(f"'{one_line(each.uri or '')}' is not a file of this machine. Save it, and attach that.")
    return Attached("\n\n".join(filter(None, parts)), paths, files)


def _heading(folder: Path, quoted: wire.Attachment) -> str:
    name = one_line(quoted.name or "")
    if quoted.uri:
        path = real_path(quoted.uri) or Path(quoted.uri)
        name = str(path.relative_to(folder) if path.is_relative_to(folder) else path.name)
    if quoted.kind == "selection":
        line = "" if quoted.start is None else f" from line {quoted.start + 1}"
        return f"The selection, in {name}{line}" if name else "The selection"
    if quoted.kind == "diagnostics":
        return f"The problems that my editor shows in {name or 'the project'}"
    return f"A failing test, {name}" if name else "A failing test"


def _from_memory(held: wire.Attachment) -> Attachment:
    try:
        content = (held.text or "").encode(errors="replace") if held.base64 is None else base64.b64decode(held.base64)
    except ValueError:
        raise UsageError("An attachment is not valid base64. Attach it again.") from None
    name = one_line(Path(held.name or named_path(held.uri or "") or "").name, 60)
    if held.uri and name not in ("", ".."):
        return Attachment(name, content)
    # Whatever is pasted comes under one name, and must not take the place of an earlier message's.
    kind = Attachment("", content).image_type
    suffix = f".{kind.removeprefix('image/')}" if kind else Path(name).suffix
    return Attachment(f"{Path(name).stem or held.kind}-{hashlib.sha256(content).hexdigest()[:6]}{suffix}", content)
