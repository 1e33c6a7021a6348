"""The one handle on all stored state."""

import os
from pathlib import Path
from typing import Literal

from fanlane.model.run import LaneStats
from fanlane.store.accepts import Accepts
from fanlane.store.codec import decode, encode
from fanlane.store.comments import Comments
from fanlane.store.database import Database
from fanlane.store.folders import Folders
from fanlane.store.hunks import Hunks
from fanlane.store.lane_records import LaneRecords
from fanlane.store.own_work import OwnWorks
from fanlane.store.paths import Paths
from fanlane.store.runs import Runs

type Memory = Literal["trusted-config", "trusted-requests", "last-choice", "under-review"]


class Store:
    def __init__(self, home: Paths, *, durable: bool = True) -> None:
        self.home = home
        self.database = Database(home.database, home.reserve, durable=durable)
        self.folders = Folders(home)
        self.runs = Runs(self.database, home, self.folders)
        self.hunks = Hunks(self.database)
        self.own_work = OwnWorks(self.database)
        self.accepts = Accepts(self.database)
        self.comments = Comments(self.database, self.runs)
        self.lane_records = LaneRecords(self.database)

    def recall(self, project: Path, key: Memory) -> str | None:
        query = "SELECT value FROM projects WHERE project = ? AND key = ?"
        value: str | None = self.database.value(query, os.fsencode(project), key)
        return value

    def remember(self, project: Path, key: Memory, value: str | None) -> None:
        if value is None:
            self.database.execute("DELETE FROM projects WHERE project = ? AND key = ?", os.fsencode(project), key)
        else:
            self.database.execute("INSERT OR REPLACE INTO projects VALUES (?, ?, ?)", os.fsencode(project), key, value)

    def add_lane_stats(self, stats: LaneStats) -> None:
        self.database.execute("INSERT INTO outturns VALUES (?)", encode(LaneStats, stats))

    def lane_stats(self) -> list[LaneStats]:
        """Those of the lanes that have been discarded."""
        return [decode(LaneStats, body) for (body,) in self.database.rows("SELECT body FROM outturns")]

    def past_costs(self, agent: str, model: str | None, most: int) -> list[float]:
        """Of the latest typical lanes, discarded or not. It reads no run whole, since a run's start waits for it."""
        query = """SELECT cost FROM (
                SELECT run, json_extract(body, '$.usage.cost') AS cost FROM lanes JOIN runs ON runs.id = run
                WHERE json_extract(body, '$.spec.agent') = ?1 AND json_extract(body, '$.spec.model') IS ?2
                AND json_extract(body, '$.state') = 'done' AND json_extract(body, '$.parent') IS NULL
                AND json_extract(body, '$.is_referee') IS NOT 1 AND json_extract(facts, '$.settings.plan') IS NOT 1
                UNION ALL
                SELECT CAST(json_extract(body, '$.run') AS INTEGER), json_extract(body, '$.cost') FROM outturns
                WHERE json_extract(body, '$.agent') = ?1 AND json_extract(body, '$.model') IS ?2
                AND json_extract(body, '$.is_typical') IS NOT 0
            ) WHERE cost > 0 ORDER BY run DESC LIMIT ?3"""
        return [cost for (cost,) in self.database.rows(query, agent, model, most)]
