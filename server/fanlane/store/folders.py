"""What the folders of runs say of themselves, for when the database has been lost, replaced or restored from a backup.

    runs/ID/origin.json        the run's project and snapshots
    runs/ID/lanes/A/runner     the lease under which the lane's files were last written
    runs/ID.discarded          the user discarded that folder, and some of it may be left. Likewise for a lane
    state.last-run.ID          the highest id that has been given out

A folder that the database does not know is never taken for garbage on that ground alone.
"""

import fcntl
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from fanlane.fs.locks import take_lock
from fanlane.model.errors import FanlaneError
from fanlane.model.run import RunFacts
from fanlane.store.paths import Paths

_DISCARDED, _LAST_RUN = ".discarded", "state.last-run"


@dataclass(frozen=True)
class Origin:
    project: Path
    snapshot: str
    created: float
    later: tuple[str, ...] = ()
    """The snapshots of its refreshes."""

    def is_of(self, created: float) -> bool:
        """A database from elsewhere has other runs under the same ids."""
        return abs(self.created - created) < 0.001


class Folders:
    def __init__(self, home: Paths) -> None:
        self._home = home

    def runs(self) -> list[str]:
        names = (path.name for path in self._home.runs.glob("*"))
        return sorted(filter(_is_id, names), key=int, reverse=True)

    def lanes(self, run: str) -> list[str]:
        return sorted(path.name for path in self._home.run(run).glob("lanes/*") if path.name.isalpha())

    def last_run(self) -> int:
        """The highest id that a folder has or had."""
        marked = (mark.suffix[1:] for mark in self._home.state.glob(f"{_LAST_RUN}.*"))
        return max(map(int, (*filter(_is_id, marked), *self.runs())), default=0)

    def save_last_run(self) -> None:
        """The id is in the name of an empty file, which needs no free block of the disk."""
        mark = self._home.state / f"{_LAST_RUN}.{self.last_run()}"
        with suppress(OSError):
            mark.touch()
            for older in set(self._home.state.glob(f"{_LAST_RUN}.*")) - {mark}:
                older.unlink()

    def make(self, run: str, facts: RunFacts) -> None:
        origin = {"project": str(facts.snapshot.project.root), "snapshot": facts.snapshot.id, "created": facts.created}
        self._home.run(run).mkdir(parents=True)
        (self._home.run(run) / "origin.json").write_text(json.dumps(origin))
        self.save_last_run()

    def add_snapshot(self, run: str, snapshot: str) -> None:
        if origin := self.origin(run):
            facts = asdict(origin) | {"project": str(origin.project), "later": [*origin.later, snapshot]}
            (draft := self._home.run(run) / "origin.new").write_text(json.dumps(facts))
            draft.replace(draft.with_suffix(".json"))

    def origin(self, run: str) -> Origin | None:
        try:
            origin = json.loads((self._home.run(run) / "origin.json").read_bytes())
            later = tuple(map(str, origin.get("later", ())))
            return Origin(Path(origin["project"]), str(origin["snapshot"]), float(origin["created"]), later)
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return None

    def is_unused(self, run: str) -> bool:
        """As a start leaves it that failed, or was killed, before its run was recorded."""
        with suppress(OSError):
            return set(os.listdir(self._home.run(run))) <= {"origin.json", "leases"}
        return False

    def save_runner(self, run: str, lane: str, token: str) -> None:
        file = self._home.lane(run, lane).folder / "runner"
        with suppress(OSError):
            file.write_text(token)

    def runner(self, run: str, lane: str) -> str | None:
        with suppress(OSError, ValueError):
            return (self._home.lane(run, lane).folder / "runner").read_text() or None
        return None

    def discarded(self) -> list[Path]:
        marks = (*self._home.runs.glob(f"*{_DISCARDED}"), *self._home.runs.glob(f"*/lanes/*{_DISCARDED}"))
        return [mark.with_suffix("") for mark in marks]

    @contextmanager
    def closed(self, run: str) -> Iterator[None]:
        """Meanwhile `check_open` fails, in every process."""
        with self._locked(run, lambda folder: take_lock(folder, f"discarding run {run}")):
            yield

    def check_open(self, run: str) -> None:
        try:
            with self._locked(run, lambda folder: fcntl.flock(folder, fcntl.LOCK_SH | fcntl.LOCK_NB)):
                return
        except BlockingIOError:
            raise FanlaneError(f"Run {run}, or a lane of it, is being discarded. Wait for that to end.") from None

    @contextmanager
    def _locked(self, run: str, take: Callable[[int], None]) -> Iterator[None]:
        try:
            descriptor = os.open(self._home.run(run), os.O_RDONLY)
        except OSError:
            yield
            return
        try:
            take(descriptor)
            yield
        finally:
            os.close(descriptor)


def discard_mark(folder: Path) -> Path:
    return folder.with_suffix(_DISCARDED)


def _is_id(name: str) -> bool:
    return name.isascii() and name.isdigit()
