"""Lets the user edit a text in their own editor."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fanlane.cli.output import note
from fanlane.model.errors import FanlaneError
from fanlane.model.text import one_line


@contextmanager
def edited(text: str, name: str, reader: str) -> Iterator[str]:
    """What the user typed is kept if it cannot be used. `reader` is what would take it from stdin."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    file = Path(tempfile.mkdtemp(prefix="fanlane-")) / name
    file.write_bytes(text.encode())
    try:
        if status := subprocess.run(["sh", "-c", f"{editor} {shlex.quote(str(file))}"]).returncode:
            raise FanlaneError(f"Nothing was done: {one_line(editor, 60)} ended with status {status}. Check $EDITOR.")
        yield file.read_bytes().decode(errors="surrogateescape")
    except BaseException:
        if file.is_file() and file.read_bytes() != text.encode():
            note(f"Your text is kept in {file}. To use it: {reader} < {shlex.quote(str(file))}")
        else:
            shutil.rmtree(file.parent, ignore_errors=True)
        raise
    shutil.rmtree(file.parent, ignore_errors=True)
