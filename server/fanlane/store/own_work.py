"""Each lane's work on its own snapshot. It is kept from a run's first refresh on: until then, it is the result."""

from fanlane.model.own_work import OwnWork
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database


class OwnWorks:
    def __init__(self, database: Database) -> None:
        self._db = database

    def get(self, run: str, lane: str) -> OwnWork | None:
        body = self._db.value("SELECT body FROM own_work WHERE run = ? AND lane = ?", run, lane)
        return decode(OwnWork, body) if body else None

    def put(self, run: str, lane: str, work: OwnWork) -> None:
        self._db.execute("INSERT OR REPLACE INTO own_work VALUES (?, ?, ?)", run, lane, encode(OwnWork, work))
