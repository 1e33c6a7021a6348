"""What the suite found, kept for as long as the backend's version stays the same."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from fanlane_providers.api import Probe


@dataclass(frozen=True)
class Result:
    name: str
    outcome: Literal["passed", "failed", "unsupported"]
    detail: str
    """One printable line: what was shown, what went wrong, or what is lacking."""


def remember(folder: Path, probe: Probe, results: Sequence[Result]) -> None:
    file = _file(folder, probe)
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps([asdict(result) for result in results]))
    draft.replace(file)


def remembered(folder: Path, probe: Probe) -> tuple[Result, ...] | None:
    """The results of the last whole `verify` with this folder, if the backend had the version that it has now."""
    if not probe.usable or not probe.version:
        return None
    try:
        return tuple(Result(**fields) for fields in json.loads(_file(folder, probe).read_bytes())) or None
    except (OSError, ValueError, TypeError):
        return None


def _file(folder: Path, probe: Probe) -> Path:
    # A capability that is declared anew has not been checked.
    key = json.dumps([probe.version, sorted(probe.capabilities)])
    return folder / "conformance" / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"
