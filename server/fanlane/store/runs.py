"""Runs, their lanes, the processes that work for them, and the orders that wait for those."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from fanlane.model.lane import Lane, Order, lane_id
from fanlane.model.run import Lease, Run, RunFacts, Tally
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database


class Runs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def create(self, facts: RunFacts) -> str:
        project = os.fsencode(facts.snapshot.project.root)
        self._db.execute("INSERT INTO runs (project, facts) VALUES (?, ?)", project, encode(RunFacts, facts))
        return str(self._db.value("SELECT last_insert_rowid()"))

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
                tuple(decode(Lane, body) for (body,) in lanes),
                tuple(lease for lease in self.leases() if lease.run == str(number)),
                self._tallies(run),
                revision,
                review_revision,
            )

    def _tallies(self, run: str) -> dict[str, Tally]:
        rows = self._db.rows(
            """SELECT lane, count(*), count(accepted), sum(accepted IS NULL AND (hunks.rejected OR proposals.rejected))
            FROM proposals JOIN hunks ON hunks.run = proposals.run AND id = hunk
            WHERE hunks.run = ? AND current GROUP BY lane""",
            run,
        )
        return {lane: Tally(*counts) for lane, *counts in rows}

    def revisions(self, projects: Collection[Path]) -> dict[str, int]:
        """Each run of these projects with its revision, newest first."""
        marks = ",".join("?" * len(projects))
        query = f"SELECT id, revision FROM runs WHERE project IN ({marks}) ORDER BY id DESC"
        return {str(run): revision for run, revision in self._db.rows(query, *map(os.fsencode, projects))}

    def revision(self, run: str) -> int | None:
        revision: int | None = self._db.value("SELECT revision FROM runs WHERE id = ?", run)
        return revision

    def projects(self) -> list[Path]:
        return [Path(os.fsdecode(project)) for (project,) in self._db.rows("SELECT DISTINCT project FROM runs")]

    def snapshots(self) -> set[str]:
        return {snapshot for (snapshot,) in self._db.rows("SELECT json_extract(facts, '$.snapshot.id') FROM runs")}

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
            lane = replace(lane, id=lane_id(self._db.value("SELECT lanes_made FROM runs WHERE id = ?", run)))
            self._db.execute("INSERT INTO lanes VALUES (?, ?, ?)", run, lane.id, encode(Lane, lane))
            self._db.execute("UPDATE runs SET lanes_made = lanes_made + 1, revision = revision + 1 WHERE id = ?", run)
        return lane

    def change_lane(self, run: str, lane: str, change: Callable[[Lane], Lane]) -> None:
        """A lane that has been discarded meanwhile is left alone."""
        with self._db.transaction():
            if body := self._db.value("SELECT body FROM lanes WHERE run = ? AND id = ?", run, lane):
                changed = encode(Lane, change(decode(Lane, body)))
                self._db.execute("UPDATE lanes SET body = ? WHERE run = ? AND id = ?", changed, run, lane)
                self._touch(run)

    def put_lane(self, run: str, lane: Lane) -> None:
        self.change_lane(run, lane.id, lambda _: lane)

    def update_lane(self, run: str, lane: str, **fields: Any) -> None:
        self.change_lane(run, lane, lambda before: replace(before, **fields))

    def delete_lane(self, run: str, lane: str) -> None:
        with self._db.transaction():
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
