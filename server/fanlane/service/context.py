"""What every verb gets of its caller: the store, the environment, the folder, and a way to warn."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from platformdirs import PlatformDirs

from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.runner.restoring import RestoringPaths
from fanlane.runner.spawn import SpawnedRunner
from fanlane.service.background import Background
from fanlane.store.paths import Paths
from fanlane.store.store import Store
from fanlane.workspace.project import is_checkout


@dataclass(frozen=True)
class Context:
    store: Store
    config_file: Path
    environ: Mapping[str, str]
    cwd: Path
    warn: Callable[[str], None]
    """Tells the user something that cannot wait for a result."""
    spawned: SpawnedRunner | None = None
    """A runner for the one launch that this caller is about to make."""
    folders: tuple[Path, ...] = ()
    """All that an editor's window has open. `cwd` is one of them."""
    background: Background | None = None
    """If there is one, recoveries run in its threads, and verbs do not wait for them."""

    @classmethod
    def of_this_process(cls, warn: Callable[[str], None]) -> Self:
        try:
            cwd = Path.cwd()
        except OSError:
            raise FanlaneError("The current folder no longer exists. Go to your project's folder.") from None
        folders = PlatformDirs("fanlane")
        home = RestoringPaths(folders.user_state_path.resolve(), folders.user_cache_path.resolve())
        environ = {"HOME": str(Path.home()), **os.environ}
        return cls(Store(home), folders.user_config_path / "config.toml", environ, cwd, warn)

    @property
    def home(self) -> Paths:
        return self.store.home

    def project_among(self, projects: list[Path]) -> Path | None:
        """The one of these that the current folder is in. A checkout inside another is a project of its own."""
        for folder in (self.cwd, *self.cwd.parents):
            if folder in projects:
                return folder
            if is_checkout(folder):
                break
        return None

    def check_own(self, run: Run) -> None:
        """For a verb that writes to the run's project: a mistyped id must not write to another."""
        check_present(run)
        if any(map(run.root.is_relative_to, self.folders)):
            return
        known = self.store.runs.projects()
        if all(replace(self, cwd=each).project_among(known) != run.root for each in (self.cwd, *self.folders)):
            raise UsageError(f"Run {run.id} belongs to another project. Go to {shown_path(str(run.root))} first.")


def check_present(run: Run) -> None:
    if not run.root.is_dir():
        raise FanlaneError(
            f"The project of run {run.id}, {shown_path(str(run.root))}, is gone. Move it back.",
            instead("Keep a lane as a patch", "export", run=run.id, lane=..., patch=True),
        )
