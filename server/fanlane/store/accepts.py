"""Each project's undo log, and the intents that let a write and its record agree after a kill."""

import os
from dataclasses import dataclass
from pathlib import Path

from fanlane.model.run import Accept
from fanlane.store.codec import decode, encode
from fanlane.store.database import Database

UNDO_DEPTH = 200


@dataclass(frozen=True)
class Intent:
    """An accept, or the undoing of one, that is about to be written."""

    project: Path
    accept: Accept
    undoes: int | None = None


class Accepts:
    def __init__(self, database: Database) -> None:
        self._db = database

    def push(self, project: Path, accept: Accept) -> int:
        with self._db.transaction():
            body = encode(Accept, accept)
            self._db.execute("INSERT INTO accepts (project, body) VALUES (?, ?)", os.fsencode(project), body)
            number: int = self._db.value("SELECT last_insert_rowid()")
            self._db.execute(
                """DELETE FROM accepts WHERE number IN
                (SELECT number FROM accepts WHERE project = ? ORDER BY number DESC LIMIT -1 OFFSET ?)""",
                *(os.fsencode(project), UNDO_DEPTH),
            )
        return number

    def log(self, project: Path, *, up_to: int | None = None, most: int = UNDO_DEPTH) -> list[tuple[int, Accept]]:
        """Newest first, each with its number."""
        query = """SELECT number, body FROM accepts WHERE project = ?1 AND (?2 IS NULL OR number <= ?2)
        ORDER BY number DESC LIMIT ?3"""
        rows = self._db.rows(query, os.fsencode(project), up_to and min(max(up_to, 0), 1 << 62), most)
        return [(number, decode(Accept, body)) for number, body in rows]

    def drop(self, number: int) -> None:
        self._db.execute("DELETE FROM accepts WHERE number = ?", number)

    def projects(self) -> list[Path]:
        rows = self._db.rows("SELECT project FROM accepts UNION SELECT project FROM intents")
        return [Path(os.fsdecode(project)) for (project,) in rows]

    def contents(self, project: Path) -> set[str]:
        """The ids of all that an undo could need."""
        query = "SELECT body FROM accepts WHERE project = ?1 UNION ALL SELECT body FROM intents WHERE project = ?1"
        bodies = self._db.rows(query, os.fsencode(project))
        changes = (change for (body,) in bodies for change in decode(Accept, body).changes)
        return {entry.oid for change in changes for entry in (change.old, change.new) if entry}

    def intend(self, token: str, intent: Intent) -> None:
        values = (token, os.fsencode(intent.project), intent.undoes, encode(Accept, intent.accept))
        self._db.execute("INSERT INTO intents VALUES (?, ?, ?, ?)", *values)

    def take_intent(self, token: str) -> Intent | None:
        rows = self._db.rows("SELECT project, body, undoes FROM intents WHERE token = ?", token)
        self._db.execute("DELETE FROM intents WHERE token = ?", token)
        return Intent(Path(os.fsdecode(rows[0][0])), decode(Accept, rows[0][1]), rows[0][2]) if rows else None
