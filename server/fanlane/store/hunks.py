"""What lanes propose, and what the user has said of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from fanlane.model.files import Change
from fanlane.model.hunk import Hunk, Offer
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database

_CHANGES = tuple[Change, ...]


class Hunks:
    def __init__(self, database: Database) -> None:
        self._db = database

    def propose(self, run: str, lane: str, changes: Sequence[Change], hunks: Sequence[Hunk]) -> None:
        """Replaces a lane's result. Decisions on the hunks that it still proposes stand."""
        rows = [(run, hunk.id, encode(Hunk, hunk)) for hunk in hunks]
        body = encode(_CHANGES, tuple(changes))
        with self._db.transaction():
            self._db.execute("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", run, lane, body)
            self._db.execute("UPDATE proposals SET current = 0 WHERE run = ? AND lane = ?", run, lane)
            self._db.execute_many("INSERT OR IGNORE INTO hunks (run, id, body) VALUES (?, ?, ?)", rows)
            self._db.execute_many(
                "INSERT INTO proposals (run, hunk, lane) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET current = 1",
                [(run, hunk.id, lane) for hunk in hunks],
            )
            self._drop_orphans(run, lane)

    def withdraw(self, run: str, lane: str) -> None:
        with self._db.transaction():
            self._db.execute("UPDATE proposals SET current = 0 WHERE run = ? AND lane = ?", run, lane)
            self._drop_orphans(run, lane)

    def suspend(self, run: str, lane: str) -> None:
        """Takes an uncollected lane's hunks off offer. Decisions on those that it then proposes again stand."""
        with self._db.transaction():
            self._db.execute("DELETE FROM results WHERE run = ? AND lane = ?", run, lane)
            self._db.execute("UPDATE proposals SET current = 0 WHERE run = ? AND lane = ?", run, lane)
            self._touch(run)

    def _drop_orphans(self, run: str, lane: str) -> None:
        # An accepted hunk stays: without it, its lines would look like the user's typing.
        self._db.execute(
            """DELETE FROM hunks WHERE run = ?1 AND accepted IS NULL
            AND id NOT IN (SELECT hunk FROM proposals WHERE run = ?1 AND (current OR lane IN (
                SELECT id FROM lanes WHERE run = ?1 AND id != ?2 AND json_extract(body, '$.uncollected')
            )))""",
            run,
            lane,
        )
        self._touch(run)

    def result(self, run: str, lane: str) -> tuple[Change, ...]:
        body = self._db.value("SELECT changes FROM results WHERE run = ? AND lane = ?", run, lane)
        return decode(_CHANGES, body) if body else ()

    def offers(self, run: str, *, accepted_only: bool = False, known: Iterable[Offer] = ()) -> list[Offer]:
        """A hunk never changes, so those of `known`, the run's earlier offers, are not decoded again."""
        decoded = {offer.hunk.id: offer.hunk for offer in known}
        with self._db.transaction(write=False):
            query = (
                "SELECT id, body, accepted, rejected FROM hunks WHERE run = ? AND (accepted OR NOT ?) ORDER BY rowid"
            )
            if not (hunks := self._db.rows(query, run, accepted_only)):
                return []
            query = "SELECT hunk, lane, current, rejected FROM proposals WHERE run = ? ORDER BY length(lane), lane"
            lanes: dict[str, tuple[list[str], list[str], list[str]]] = {hunk: ([], [], []) for hunk, *_ in hunks}
            for hunk, lane, is_current, is_rejected in self._db.rows(query, run):
                if hunk in lanes:
                    current, former, rejecting = lanes[hunk]
                    (current if is_current else former).append(lane)
                    if is_rejected:
                        rejecting.append(lane)
        return [
            Offer(
                decoded.get(hunk) or decode(Hunk, body),
                tuple(current),
                tuple(former),
                accepted,
                bool(rejected),
                tuple(rejecting),
            )
            for (hunk, body, accepted, rejected), (current, former, rejecting) in zip(
                hunks, lanes.values(), strict=True
            )
        ]

    def set_accepted(self, run: str, accepts: Mapping[str, int | None]) -> None:
        """Taking a hunk also lifts its rejection, so that undo offers it again."""
        with self._db.transaction():
            rows = [(number, run, hunk) for hunk, number in accepts.items()]
            self._db.execute_many("UPDATE hunks SET accepted = ? WHERE run = ? AND id = ?", rows)
            self.restore(run, [hunk for hunk, number in accepts.items() if number is not None])

    def reject(self, run: str, hunks: Collection[str], lane: str | None = None) -> None:
        """With a lane, only that lane's proposal of each hunk is rejected."""
        with self._db.transaction():
            if lane:
                statement = "UPDATE proposals SET rejected = 1 WHERE run = ? AND hunk = ? AND lane = ?"
                self._db.execute_many(statement, [(run, hunk, lane) for hunk in hunks])
            else:
                statement = "UPDATE hunks SET rejected = 1 WHERE run = ? AND id = ?"
                self._db.execute_many(statement, [(run, hunk) for hunk in hunks])
            self._touch(run)

    def restore(self, run: str, hunks: Collection[str]) -> None:
        rows = [(run, hunk) for hunk in hunks]
        with self._db.transaction():
            self._db.execute_many("UPDATE hunks SET rejected = 0 WHERE run = ? AND id = ?", rows)
            self._db.execute_many("UPDATE proposals SET rejected = 0 WHERE run = ? AND hunk = ?", rows)
            self._touch(run)

    def _touch(self, run: str) -> None:
        self._db.execute(
            "UPDATE runs SET revision = revision + 1, review_revision = review_revision + 1 WHERE id = ?", run
        )
