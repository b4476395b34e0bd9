"""What runs on the cluster's nodes."""

import logging
import tempfile
import threading
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray

from hive_client.errors import HiveError, JudgeError
from hive_client.questions import Answer, Judge
from judge_server.model import folder

logger = logging.getLogger("ray.serve")

_KEPT_MODELS = 2  # questions for the old model are still on their way when a switch is made


@dataclass(frozen=True)
class Model:
    files: "ray.ObjectRef[tuple[folder.Header, dict[str, bytes]]]"
    """In Ray's object store, so that nodes need no copy of the folder."""
    bars: dict[str, float]

    @property
    def id(self) -> str:
        return str(self.files.hex())


class Replica:
    """Every question names its model, so a replica that has just been replaced cannot answer with another.

    Errors are returned, so that the server can tell them from the loss of a replica.
    """

    def __init__(self, release: str, threads: int) -> None:
        if (own := version("hive-judge")) != release:
            raise HiveError(f"this node has hive-judge {own}, and the server has {release}; install the same on both")
        self._threads = threads
        self._judges: dict[str, Judge] = {}
        self._loading = threading.Lock()

    def load(self, model: Model) -> HiveError | None:
        with self._loading:
            if model.id not in self._judges:
                try:
                    judge = self._open(model)
                except HiveError as error:
                    return error
                self._judges = dict([*self._judges.items(), (model.id, judge)][-_KEPT_MODELS:])
        return None

    def ask(self, model_id: str, question: str, *arguments: Any) -> Answer | HiveError | None:
        """None if this replica does not have the model."""
        judge = self._judges.get(model_id)
        try:
            return getattr(judge, question)(*arguments) if judge else None
        except HiveError as error:
            return error
        except Exception as error:
            logger.exception("A question failed")
            return JudgeError(f"a replica failed with {type(error).__name__}; its log has the details")

    def load_and_ask(self, model: Model, question: str, *arguments: Any) -> Answer | HiveError | None:
        return self.load(model) or self.ask(model.id, question, *arguments)

    def _open(self, model: Model) -> Judge:
        from judge_server import LocalJudge  # the server imports this module too, and needs no onnxruntime

        header, files = ray.get(model.files)
        with tempfile.TemporaryDirectory() as path:
            for name, content in files.items():
                Path(path, name).write_bytes(content)
            folder.write_header(Path(path), header)
            return LocalJudge(path, bars=model.bars, threads=self._threads)
