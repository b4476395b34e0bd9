"""The log of every question and its answer: JSON Lines, masked, and bounded by rotation."""

import os
import threading
import time
from itertools import pairwise
from pathlib import Path

from pydantic_core import to_json

from hive_client.questions import Answer
from hive_client.text import mask
from judge_server.home import PRIVATE_FILE
from judge_server.questions import Question

FORMAT = 1
FILE_BYTES = 32 * 2**20
FILES = 4


class AnswerLog:
    def __init__(self, folder: Path, *, file_bytes: int = FILE_BYTES) -> None:
        self.paths = [folder / "answers.jsonl", *(folder / f"answers.{age}.jsonl" for age in range(1, FILES))]
        """From the newest file to the oldest."""
        self._file_bytes = file_bytes
        self._lock = threading.Lock()

    def write(self, question: Question, answer: Answer) -> None:
        asked = _masked(question.model_dump(exclude_none=True))
        row = {"format": FORMAT, "time": time.time(), "question": question.name, "request": asked, "answer": answer}
        line = to_json(row, fallback=dict) + b"\n"
        with self._lock:
            if self._append(line) >= self._file_bytes:
                self._rotate()

    def _append(self, line: bytes) -> int:
        """Return the file's new size. It is opened afresh each time, so it can be moved or deleted at any moment."""
        with open(self.paths[0], "a+b", opener=lambda path, flags: os.open(path, flags, PRIVATE_FILE)) as file:
            if size := file.tell():
                file.seek(-1, os.SEEK_END)
                # A line torn by a kill or a full disk must not spoil the next one.
                if file.read(1) != b"\n":
                    line = b"\n" + line
            return size + file.write(line)

    def _rotate(self) -> None:
        for older, newer in pairwise(reversed(self.paths)):
            if newer.exists():
                newer.replace(older)


def _masked(value: object) -> object:
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item) for item in value]
    return mask(value) if isinstance(value, str) else value
