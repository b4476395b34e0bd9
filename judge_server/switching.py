"""Which model a server uses, and which it used before. Both are remembered in its home."""

import json
import secrets
import shutil
import threading
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

import hive_model
from hive_client.errors import HiveError, InvalidInput
from hive_client.questions import Earlier
from judge_server.home import PRIVATE_FOLDER, Home
from judge_server.model import folder
from judge_server.service import ServedJudge

FORMAT = 1
KEPT = 5
"""How many models are remembered, besides the shipped one."""

_FOLDER, _LIST = "models", "used.json"


class _Used(BaseModel):
    format: int = Field(le=FORMAT)
    models: list[str]


class ModelSwitch:
    """A model is copied into the home, so that its own folder can be moved or deleted."""

    def __init__(self, home: Home, load: Callable[[Path], ServedJudge], start_with: Path | None = None) -> None:
        self._root, self._load = home.path / _FOLDER, load
        self._lock = threading.Lock()
        self._start_with = start_with
        self._used = self._remembered() + ([str(start_with.resolve())] if start_with else [])

    def first(self) -> ServedJudge:
        try:
            return self._load(self._path(self._used))
        except folder.ModelError as error:
            if self._start_with or not self._used:
                raise
            raise folder.ModelError(f"{error}. Delete {self._root} to go back to the shipped model") from error

    def use(self, model: Path, install: Callable[[ServedJudge], None]) -> ServedJudge:
        """Nothing changes unless the model loads and answers."""
        source = folder.ModelFolder.open(model)
        with self._lock:
            copy = self._root / secrets.token_hex(6)
            self._root.mkdir(PRIVATE_FOLDER, exist_ok=True)
            copy.mkdir()
            try:
                for name in source.header.files:
                    (copy / name).write_bytes(source.read(name))
                folder.write_header(copy, source.header)
                return self._switch([*self._used, copy.name][-KEPT:], install)
            except BaseException:
                shutil.rmtree(copy)
                raise

    def roll_back(self, install: Callable[[ServedJudge], None]) -> ServedJudge:
        with self._lock:
            if not self._used:
                raise InvalidInput("the shipped model is in use, and there is none before it")
            return self._switch(self._used[:-1], install)

    def _switch(self, used: list[str], install: Callable[[ServedJudge], None]) -> ServedJudge:
        judge = self._load(self._path(used))
        text = "The build fails because the disk is full."
        judge.publish(text, text, text)
        judge.deliver(text, "finding", [text])
        judge.relate(text, text, [Earlier(text, same_agent=True)])
        self._root.mkdir(PRIVATE_FOLDER, exist_ok=True)
        draft = self._root / f"{_LIST}.part"
        draft.write_text(json.dumps({"format": FORMAT, "models": used}), encoding="utf-8")
        draft.replace(self._root / _LIST)
        install(judge)
        for copy in self._root.iterdir():
            if copy.name in self._used and copy.name not in used:
                shutil.rmtree(copy, ignore_errors=True)
        self._used = used
        return judge

    def _path(self, used: list[str]) -> Path:
        """A copy is listed by name, and a folder given to `serve --model` by its whole path."""
        return self._root / used[-1] if used else hive_model.FOLDER

    def _remembered(self) -> list[str]:
        path = self._root / _LIST
        try:
            return _Used.model_validate_json(path.read_bytes()).models if path.exists() else []
        except ValidationError as error:
            raise HiveError(f"{path} is damaged or of a newer format; delete it to use the shipped model") from error
