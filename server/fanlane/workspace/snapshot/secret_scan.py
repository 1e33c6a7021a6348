"""Scans the ignored files that a snapshot would take for secrets, and remembers which had none."""

import json
from contextlib import suppress
from pathlib import Path

from fanlane.fs.copy import read_content
from fanlane.screening.secret_files import holds_secret
from fanlane.workspace.snapshot.layer import UNSURE, Stamps

CLEARED = ".cleared.json"
"""Beside a project's trees: the stamps of the files that held no secret at its last snapshot."""
MEMORY = ".memory"
"""Beside a project's trees: a folder that caches the search for keys and the packed history."""


def with_secrets(root: Path, stamps: Stamps, trees: Path) -> set[str]:
    """A file that cannot be read is not among them, since it cannot be copied either."""
    known: Stamps = {}
    with suppress(OSError, ValueError):
        known = json.loads((trees / CLEARED).read_bytes())
    found, cleared = set(), {}
    for path, stamp in stamps.items():
        with suppress(OSError):
            if known.get(path) != stamp and holds_secret(path, read_content(root / path).data):
                found.add(path)
            elif stamp != UNSURE:
                cleared[path] = stamp
    if cleared != known:
        (trees / CLEARED).write_text(json.dumps(cleared))
    return found
