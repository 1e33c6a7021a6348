"""A lane that runs a WASI module in place of an agent or a shell command."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class WasiModule:
    file: Path
    """On the host, so that it may be one that git ignores, and no turn can change it for the next."""
    arguments: tuple[str, ...]
    shell_provider: str | None = None
    """With `shell_image`, where all that needs a shell runs for the lane: its setup, check, preview and shell."""
    shell_image: str | None = None
