"""What lanes propose, and what the user has said of it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import attrgetter

from fanlane.model.files import Change
from fanlane.model.hunk import Adjustment, Hunk, Offer
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database
from fanlane.store.rejections import Rejection, Rejections

_CHANGES = tuple[Change, ...]
_FORM = ("how", "text", "replaced", "stood", "passage_before", "passage_after")
_standing = attrgetter("lanes", "former_lanes", "accepted", "rejected", "rejected_lanes", "adjustments")


class Hunks:
    def __init__(self, database: Database) -> None:
        self._db, self.rejections = database, Rejections(database)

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

    def forget_all_but(self, run: str, hunks: Collection[str]) -> None:
        """For a run whose base moves on. Accepts stay in the undo log."""
        with self._db.transaction():
            known = {name for (name,) in self._db.rows("SELECT id FROM hunks WHERE run = ?", run)}
            self._db.execute_many("DELETE FROM hunks WHERE run = ? AND id = ?", [(run, it) for it in known - {*hunks}])
            self._touch(run)

    def lanes_with_results(self, run: str) -> set[str]:
        return {lane for (lane,) in self._db.rows("SELECT lane FROM results WHERE run = ?", run)}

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
        """A hunk never changes, so those of `known`, the run's earlier offers, are not read again."""
        earlier = {offer.hunk.id: offer for offer in known}
        hunks = {name: offer.hunk for name, offer in earlier.items()}
        with self._db.transaction(write=False):
            chosen = "FROM hunks WHERE run = ? AND (accepted OR NOT ?)"
            query = f"SELECT id, accepted, rejected {chosen} ORDER BY rowid"
            if not (decisions := self._db.rows(query, run, accepted_only)):
                return []
            if any(name not in hunks for name, _, _ in decisions):
                bodies = self._db.rows(f"SELECT id, body {chosen}", run, accepted_only)
                hunks |= {name: decode(Hunk, body) for name, body in bodies if name not in hunks}
            query = "SELECT hunk, lane, current, rejected FROM proposals WHERE run = ? ORDER BY length(lane), lane"
            proposals, adjustments = self._db.rows(query, run), self._adjustments(run)
        current, former, rejecting = (dict[str, tuple[str, ...]]() for _ in range(3))
        for name, lane, is_current, is_rejected in proposals:
            lanes = current if is_current else former
            lanes[name] = (*lanes.get(name, ()), lane)
            if is_rejected:
                rejecting[name] = (*rejecting.get(name, ()), lane)
        offers = []
        for name, accepted, rejected in decisions:
            now = (
                current.get(name, ()),
                former.get(name, ()),
                accepted,
                bool(rejected),
                rejecting.get(name, ()),
                adjustments.get(name, ()),
            )
            # The same object, where it can be, makes later comparisons quick.
            before = earlier.get(name)
            offers.append(before if before and _standing(before) == now else Offer(hunks[name], *now))
        return offers

    def _adjustments(self, run: str) -> dict[str, tuple[Adjustment, ...]]:
        query = f"SELECT hunk, {', '.join(_FORM)}, accept FROM adjustments WHERE run = ? ORDER BY accept DESC"
        found: dict[str, tuple[Adjustment, ...]] = {}
        for name, *values in self._db.rows(query, run):
            found[name] = (*found.get(name, ()), Adjustment(*values))
        return found

    def set_accepted(self, run: str, accepts: Mapping[str, int | None]) -> None:
        """Taking a hunk also lifts its rejection, so that undo offers it again."""
        with self._db.transaction():
            rows = [(number, run, hunk) for hunk, number in accepts.items()]
            self._db.execute_many("UPDATE hunks SET accepted = ? WHERE run = ? AND id = ?", rows)
            self._lift(run, [hunk for hunk, number in accepts.items() if number is not None])

    def adjust(self, run: str, accept: int, adjusted: Mapping[str, Adjustment]) -> None:
        # The hunk may have gone with its lane while the accept was being written.
        self._db.execute_many(
            f"INSERT INTO adjustments SELECT run, id, ?{', ?' * len(_FORM)} FROM hunks WHERE run = ? AND id = ?",
            [(accept, *attrgetter(*_FORM)(each), run, hunk) for hunk, each in adjusted.items()],
        )

    def drop_adjustments(self, run: str, accept: int) -> None:
        """Also lifts the rejection of what they left over, so that undo offers the whole hunk again."""
        with self._db.transaction():
            rows = self._db.rows("SELECT hunk FROM adjustments WHERE run = ? AND accept = ?", run, accept)
            self._db.execute("DELETE FROM adjustments WHERE run = ? AND accept = ?", run, accept)
            self._lift(run, [hunk for (hunk,) in rows])

    def reject(self, run: str, hunks: Collection[str], lane: str | None = None) -> None:
        """With a lane, only that lane's proposal of each hunk is rejected."""
        with self._db.transaction():
            self.rejections.decide(run, [(hunk, lane) for hunk in hunks], rejected=True)
            self._touch(run)

    def restore(self, run: str, hunks: Collection[str]) -> None:
        with self._db.transaction():
            named = set(hunks)
            marks = [mark for mark in self.rejections.marks(run) if mark[0] in named]
            self.rejections.decide(run, marks, rejected=False)
            self._touch(run)

    def revert(self, run: str, number: int, rejection: Rejection) -> None:
        """Takes back one entry of `rejections`."""
        with self._db.transaction():
            self.rejections.revert(run, number, rejection)
            self._touch(run)

    def _lift(self, run: str, hunks: Collection[str]) -> None:
        rows = [(run, hunk) for hunk in hunks]
        self._db.execute_many("UPDATE hunks SET rejected = 0 WHERE run = ? AND id = ?", rows)
        self._db.execute_many("UPDATE proposals SET rejected = 0 WHERE run = ? AND hunk = ?", rows)
        self._touch(run)

    def _touch(self, run: str) -> None:
        self._db.execute(
            "UPDATE runs SET revision = revision + 1, review_revision = review_revision + 1 WHERE id = ?", run
        )
