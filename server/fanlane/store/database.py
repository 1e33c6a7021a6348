"""The SQLite connection: one per thread, in WAL mode, migrated on first use."""

import fcntl
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fanlane.model.errors import FanlaneError
from fanlane.store.migrations import MIGRATIONS


class Database:
    def __init__(self, path: Path, *, durable: bool = True) -> None:
        """Without `durable`, a power cut can lose the last transactions, and a commit does not wait for the disk."""
        self.path, self._durable = path, durable
        self._local = threading.local()

    def rows(self, query: str, *values: object) -> list[Any]:
        """Reading makes no database where there is none."""
        if not hasattr(self._local, "connection") and not self.path.exists():
            return []
        with self._explained():
            return self._connection().execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def execute(self, statement: str, *values: object) -> list[Any]:
        with self.transaction():
            return self._connection().execute(statement, values).fetchall()

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection().executemany(statement, rows)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Inside another, it is part of that one. Never `await` in it: the thread's other tasks share it."""
        if not write and not self.path.exists():
            yield
            return
        with self._explained():
            connection = self._connection()
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")

    def forget_deleted(self) -> None:
        """Takes deleted rows out of the write-ahead log too."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}"
            )
            if _version(connection) != len(MIGRATIONS):
                self._migrate(connection)
            self._local.connection = connection
        found: sqlite3.Connection = self._local.connection
        return found

    def _migrate(self, connection: sqlite3.Connection) -> None:
        # Changing the journal mode does not wait for other processes as a transaction does.
        with self.path.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            version = _version(connection)
            if version > len(MIGRATIONS):
                raise FanlaneError(
                    f"{self.path} was written by a newer fanlane (format {version}; this one reads up to "
                    f"{len(MIGRATIONS)}). Upgrade fanlane."
                )
            connection.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise FanlaneError(
                f"{self.path} cannot be used ({error}). Check the free space and the permissions of its folder."
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise FanlaneError(
                f"{self.path} is damaged ({error}). Move its folder aside to start afresh; lanes' files are in it."
            ) from error


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version
