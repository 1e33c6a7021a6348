"""Where things are kept."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.store.objects import Objects
from fanlane.store.space import SPARE, Reserve


@dataclass(frozen=True)
class Paths:
    state: Path
    cache: Path

    def make(self) -> None:
        """It will hold copies of the user's projects, so it is theirs alone."""
        try:
            self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.state.chmod(0o700)
        except OSError as error:
            raise FanlaneError(
                f"{self.state} cannot be made ({error.strerror}). Set XDG_STATE_HOME to a folder of yours."
            ) from None

    @property
    def database(self) -> Path:
        return self.state / "state.db"

    @property
    def reserve(self) -> Reserve:
        return Reserve(self.state / "state.reserve")

    @property
    def snapshots(self) -> Path:
        return self.state / "snapshots"

    @property
    def providers(self) -> Path:
        return self.state / "providers"

    @property
    def adapters(self) -> Path:
        return self.cache / "agents"

    @property
    def browser(self) -> Path:
        """Has the npm packages of a browser lane and of previews."""
        return self.cache / "browser"

    @property
    def undo(self) -> Path:
        return self.state / "undo"

    def journal(self, project: Path) -> Path:
        return self.undo / _name_of(project)

    @property
    def all_builds(self) -> Path:
        return self.state / "builds"

    def builds(self, project: Path) -> Path:
        """fanlane's own build caches for a project."""
        return self.all_builds / _name_of(project)

    def undo_contents(self, project: Path) -> Objects:
        """The contents that undo needs. They outlive the run that they came from."""
        return Objects(self.journal(project) / "objects", durable=True)

    def undo_copies(self, project: Path) -> Path:
        """Has a folder for each undo that replaced more than its accept wrote, with those files as they were."""
        return self.journal(project) / "copies"

    @property
    def runs(self) -> Path:
        return self.state / "runs"

    def run(self, run: str) -> Path:
        return self.runs / run

    def objects(self, run: str) -> Objects:
        return Objects(self.run(run) / "objects", spare=SPARE)

    def status_page(self, run: str) -> Path:
        return self.run(run) / f"run-{run}.md"

    def results(self, run: str) -> Path:
        """What the check command gave on the run's lanes."""
        return self.run(run) / "results"

    def budget(self, run: str) -> Path:
        """The brokers' record of the run's total budget."""
        return self.run(run) / "budget"

    def absorbed(self, run: str, refresh: int) -> Path:
        return self.run(run) / f"accepted-{refresh}.json"

    def setup_log(self, run: str) -> Path:
        return self.run(run) / "setup.log"

    def runner_log(self, run: str) -> Path:
        return self.run(run) / "runner.log"

    def lease(self, run: str, token: str) -> Path:
        """A folder for the lock and the passing files of one process."""
        return self.run(run) / "leases" / token

    def page_address(self, run: str, lease: str, lane: str) -> Path:
        """Has the address of a browser lane's page, token and all. It goes with the lease."""
        return self.lease(run, lease) / f"page-{lane}"

    def lane(self, run: str, lane: str) -> "LaneHome":
        return LaneHome(self.run(run) / "lanes" / lane, lane)


@dataclass(frozen=True)
class LaneHome:
    folder: Path
    lane: str

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def packages(self) -> Path:
        return self.folder / "packages"

    @property
    def turns(self) -> Path:
        return self.folder / "turns"

    @property
    def given(self) -> Path:
        return self.folder / "given"

    def attached_to(self, follow_up: str) -> Path:
        """Has a follow-up's files until its turn begins."""
        return self.folder / "attached" / follow_up

    @property
    def transcript(self) -> Path:
        return self.folder / f"lane-{self.lane}.log"

    @property
    def network_log(self) -> Path:
        return self.folder / "network.jsonl"


def _name_of(project: Path) -> str:
    return hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
