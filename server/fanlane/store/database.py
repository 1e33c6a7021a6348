"""The SQLite connection: one per thread, in WAL mode, migrated on first use."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fanlane.fs.locks import LONGEST_WAIT_SECONDS, QUIET_SECONDS, held_too_long, say_waiting, take_lock
from fanlane.model.errors import FanlaneError
from fanlane.store.migrations import MIGRATIONS
from fanlane.store.space import Reserve

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_WRITING = "writing to fanlane's database"


class Database:
    def __init__(self, path: Path, reserve: Reserve, *, durable: bool = True) -> None:
        """Without `durable`, a power cut can lose the last transactions, and a commit does not wait for the disk."""
        self.path, self._reserve, self._durable = path, reserve, durable
        self._local = threading.local()

    def rows(self, query: str, *values: object) -> list[Any]:
        """Reading makes no database where there is none."""
        if not self._in_transaction() and not self.path.exists():
            return []
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def execute(self, statement: str, *values: object) -> list[Any]:
        with self.transaction():
            return self.rows(statement, *values)

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self._connected() as connection:
            connection.executemany(statement, rows)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Inside another, it is part of that one. Never `await` in it: the thread's other tasks share it."""
        if not write and not self.path.exists():
            yield
            return
        if self._in_transaction():
            with self._explained():
                yield
            return
        if write:
            self._reserve.make_room()
        with self._connected() as connection:
            if write:
                _begin_writing(connection)
            else:
                connection.execute("BEGIN")
            changes = connection.total_changes
            try:
                yield
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
            if connection.total_changes != changes:
                # For `store_changes`, SQLite's own writes come before a commit can be read, which is too early.
                self.wake()
        if getattr(self._local, "must_forget", False):
            self.forget_deleted()

    def wake(self) -> None:
        """Has every front end look again."""
        with suppress(OSError):
            os.utime(self.path)

    def forget_deleted(self) -> None:
        """Takes deleted rows out of the write-ahead log too. In a transaction, it does so once that has ended."""
        self._local.must_forget = self._in_transaction()
        if self._local.must_forget:
            return
        with suppress(FanlaneError):  # The disk may be full still. The next checkpoint does it then.
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def _in_transaction(self) -> bool:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        return connection is not None and connection.in_transaction

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        local = self._local
        with self._explained():
            if self._in_transaction():
                yield local.connection
                return
            # A language server outlives a database that is deleted or replaced.
            if getattr(local, "connection", None) and local.file != self._file():
                self._disconnect()
            if not getattr(local, "connection", None):
                local.connection, local.is_alone = self._connect()
                local.file = self._file()
            try:
                yield local.connection
            finally:
                if local.is_alone:
                    self._disconnect()

    def _file(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    def _disconnect(self) -> None:
        self._local.connection.close()
        self._local.connection = None

    def _connect(self) -> tuple[sqlite3.Connection, bool]:
        """Also says whether it keeps all others out.

        Sharing a database takes an index on the disk, even to read. A connection that is alone holds that in memory.
        """
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            return self._open("NORMAL"), False
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in _NO_ROOM:
                raise
        return self._open("EXCLUSIVE"), True

    def _open(self, locking: str) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=LONGEST_WAIT_SECONDS, isolation_level=None)
        try:
            connection.executescript(
                f"PRAGMA locking_mode = {locking}; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
                f"PRAGMA temp_store = MEMORY; PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'};"
                "PRAGMA fullfsync = ON"  # Only a Mac has it, where a plain sync does not reach the disk.
            )
            if _version(connection) != len(MIGRATIONS):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        # Changing the journal mode does not wait for other processes as a transaction does.
        with self.path.with_suffix(".lock").open("a") as lock:
            take_lock(lock.fileno(), _WRITING)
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
            if _is_busy(error):
                raise held_too_long(_WRITING) from error
            raise FanlaneError(
                f"{self.path} cannot be used ({error}). Check the free space and the permissions of its folder."
            ) from error
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise FanlaneError(
                f"{self.path} is damaged ({error}). Restore it from a backup, or move it aside to start afresh. "
                "Lanes' files stay where they are, in the folder `runs` beside it."
            ) from error


def _begin_writing(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA busy_timeout = {1000 * QUIET_SECONDS}")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if not _is_busy(error):
            raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {1000 * LONGEST_WAIT_SECONDS}")
    if not connection.in_transaction:
        say_waiting(_WRITING)
        connection.execute("BEGIN IMMEDIATE")


def _is_busy(error: sqlite3.OperationalError) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    return version
