"""What is photographed, and what its pictures depend on."""

from dataclasses import dataclass, replace

from fanlane.model.files import Change
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.preview import BASE
from fanlane.model.run import Run
from fanlane.runner.checks.cache import digest
from fanlane.store.store import Store
from fanlane.workspace.lane.saved_folders import find_saved


@dataclass(frozen=True)
class Subject:
    """The base, or a lane's result."""

    id: str
    spec: LaneSpec
    changes: tuple[Change, ...]
    key: str
    """Subjects with the same key share their pictures."""
    stamp: str
    """Also changes with a lane's turn, which may have installed packages that the key does not know of yet."""
    is_ready: bool


def as_apps_see(run: Run) -> Run:
    if (today := run.facts.for_apps) is None:
        return run
    return replace(run, facts=replace(run.facts, settings=today.settings, surroundings=today.surroundings))


def conditions(run: Run) -> str:
    """All that a run's pictures have in common."""
    facts = as_apps_see(run).facts
    settings = facts.settings
    assert facts.previews
    reach = settings.keyless.hosts, settings.keyless.ports
    return digest(
        facts.snapshot.id, facts.previews.app, facts.previews.round, facts.surroundings, settings.setup, reach
    )


def is_ready(run: Run, lane: Lane) -> bool:
    """Whether its result is final for now. A kept sandbox changes nothing by itself."""
    return lane.has_ended and not lane.uncollected and (not lane.is_held or run.facts.settings.keep_sandbox)


def is_set_up(run: Run) -> bool:
    """By the time that a lane has its files, its runner has made the setup and the image, which the base needs too."""
    return any(lane.footprint or lane.state == "done" for lane in run.lanes)


def has_app(lane: Lane) -> bool:
    """False for one that stopped with nothing to show."""
    return bool(lane.state == "done" or not lane.has_ended or lane.files or lane.uncollected)


def subjects(store: Store, run: Run) -> dict[str, Subject]:
    """The base, and then each lane that has an app."""
    shared, first = conditions(run), replace(run.lanes[0].spec, installed=None)

    def key_of(spec: LaneSpec, changes: tuple[Change, ...], packages: str | None) -> str:
        return digest(shared, (first.provider, first.image), (spec.provider, spec.image), changes, packages)

    is_base_ready = is_set_up(run) or all(lane.has_ended for lane in run.lanes)
    found = {BASE: Subject(BASE, first, (), key := key_of(first, (), None), key, is_base_ready)}
    for lane in run.attempts:
        if has_app(lane):
            changes, saved = store.hunks.result(run.id, lane.id), find_saved(store.home.lane(run.id, lane.id).packages)
            key, spec = key_of(lane.spec, changes, saved.id if saved else None), replace(lane.spec, installed=None)
            found[lane.id] = Subject(lane.id, spec, changes, key, f"{key}-{lane.turn}", is_ready(run, lane))
    return found
