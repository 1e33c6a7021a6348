"""What the user has seen of a lane, and what its agent has heard. Both are too large to be rewritten with the lane."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from fanlane.model.files import Change
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database

type Moment = Literal["looked", "seen"]
"""`looked` is the user's latest look. `seen` is their latest before the lane's turn, so looking clears no mark."""


@dataclass(frozen=True)
class Look:
    """A lane's work as the user saw it."""

    changes: tuple[Change, ...]
    hunks: Mapping[str, str]
    """For each id, a digest of what the hunk says, which outlasts a refresh as the id does not."""


class LaneRecords:
    def __init__(self, database: Database) -> None:
        self._db = database

    def look(self, run: str, lane: str, moment: Moment) -> Look | None:
        body = self._get(run, lane, moment)
        return decode(Look, body) if body else None

    def put_look(self, run: str, lane: str, look: Look) -> None:
        self._put(run, lane, "looked", encode(Look, look))

    def begin_turn(self, run: str, lane: str) -> None:
        if body := self._get(run, lane, "looked"):
            self._put(run, lane, "seen", body)

    def changes_seen(self, run: str) -> list[Change]:
        rows = self._db.rows("SELECT body FROM lane_records WHERE run = ? AND key IN ('looked', 'seen')", run)
        return [change for (body,) in rows for change in decode(Look, body).changes]

    def told(self, run: str, lane: str) -> dict[str, str]:
        """The decisions that its agent has heard of, by the digest of each hunk."""
        told: dict[str, str] = decode(dict[str, str], self._get(run, lane, "told") or "{}")
        return told

    def put_told(self, run: str, lane: str, told: Mapping[str, str]) -> None:
        self._put(run, lane, "told", encode(dict[str, str], dict(told)))

    def _get(self, run: str, lane: str, key: str) -> str | None:
        query = "SELECT body FROM lane_records WHERE run = ? AND lane = ? AND key = ?"
        body: str | None = self._db.value(query, run, lane, key)
        return body

    def _put(self, run: str, lane: str, key: str, body: str) -> None:
        """A lane that has been discarded meanwhile gets no record."""
        statement = "INSERT OR REPLACE INTO lane_records SELECT run, id, ?, ? FROM lanes WHERE run = ? AND id = ?"
        self._db.execute(statement, key, body, run, lane)
