"""Logs to runs. What a judge answered at the time is kept as guesses, and never becomes a label."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from hive_client.errors import HiveError, InvalidInput
from judge_training.runs.logs import answers, board, claude_code, mu
from judge_training.runs.logs.reading import json_rows
from judge_training.runs.records import Run

__all__ = ["runs_from_logs"]

logger = logging.getLogger(__name__)

_SQLITE = b"SQLite format 3\0"
_ROWS_TO_TELL_BY = 50
_KINDS_OF_LOG = "a board, an answer log, a mu run folder or a Claude Code session"


def runs_from_logs(paths: Iterable[Path]) -> list[Run]:
    """The runs in these logs, each once. A folder is searched at any depth."""
    runs: dict[tuple[str, str, str], Run] = {}
    for path in paths:
        if not path.exists():
            raise InvalidInput(f"{path}: there is no such file or folder")
        found = [run for run in _read(path) if run.messages]
        if not found:
            raise InvalidInput(f"{path}: found no messages; expected {_KINDS_OF_LOG}")
        for run in found:
            # Of two copies of a log, the longer is the later.
            key = run.id, run.goal, run.messages[0].text
            runs[key] = max(runs.get(key, run), run, key=lambda copy: len(copy.messages))
    _number_namesakes(runs.values())
    return list(runs.values())


def _number_namesakes(runs: Iterable[Run]) -> None:
    """An id can come from a file's name, so different runs may share one."""
    uses: Counter[str] = Counter()
    for run in runs:
        uses[run.id] += 1
        if uses[run.id] > 1:
            run.id = f"{run.id}~{uses[run.id]}"


def _read(path: Path) -> Iterator[Run]:
    if mu.is_run_folder(path):
        yield mu.read_run(path)
    elif path.is_dir():
        yield from _search(path)
    elif path.is_file():
        yield from _read_file(path)


def _read_file(path: Path) -> Iterator[Run]:
    with path.open("rb") as file:
        is_database = file.read(len(_SQLITE)) == _SQLITE
    if is_database:
        yield board.read_run(path)
    elif path.suffix.lower() == ".jsonl":
        rows = [row for _, row in islice(json_rows(path, quiet=True), _ROWS_TO_TELL_BY)]
        if any({"question", "request", "answer"} <= row.keys() for row in rows):
            yield from answers.read_questions(path)
        elif any(row.get("type") in ("user", "assistant") for row in rows):
            yield claude_code.read_session(path)


def _search(folder: Path) -> Iterator[Run]:
    for path in sorted(folder.iterdir()):
        # Sub-agents are read with their session, and a link to a folder could lead in a circle.
        if path.name != "subagents" and not (path.is_symlink() and path.is_dir()):
            try:
                yield from _read(path)
            except (HiveError, OSError) as error:
                logger.warning("%s was left out: %s", path, error)
