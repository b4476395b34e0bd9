"""All SQL. A board is one SQLite file whose rows can only be added to."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hive_client.errors import BoardError, NotFound
from hive_client.records import Event

FORMAT = 1

_APPLICATION_ID = 0x48495645  # "HIVE"
_BUSY_SECONDS = 30.0
_PAGE_ROWS = 1000
_REFUSE = "BEGIN SELECT RAISE(ABORT, 'a board can only be appended to'); END"
_SCHEMA = [
    """CREATE TABLE events (
        seq INTEGER PRIMARY KEY, at REAL NOT NULL, type TEXT NOT NULL, agent TEXT, data TEXT NOT NULL, key TEXT)""",
    "CREATE UNIQUE INDEX events_by_key ON events (key) WHERE key IS NOT NULL",
    "CREATE TABLE leases (seq INTEGER PRIMARY KEY, owner TEXT NOT NULL, until REAL NOT NULL)",
    # INSERT OR REPLACE deletes without firing delete triggers, so inserts that would collide are refused too.
    f"""CREATE TRIGGER events_insert BEFORE INSERT ON events
        WHEN NEW.seq IS NOT (SELECT coalesce(max(seq), 0) + 1 FROM events)
        OR EXISTS (SELECT 1 FROM events WHERE key = NEW.key) {_REFUSE}""",
    f"CREATE TRIGGER leases_insert BEFORE INSERT ON leases WHEN NEW.seq IN (SELECT seq FROM leases) {_REFUSE}",
    *(
        f"CREATE TRIGGER {table}_{change} BEFORE {change} ON {table} {_REFUSE}"
        for table in ("events", "leases")
        for change in ("update", "delete")
    ),
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
]

# Closing any descriptor of a file drops the whole process's locks on it, so none is taken while a file is created.
_creating = threading.Lock()


def _uri(path: Path, read_only: bool) -> str:
    # SQLite reads by way of two files beside the board, and `mode=ro` would leave them behind. Where they cannot be
    # made, as on a read-only disk, it must be told that nobody is writing.
    frozen = read_only and not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return f"{path.absolute().as_uri()}?{'mode=ro&immutable=1' if frozen else 'mode=rw'}"


class Store:
    """Not safe for threads: `Board` holds the lock."""

    def __init__(self, path: Path | None, *, create: bool = False, read_only: bool = False) -> None:
        path = path and path.expanduser()
        self.name = str(path or "in memory")
        if path and not create and not path.exists():
            raise NotFound(f"there is no board at {path}")
        try:
            if path and create:
                path.parent.mkdir(parents=True, exist_ok=True)
                with _creating, suppress(FileExistsError):
                    path.touch(mode=0o600, exist_ok=False)
            uri = _uri(path, read_only) if path else ":memory:"
            self._db = sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        except (OSError, ValueError, sqlite3.Error) as error:
            raise BoardError(f"cannot open the board {path}: {error}") from error
        try:
            if not self._has_schema():
                if not create:
                    raise BoardError(f"{self.name} is empty, not a board")
                self._create_schema()
            # In WAL mode this survives a kill without a flush on every commit.
            self._execute("PRAGMA synchronous = NORMAL")
            self._execute("PRAGMA wal_autocheckpoint = 4000")  # pages: a checkpoint flushes, and may fall on a `say`
            self._execute("PRAGMA cache_size = -128")  # KiB: old rows are seldom read again, and a hub has many boards
        except BoardError:
            self.close()
            raise

    def begin(self) -> None:
        self._execute("BEGIN IMMEDIATE")

    def commit(self) -> None:
        self._execute("COMMIT")

    def rollback(self) -> None:
        with suppress(sqlite3.Error):  # a full disk has rolled back already
            self._db.rollback()

    def append(self, event: Event, key: str | None = None) -> None:
        row = (event.seq, event.at, event.type, event.agent, json.dumps(event.data, ensure_ascii=False), key)
        self._execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", row)

    def after(self, seq: int) -> Iterator[Event]:
        while rows := self._select("seq > ? ORDER BY seq LIMIT ?", seq, _PAGE_ROWS):
            yield from map(self._event, rows)
            if len(rows) < _PAGE_ROWS:
                return
            seq = rows[-1][0]

    def event(self, seq: int) -> Event:
        return self._event(self._select("seq = ?", seq)[0])

    def with_key(self, key: str) -> Event | None:
        return next(map(self._event, self._select("key = ?", key)), None)

    def keys(self) -> dict[int, str]:
        return dict(self._execute("SELECT seq, key FROM events WHERE key IS NOT NULL"))

    def tally(self) -> dict[str, int]:
        """How many events there are of each type."""
        return dict(self._execute("SELECT type, count(*) FROM events GROUP BY type"))

    def lease(self) -> tuple[str, float]:
        """Who last took the lease on the gates, and until when."""
        rows = self._execute("SELECT owner, until FROM leases ORDER BY seq DESC LIMIT 1")
        return rows[0] if rows else ("", 0.0)

    def set_lease(self, owner: str, until: float) -> None:
        self._execute("INSERT INTO leases (owner, until) VALUES (?, ?)", (owner, until))

    def close(self) -> None:
        self._db.close()

    def _has_schema(self) -> bool:
        [(application, version, tables)] = self._execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if tables and application != _APPLICATION_ID:
            raise BoardError(f"{self.name} is some other SQLite database, not a board")
        if tables and version > FORMAT:
            raise BoardError(f"{self.name} has format {version}, and this release reads {FORMAT}: upgrade hive-judge")
        return bool(tables)

    def _create_schema(self) -> None:
        give_up = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._execute("PRAGMA journal_mode = WAL")
                break
            except BoardError as error:
                # SQLite does not wait for this lock by itself, and many processes may be creating the board.
                busy = getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not busy or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)
        self.begin()
        if not self._has_schema():
            for statement in _SCHEMA:
                self._execute(statement)
        self.commit()

    def _select(self, where: str, *values: object) -> list[Any]:
        return self._execute(f"SELECT seq, at, type, agent, data FROM events WHERE {where}", values)

    def _event(self, row: Any) -> Event:
        try:
            return Event(row[0], row[1], row[2], row[3], json.loads(row[4]))
        except (ValueError, TypeError, RecursionError) as error:
            raise BoardError(f"board {self.name}: event {row[0]} is damaged") from error

    def _execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise BoardError(f"board {self.name}: {error}") from error
