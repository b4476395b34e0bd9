"""Runs on disk: a private folder each, holding all that there is of the run."""

import re
import secrets
import shutil
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from hive_client.board.store import Store
from hive_client.errors import BoardError, HiveError, InvalidInput, NotFound
from hive_client.inputs import shown
from hive_client.records import RunSummary
from judge_server.home import PRIVATE_FILE, PRIVATE_FOLDER, Home

# Lower case, since some file systems ignore case.
_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
_REMOVED = ".removed-"


class RunFolder:
    def __init__(self, root: Path, id: str) -> None:
        if not _ID.fullmatch(id):
            raise InvalidInput(f"a run's id is 1 to 80 lower-case letters, digits, - or _, not {shown(id)}")
        self.id, self._path = id, root / id
        self.board = self._path / "board.db"
        self._archived = self._path / "archived"

    @property
    def archived(self) -> bool:
        return self._archived.exists()

    def require(self) -> None:
        if not self.board.exists():
            raise NotFound(f"there is no run {self.id}")

    def make(self) -> None:
        self._path.parent.mkdir(PRIVATE_FOLDER, exist_ok=True)
        Home(self._path).secret("salt")

    def salt(self) -> bytes:
        """Sets this run's tokens apart from those of a removed run with the same id."""
        try:
            return (self._path / "salt").read_bytes()
        except FileNotFoundError:
            self.require()  # a board that was copied here has no salt yet
            self.make()
            return self.salt()

    def set_archived(self, archived: bool) -> None:
        self.require()
        if archived:
            self._archived.touch(PRIVATE_FILE)
        else:
            self._archived.unlink(missing_ok=True)

    def remove(self) -> None:
        self.require()
        # Renamed first, so that a kill never leaves half a run.
        shutil.rmtree(self._path.rename(self._path.with_name(_REMOVED + secrets.token_hex(6))))

    def summary(self) -> RunSummary:
        """Read without loading the board, and only once for as long as it stays closed and unchanged."""
        try:
            stat, is_open = self.board.stat(), self.board.with_name("board.db-wal").exists()
            read = _summary.__wrapped__ if is_open else _summary
            return replace(read(self.board, stat.st_mtime_ns, stat.st_size), archived=self.archived)
        except (HiveError, OSError) as error:
            return RunSummary(id=self.id, archived=self.archived, problem=str(error))


@lru_cache(maxsize=10_000)
def _summary(board: Path, *_version: int) -> RunSummary:
    with closing(Store(board, read_only=True)) as store:
        if not (counts := store.tally()):
            raise BoardError("the board holds no run")
        first, last = store.event(1), store.event(sum(counts.values()))
    return RunSummary(
        id=board.parent.name,
        goal=first.data["goal"],
        started=first.at,
        updated=last.at,
        messages=counts.get("said", 0),
        notes=counts.get("note", 0),
        alerts=counts.get("alert", 0),
    )


def run_folders(root: Path) -> list[RunFolder]:
    return [RunFolder(root, path.parent.name) for path in root.glob("*/board.db") if _ID.fullmatch(path.parent.name)]


def finish_removals(root: Path) -> None:
    for path in root.glob(f"{_REMOVED}*"):
        shutil.rmtree(path, ignore_errors=True)
