"""Reading and writing run files: JSON Lines, a JSON array, or shorthand."""

import json
import logging
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import webencodings
from pydantic import ValidationError

from hive_client.errors import InvalidInput
from judge_training.runs.records import Run
from judge_training.runs.shorthand import parse_shorthand

logger = logging.getLogger(__name__)

Paths = str | Path | Iterable[str | Path]

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".txt")
# Where files were joined end to end, a byte order mark can stand between runs, and one array can follow another.
_BETWEEN_LINES = re.compile(r"[\s\ufeff]*")
_BETWEEN_ITEMS = re.compile(r"[\s,]*(?:\][\s\ufeff]*\[[\s,]*)*")


class RunFile(NamedTuple):
    runs: list[Run]
    torn: bytes = b""
    """A last line that was cut short, in UTF-8."""


class _TornLine(NamedTuple):
    start: int


def load_runs(paths: Paths) -> list[Run]:
    """Load the runs in these files and folders. A fault raises `InvalidInput`, naming file, line and field."""
    return [run for path in run_files(paths) for run in read_file(path).runs]


def run_files(paths: Paths) -> list[Path]:
    """The files that these paths name, each once. A folder gives its run files, at any depth, by name."""
    files: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        found = _files_under(path) if path.is_dir() else [path]
        if not found:
            raise InvalidInput(f"{path}: this folder has no run files ({', '.join(_SUFFIXES)})")
        files += found
    return list({file.resolve(): file for file in files}.values())


def run_line(run: Run, *, ascii_only: bool = False) -> bytes:
    """A run as one line of JSON, with no line break."""
    fields = {"format": run.format} | run.model_dump(exclude_unset=True)
    # Half an emoji has no UTF-8 form, and becomes the JSON escape that it came as.
    return json.dumps(fields, ensure_ascii=ascii_only).encode(errors="backslashreplace")


def write_lines(path: Path, lines: Iterable[bytes], torn: bytes = b"") -> None:
    """Write runs, as `run_line` gives them, so that a kill leaves the old file or the new.

    `.json` gets an array, unless there is a `torn` last line to keep.
    """
    path = path.resolve()
    is_array = path.suffix.lower() == ".json" and not torn
    parts = [b"[\n", b",\n".join(lines), b"\n]\n"] if is_array else (line + b"\n" for line in lines)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            draft.chmod(path.stat().st_mode if path.exists() else 0o600)
            file.writelines(parts)
            file.write(torn)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _files_under(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def read_file(path: Path) -> RunFile:
    # It obeys a byte order mark, and holds back a character that a torn last line cut in half.
    decoder = webencodings.IncrementalDecoder(webencodings.UTF8, errors="strict")
    try:
        content = path.read_bytes()
        text = decoder.decode(content)
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInput(f"{path}:{line}: this is not UTF-8 text; save the file as UTF-8") from error
    if path.suffix.lower() == ".txt" and not text.lstrip().startswith(("{", "[")):
        return RunFile(parse_shorthand(text, path))
    runs: list[Run] = []
    for line, value in _json_values(text.rstrip(), path):
        if isinstance(value, _TornLine):
            logger.warning("%s:%d: the last line is torn, and was left out", path, line)
            torn = text[value.start :].encode()
            return RunFile(runs, content[content.rindex(torn) :] if decoder.encoding is webencodings.UTF8 else torn)
        runs += (_validated(record, f"{path}:{line}") for record in _records(value))
    return RunFile(runs)


def _json_values(text: str, path: Path) -> Iterator[tuple[int, object]]:
    """Each value of a JSON array, or of a series of JSON values, with the line on which it starts."""
    in_array = text.lstrip().startswith("[")
    position, gap = 0, _BETWEEN_LINES
    if in_array:
        if not text.endswith("]"):
            raise InvalidInput(f"{path}:{len(text.splitlines())}: the JSON array is not closed")
        text, position, gap = text[:-1], text.index("[") + 1, _BETWEEN_ITEMS
    # pandas has NaN for what is missing.
    decoder = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))
    line, counted = 1, 0
    while (skipped := gap.match(text, position)) and (start := skipped.end()) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if position and not in_array and text.find("\n", start) < 0 and _is_cut_short(error):
                yield line, _TornLine(start)
                return
            raise InvalidInput(f"{path}:{line}: this is not valid JSON ({error})") from error
        position = end
        yield line, value


def _is_cut_short(error: Exception) -> bool:
    """A line that goes on to its closing brace is mistyped, not torn, and must not be dropped."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated string") or "}" not in error.doc[error.pos :]
    )


def _records(value: object) -> list[object]:
    """One run, or those of a table that is written by column, as pandas does by default."""
    if isinstance(value, dict) and value.get("id") and all(isinstance(column, dict) for column in value.values()):
        return [{field: column.get(row) for field, column in value.items()} for row in value["id"]]
    return [value]


def _validated(value: object, place: str) -> Run:
    try:
        return Run.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
        reason = fault["msg"].removeprefix("Value error, ")
        raise InvalidInput(": ".join(filter(None, [place, field, reason]))) from error
