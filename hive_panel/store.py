"""Where a run lives: refs under `refs/swarm-runs/<id>/`, and a folder inside the git directory."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hive_panel.config import check_name
from hive_panel.errors import PanelError, RunIsLive, RunNotFound
from hive_panel.git import Git
from hive_panel.record import FORMAT, RunRecord, SeatRecord

BRANCH = "refs/heads/agent-work"


def state_dir(git: Git) -> Path:
    return git.common_dir / "hive-panel"


def file_lock(git: Git, name: str) -> FileLock:
    """A lock that the system releases when its holder dies."""
    state_dir(git).mkdir(mode=0o700, exist_ok=True)
    return FileLock(state_dir(git) / "locks" / f"{name}.lock")


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.draft")
    with draft.open("w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class Run:
    """Anyone may read a run. Only the holder of its lock may change it."""

    def __init__(self, git: Git, run_id: str) -> None:
        self.git = git
        self.id = check_name(run_id)
        self.prefix = f"refs/swarm-runs/{run_id}/"
        self.base_ref = f"{self.prefix}base"
        self.folder = state_dir(git) / "runs" / run_id
        self.record_path = self.folder / "run.json"
        self.stop_path = self.folder / "stop"
        self.brief_path = self.folder / "brief.md"
        self.brief_json_path = self.folder / "brief.json"
        self._writing = threading.Lock()

    @classmethod
    def all(cls, git: Git) -> list["Run"]:
        return [cls(git, folder.name) for folder in sorted(state_dir(git).glob("runs/*")) if folder.is_dir()]

    def ref(self, seat: SeatRecord) -> str:
        return f"{self.prefix}judge" if seat.role == "judge" else f"{self.prefix}post/{seat.name}"

    def refs(self) -> dict[str, str]:
        return self.git.refs(self.prefix)

    def log_path(self, seat: SeatRecord) -> Path:
        return self.folder / "seats" / seat.name / f"attempt-{seat.attempt}.log"

    def exists(self) -> bool:
        return self.record_path.exists() or bool(self.refs())

    @contextmanager
    def hold(self, wait: float = 2) -> Iterator[None]:
        try:
            held = file_lock(self.git, f"run-{self.id}").acquire(timeout=wait, poll_interval=0.01)
        except Timeout:
            raise RunIsLive(f"run {self.id} is live: wait for it, or `hive-judge panel stop {self.id}`") from None
        with held:
            yield

    def is_live(self) -> bool:
        try:
            with self.hold(wait=0.05):  # Long enough to outlast another reader's look.
                return False
        except RunIsLive:
            return True

    def read(self) -> RunRecord:
        try:
            stored = json.loads(self.record_path.read_bytes())
            if stored["format"] > FORMAT:
                raise PanelError(f"run {self.id} was made by a newer hive-judge: upgrade to read it")
            return RunRecord.model_validate(stored)
        except FileNotFoundError:
            raise RunNotFound(f"there is no run {self.id} in {self.git.folder}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise PanelError(f"{self.record_path} is damaged: `panel clean {self.id}` removes the run") from error

    def write(self, record: RunRecord) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self.record_path, record.model_dump_json(indent=2))

    def write_seat(self, seat: SeatRecord) -> None:
        """Record a seat's state, and make its ref agree."""
        with self._writing:
            record = self.read()
            record.seats = [seat if other.name == seat.name else other for other in record.seats]
            self.write(record)
            self.point(seat, seat.commit)

    def point(self, seat: SeatRecord, commit: str | None) -> None:
        """Move a seat's ref. What it held stays reachable under `earlier/` until `clean`."""
        ref = self.ref(seat)
        old = self.git.refs(ref).get(ref)
        if old == commit:
            return
        commands = [f"update {ref} {commit}" if commit else f"delete {ref}"]
        if old:
            commands.append(f"update {self.prefix}earlier/{seat.name}/{old} {old}")
        self.git.update_refs(commands)

    def restore_refs(self) -> None:
        """Make the refs agree with the record, which a killed launcher may have left one step ahead of them."""
        record = self.read()
        self.git.update_refs([f"update {self.base_ref} {record.base}"])
        for seat in record.seats:
            self.point(seat, seat.commit)

    def set_aside(self) -> None:
        """Free the id by renaming the run to `<id>.replaced-N`."""
        number = 1
        while (aside := Run(self.git, f"{self.id[:80].rstrip('.')}.replaced-{number}")).folder.exists():
            number += 1
        commands = []
        for ref, commit in self.refs().items():
            commands += [f"update {aside.prefix}{ref.removeprefix(self.prefix)} {commit}", f"delete {ref} {commit}"]
        self.git.update_refs(commands)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.rename(aside.folder)
