"""Runs, their lanes, the processes that work for them, and the orders that wait for those."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Lane, Order, lane_id
from fanlane.model.run import Lease, Run, RunFacts, Tally
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database
from fanlane.store.folders import Folders, Origin, discard_mark
from fanlane.store.paths import Paths


@lru_cache(256)
def _lane(body: str) -> Lane:
    """A run is read again whenever any part of it changes, and most of its lanes are then as they were."""
    lane: Lane = decode(Lane, body)
    return lane


class Runs:
    def __init__(self, database: Database, home: Paths, folders: Folders) -> None:
        self._db, self._home, self._folders = database, home, folders

    def create(self, facts: RunFacts) -> str:
        """No id is used twice, even if the database has forgotten it."""
        project = os.fsencode(facts.snapshot.project.root)
        with self._db.transaction():
            last = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'runs'") or 0
            run = str(max(last, self._folders.last_run()) + 1)
            statement = "INSERT INTO runs (id, project, facts) VALUES (?, ?, ?)"
            self._db.execute(statement, run, project, encode(RunFacts, facts))
            try:
                self._folders.make(run, facts)
            except OSError as error:
                raise FanlaneError(
                    f"{self._home.run(run)} cannot be made ({error.strerror}). Put that right, then try again."
                ) from error
            self._home.reserve.fill()
        return run

    def get(self, run: str) -> Run | None:
        with self._db.transaction(write=False):
            found = self._db.rows("SELECT id, facts, revision, review_revision FROM runs WHERE id = ?", run)
            if not found:
                return None
            ((number, facts, revision, review_revision),) = found
            lanes = self._db.rows("SELECT body FROM lanes WHERE run = ? ORDER BY length(id), id", run)
            return Run(
                str(number),
                decode(RunFacts, facts),
                tuple(_lane(body) for (body,) in lanes),
                tuple(lease for lease in self.leases() if lease.run == str(number)),
                self._tallies(run),
                revision,
                review_revision,
            )

    def _tallies(self, run: str) -> dict[str, Tally]:
        """A hunk of which some lines are accepted is open until the rest is decided."""
        rows = self._db.rows(
            """SELECT lane, count(*),
                sum(accepted IS NOT NULL AND (how IS NOT 'lines' OR hunks.rejected OR proposals.rejected)),
                sum(accepted IS NULL AND (hunks.rejected OR proposals.rejected))
            FROM proposals JOIN hunks ON hunks.run = proposals.run AND id = proposals.hunk
            LEFT JOIN adjustments ON adjustments.run = hunks.run AND adjustments.hunk = id AND accept = accepted
            WHERE hunks.run = ? AND current GROUP BY lane""",
            run,
        )
        return {lane: Tally(*counts) for lane, *counts in rows}

    def revisions(self, projects: Collection[Path]) -> dict[str, int]:
        """Each run of these projects with its revision, newest first."""
        marks = ",".join("?" * len(projects))
        query = f"SELECT id, revision FROM runs WHERE project IN ({marks}) ORDER BY id DESC"
        return {str(run): revision for run, revision in self._db.rows(query, *map(os.fsencode, projects))}

    def descriptions(self, projects: Collection[Path]) -> dict[str, str]:
        """Each run of these projects with its task, agents and models as one text, newest first."""
        query = f"""SELECT id, json_extract(facts, '$.task') || ' ' || ifnull((
                SELECT group_concat(
                    json_extract(body, '$.spec.agent') || ifnull(':' || json_extract(body, '$.spec.model'), ''), ' '
                ) FROM lanes WHERE run = runs.id
            ), '') FROM runs WHERE project IN ({",".join("?" * len(projects))}) ORDER BY id DESC"""
        return {str(run): text for run, text in self._db.rows(query, *map(os.fsencode, projects))}

    def revision(self, run: str) -> int | None:
        revision: int | None = self._db.value("SELECT revision FROM runs WHERE id = ?", run)
        return revision

    def refreshes(self, run: str) -> int | None:
        """How often its base has moved on."""
        query = "SELECT ifnull(json_array_length(facts, '$.earlier'), 0) FROM runs WHERE id = ?"
        count: int | None = self._db.value(query, run)
        return count

    def projects(self) -> list[Path]:
        return [Path(os.fsdecode(project)) for (project,) in self._db.rows("SELECT DISTINCT project FROM runs")]

    def snapshots(self) -> set[str]:
        """Those that runs need, with or without a record. A folder that does not say which may need any."""
        origins = self.unrecorded().values()
        needed = {snapshot for (snapshot,) in self._db.rows("SELECT json_extract(facts, '$.snapshot.id') FROM runs")}
        query = "SELECT json_extract(value, '$.id') FROM runs, json_each(facts, '$.earlier')"
        needed |= {snapshot for (snapshot,) in self._db.rows(query)}
        if None in origins:
            needed |= {path.name for path in self._home.snapshots.glob("snapshots/*")}
        return needed | {snapshot for origin in origins if origin for snapshot in (origin.snapshot, *origin.later)}

    def unrecorded(self) -> dict[str, Origin | None]:
        """The runs whose folders hold something that the database does not know, and the user did not discard."""
        origins = {run: self._folders.origin(run) for run in self._folders.runs()}
        for run, created in self._db.rows("SELECT id, json_extract(facts, '$.created') FROM runs"):
            if (origin := origins.get(str(run))) is None or origin.is_of(created):
                origins.pop(str(run), None)
        return {
            run: origin
            for run, origin in origins.items()
            if not discard_mark(self._home.run(run)).exists()
            and not self._folders.is_unused(run)
            and self._home.run(run).exists()
        }

    def change(self, run: str, change: Callable[[RunFacts], RunFacts]) -> None:
        with self._db.transaction():
            if facts := self._db.value("SELECT facts FROM runs WHERE id = ?", run):
                changed = encode(RunFacts, change(decode(RunFacts, facts)))
                self._db.execute("UPDATE runs SET facts = ?, revision = revision + 1 WHERE id = ?", changed, run)

    def update(self, run: str, **fields: Any) -> None:
        self.change(run, lambda facts: replace(facts, **fields))

    def delete(self, run: str) -> None:
        self._db.execute("DELETE FROM runs WHERE id = ?", run)

    def add_lane(self, run: str, lane: Lane) -> Lane:
        """Gives the lane the run's next id. That of a discarded lane is not used again."""
        with self._db.transaction():
            made, taken = self._db.value("SELECT lanes_made FROM runs WHERE id = ?", run), self._folders.lanes(run)
            position = next(each for each in count(made) if lane_id(each) not in taken)
            lane = replace(lane, id=lane_id(position))
            self._db.execute("INSERT INTO lanes VALUES (?, ?, ?)", run, lane.id, encode(Lane, lane))
            copy = "INSERT INTO own_work SELECT run, ?, body FROM own_work WHERE run = ? AND lane = ?"
            self._db.execute(copy, lane.id, run, lane.parent)
            self._db.execute("UPDATE runs SET lanes_made = ?, revision = revision + 1 WHERE id = ?", position + 1, run)
        return lane

    def change_lane(self, run: str, lane: str, change: Callable[[Lane], Lane]) -> None:
        """A lane that has been discarded meanwhile is left alone."""
        with self._db.transaction():
            if body := self._db.value("SELECT body FROM lanes WHERE run = ? AND id = ?", run, lane):
                after = change(before := decode(Lane, body))
                self._db.execute("UPDATE lanes SET body = ? WHERE run = ? AND id = ?", encode(Lane, after), run, lane)
                if before.question and before.question.request and after.question != before.question:
                    self._db.forget_deleted()  # A form may have held a password.
                if before.is_at_work and not after.is_at_work:  # Its diff is no longer a live one.
                    self._db.execute("UPDATE runs SET review_revision = review_revision + 1 WHERE id = ?", run)
                self._touch(run)

    def put_lane(self, run: str, lane: Lane) -> None:
        self.change_lane(run, lane.id, lambda _: lane)

    def update_lane(self, run: str, lane: str, **fields: Any) -> None:
        self.change_lane(run, lane, lambda before: replace(before, **fields))

    def delete_lane(self, run: str, lane: str) -> None:
        with self._db.transaction():
            self._db.execute(  # So that `Run.diff_revision` does not fall.
                """UPDATE runs SET review_revision = review_revision + ifnull(
                    (SELECT json_extract(body, '$.edits') FROM lanes WHERE run = ?1 AND id = ?2), 0
                ) WHERE id = ?1""",
                *(run, lane),
            )
            self._db.execute("DELETE FROM lanes WHERE run = ? AND id = ?", run, lane)
            self._touch(run)

    def leases(self) -> list[Lease]:
        rows = self._db.rows("SELECT token, run, pid, drives FROM leases ORDER BY rowid")
        return [Lease(token, str(run), pid, bool(drives)) for token, run, pid, drives in rows]

    def put_lease(self, lease: Lease) -> None:
        with self._db.transaction():
            self._db.execute("INSERT INTO leases VALUES (?, ?, ?, ?)", lease.token, lease.run, lease.pid, lease.drives)
            self._touch(lease.run)

    def set_pid(self, lease: Lease, pid: int) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE leases SET pid = ? WHERE token = ?", pid, lease.token)
            self._touch(lease.run)

    def stop_driving(self, lease: Lease) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE leases SET drives = 0 WHERE token = ?", lease.token)
            self._touch(lease.run)

    def end_lease(self, lease: Lease) -> None:
        with self._db.transaction():
            query = "SELECT id FROM lanes WHERE run = ? AND json_extract(body, '$.runner') = ?"
            for (lane,) in self._db.rows(query, lease.run, lease.token):
                self._folders.save_runner(lease.run, lane, lease.token)
            query = """SELECT lanes.id FROM lanes, json_each(body, '$.waiting')
            WHERE run = ? AND json_extract(value, '$.runner') = ?"""
            for (lane,) in self._db.rows(query, lease.run, lease.token):
                self.change_lane(lease.run, lane, Lane.holding_back)
            self._db.execute("DELETE FROM leases WHERE token = ?", lease.token)
            self._touch(lease.run)

    def order(self, lease: str, lane: str | None, order: Order) -> None:
        """Without a lane, the order is to the runner itself. One that has ended gets none."""
        self._db.execute(
            "INSERT INTO orders (lease, lane, body) SELECT token, ?, ? FROM leases WHERE token = ?",
            *(lane, encode(Order, order), lease),
        )

    def take_orders(self, lease: str) -> list[tuple[str | None, Order]]:
        rows = self._db.rows("SELECT id, lane, body FROM orders WHERE lease = ? ORDER BY id", lease)
        if rows:
            self._db.execute("DELETE FROM orders WHERE lease = ? AND id <= ?", lease, rows[-1][0])
        return [(lane, decode(Order, body)) for _, lane, body in rows]

    def _touch(self, run: str) -> None:
        self._db.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", run)
