"""Who is asking, and from where."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from platformdirs import PlatformDirs

from fanlane.model.errors import FanlaneError
from fanlane.runner.standby import Standby
from fanlane.store.home import Home
from fanlane.store.store import Store


@dataclass(frozen=True)
class Context:
    store: Store
    config_file: Path
    environ: Mapping[str, str]
    cwd: Path
    warn: Callable[[str], None]
    """Tells the user something that cannot wait for a result."""
    standby: Standby | None = None
    """A runner for the one launch that this caller is about to make."""

    @classmethod
    def of_this_process(cls, warn: Callable[[str], None]) -> Self:
        try:
            cwd = Path.cwd()
        except OSError:
            raise FanlaneError("The current folder no longer exists. Go to your project's folder.") from None
        folders = PlatformDirs("fanlane")
        home = Home(folders.user_state_path.resolve(), folders.user_cache_path.resolve())
        environ = {"HOME": str(Path.home()), **os.environ}
        return cls(Store(home), folders.user_config_path / "config.toml", environ, cwd, warn)

    @property
    def home(self) -> Home:
        return self.store.home

    def project_among(self, projects: list[Path]) -> Path | None:
        """The innermost of these that holds the current folder."""
        return max(filter(self.cwd.is_relative_to, projects), key=lambda root: len(root.parts), default=None)
