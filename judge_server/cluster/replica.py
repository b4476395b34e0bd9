"""What runs on the cluster's nodes."""

import tempfile
import threading
from collections import OrderedDict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray

from hive_client.errors import HiveError
from hive_client.questions import Answer, Judge
from judge_server.model import folder

_KEPT_MODELS = 2  # questions for the old model are still on their way when a switch is made


@dataclass(frozen=True)
class Model:
    """Goes with every question, so that a replica which has just been replaced cannot answer with another model."""

    files: "ray.ObjectRef[tuple[folder.Header, dict[str, bytes]]]"
    """In Ray's object store, so that nodes need no copy of the folder."""
    bars: dict[str, float]


class Replica:
    def __init__(self, release: str, threads: int) -> None:
        if (own := version("hive-judge")) != release:
            raise HiveError(f"this node has hive-judge {own}, and the server has {release}; install the same on both")
        self._threads = threads
        self._judges: OrderedDict[str, Judge] = OrderedDict()
        self._loading = threading.Lock()

    def load(self, model: Model) -> None:
        self._judge(model)

    def ask(self, model: Model, question: str, *arguments: Any) -> Answer:
        answer: Answer = getattr(self._judge(model), question)(*arguments)
        return answer

    def _judge(self, model: Model) -> Judge:
        key = model.files.hex()
        with self._loading:
            if key not in self._judges:
                self._judges[key] = self._open(model)
            self._judges.move_to_end(key)
            if len(self._judges) > _KEPT_MODELS:
                self._judges.popitem(last=False)
            return self._judges[key]

    def _open(self, model: Model) -> Judge:
        from judge_server import LocalJudge  # the server imports this module too, and needs no onnxruntime

        header, files = ray.get(model.files)
        with tempfile.TemporaryDirectory() as path:
            for name, content in files.items():
                Path(path, name).write_bytes(content)
            folder.write_header(Path(path), header)
            return LocalJudge(path, bars=model.bars, threads=self._threads)
