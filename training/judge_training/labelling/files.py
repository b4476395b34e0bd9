"""Run files that are open for labelling."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from hive_client.errors import InvalidInput
from judge_training.runs import Run, run_files
from judge_training.runs.files import Paths, read_file, run_line, write_lines

_LOCK_SECONDS = 30


class LabelFiles:
    """Labels are written into the files that the runs came from."""

    def __init__(self, paths: Paths) -> None:
        self.runs: list[Run] = []
        self._path_of: dict[str, Path] = {}
        self._lines: dict[Path, dict[str, bytes]] = {}
        self._torn: dict[Path, bytes] = {}
        self._versions: dict[Path, tuple[int, ...]] = {}
        for path in run_files(paths):
            if path.suffix.lower() == ".txt":
                raise InvalidInput(f"{path}: labels are saved as JSON, so give a .jsonl or .json file")
            self._versions[path] = _version(path)
            runs, self._torn[path] = read_file(path)
            for run in runs:
                if other := self._path_of.get(run.id):
                    raise InvalidInput(f"{path}: the run id {run.id!r} is already used in {other}")
                self._path_of[run.id] = path
            self._lines[path] = {run.id: run_line(run) for run in runs}
            self.runs += runs

    def save(self, changed: Iterable[Run]) -> None:
        """Refuses to write over what another program has saved since."""
        by_file: dict[Path, dict[str, Run]] = {}
        for run in changed:
            by_file.setdefault(self._path_of[run.id], {})[run.id] = run
        with ExitStack() as locks:
            # In one order, so that two programs never wait for each other.
            for path in sorted(by_file, key=Path.resolve):
                real = path.resolve()
                locks.enter_context(FileLock(real.with_name(f".{real.name}.lock"), timeout=_LOCK_SECONDS))
                if _version(path) != self._versions[path]:
                    raise InvalidInput(
                        f"{path} was changed by another program, so nothing was saved; start `label` again"
                    )
            for path, runs in by_file.items():
                lines = self._lines[path] | {id: run_line(run) for id, run in runs.items()}
                write_lines(path, lines.values(), self._torn[path])
                self._lines[path], self._versions[path] = lines, _version(path)


def _version(path: Path) -> tuple[int, ...]:
    if not path.exists():
        return ()
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns
