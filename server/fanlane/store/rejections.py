"""Rejects and restores: which hunks are turned down, and a log of each run's from which they can be taken back."""

from collections.abc import Collection
from dataclasses import dataclass

from fanlane.store.accepts import UNDO_DEPTH
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database

type Mark = tuple[str, str | None]
"""A hunk, and the lane whose proposal of it is meant. Without a lane, the hunk itself."""


@dataclass(frozen=True)
class Rejection:
    """One reject, or one restore."""

    rejected: bool
    marks: tuple[Mark, ...]
    """Only those that it changed."""
    after_accept: int
    """The number of the last accept before it, of any project. That puts the two logs in one order."""


class Rejections:
    def __init__(self, database: Database) -> None:
        self._db = database

    def marks(self, run: str) -> set[Mark]:
        """What is rejected now."""
        query = """SELECT id, NULL FROM hunks WHERE run = ?1 AND rejected
        UNION ALL SELECT hunk, lane FROM proposals WHERE run = ?1 AND rejected"""
        return set(self._db.rows(query, run))

    def decide(self, run: str, marks: Collection[Mark], *, rejected: bool) -> None:
        with self._db.transaction():
            before = self.marks(run)
            self._set(run, marks, rejected)
            if changed := before ^ self.marks(run):
                last = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'accepts'") or 0
                body = encode(Rejection, Rejection(rejected, tuple(changed), last))
                self._db.execute("INSERT INTO rejections (run, body) VALUES (?, ?)", run, body)
                self._db.execute(
                    """DELETE FROM rejections WHERE number IN
                    (SELECT number FROM rejections WHERE run = ? ORDER BY number DESC LIMIT -1 OFFSET ?)""",
                    *(run, UNDO_DEPTH),
                )

    def carry_over(self, run: str, marks: Collection[Mark]) -> None:
        """Rejects the hunks that have taken the place of rejected ones. That is no decision, so it is not logged."""
        self._set(run, marks, True)

    def log(self, run: str) -> list[tuple[int, Rejection]]:
        """Newest first, each with its number."""
        rows = self._db.rows("SELECT number, body FROM rejections WHERE run = ? ORDER BY number DESC", run)
        return [(number, decode(Rejection, body)) for number, body in rows]

    def revert(self, run: str, number: int, rejection: Rejection) -> None:
        with self._db.transaction():
            self._set(run, rejection.marks, not rejection.rejected)
            self._db.execute("DELETE FROM rejections WHERE number = ?", number)

    def _set(self, run: str, marks: Collection[Mark], rejected: bool) -> None:
        self._db.execute_many(
            "UPDATE hunks SET rejected = ? WHERE run = ? AND id = ?",
            [(rejected, run, hunk) for hunk, lane in marks if not lane],
        )
        self._db.execute_many(
            "UPDATE proposals SET rejected = ? WHERE run = ? AND hunk = ? AND lane = ?",
            [(rejected, run, hunk, lane) for hunk, lane in marks if lane],
        )
