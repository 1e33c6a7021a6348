"""The comments that wait to be sent."""

from dataclasses import replace

from fanlane.model.comment import Comment
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database
from fanlane.store.runs import Runs


class Comments:
    def __init__(self, database: Database, runs: Runs) -> None:
        self._db, self._runs = database, runs

    def of(self, run: str) -> list[Comment]:
        """Oldest first."""
        rows = self._db.rows("SELECT id, body FROM comments WHERE run = ? ORDER BY id", run)
        return [replace(decode(Comment, body), id=number) for number, body in rows]

    def put(self, run: str, comment: Comment) -> Comment:
        """One without an id gets the next."""
        with self._db.transaction():
            statement = "INSERT OR REPLACE INTO comments VALUES (?, ?, ?) RETURNING id"
            ((number,),) = self._db.execute(statement, comment.id or None, run, encode(Comment, comment))
            self._touch(run)
        return replace(comment, id=number)

    def remove(self, run: str, comment: int) -> None:
        with self._db.transaction():
            self._db.execute("DELETE FROM comments WHERE run = ? AND id = ?", run, comment)
            self._touch(run)

    def _touch(self, run: str) -> None:
        self._runs.change(run, lambda facts: replace(facts, comments=facts.comments + 1))
