"""Runs a model folder's graphs. Each window is read alone, so an answer never depends on what else is in flight."""

import os
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from judge_server.model import folder
from judge_server.model.siblings import commonness
from judge_server.model.tokens import Window
from judge_server.model.verdicts import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import.
import onnxruntime

CACHED_TOKENS = 40_000
"""About 45 MB: the focuses and recent notes of a few dozen runs."""


class Reading(NamedTuple):
    """All that the heads need of a text."""

    ids: NDArray[np.int64]
    tokens: NDArray[np.float16]
    publish: Floats
    """Per window, per source (prose, tool): the share logit, then one per kind."""


class Runtime:
    def __init__(self, model: folder.ModelFolder, threads: int) -> None:
        self._reader = _session(model, folder.READER, threads)
        self._deliver = _session(model, folder.DELIVER, 1)
        self._siblings = _session(model, folder.SIBLINGS, 1)
        self._relate = _session(model, folder.RELATE, 1)
        self._referee = _session(model, folder.REFEREE, threads) if model.header.has_referee else None
        self._cache: OrderedDict[Window, Reading] = OrderedDict()
        self._cached_tokens = 0
        self._lock = threading.Lock()

    def read(self, windows: Sequence[Window]) -> Reading:
        readings = [self._read(window) for window in windows]
        return readings[0] if len(readings) == 1 else Reading(*map(np.concatenate, zip(*readings, strict=True)))

    def deliver(self, note: Reading, kind: int, focuses: Sequence[Reading]) -> Floats:
        """A logit per focus."""
        common = commonness([focus.ids.tolist() for focus in focuses])
        scores = [
            _pair(self._deliver, note, focus, kind, shares) for focus, shares in zip(focuses, common, strict=True)
        ]
        logits: Floats = self._siblings.run(None, {"scores": np.stack(scores)})[0]
        return logits

    def relate(self, later: Reading, earlier: Reading) -> Floats:
        """A logit per relation."""
        return _pair(self._relate, later, earlier, 0, np.zeros(len(earlier.ids), dtype=np.float32))

    def referee(self, pair: Window) -> Floats:
        """A logit per relation."""
        assert self._referee
        logits: Floats = self._referee.run(None, {"ids": np.array([pair], dtype=np.int64)})[0][0]
        return logits

    def _read(self, window: Window) -> Reading:
        with self._lock:
            if reading := self._cache.get(window):
                self._cache.move_to_end(window)
                return reading
        ids = np.array(window, dtype=np.int64)
        tokens, publish = self._reader.run(None, {"ids": ids[None]})
        # Copied, or each cached array would pin a block of onnxruntime's arena.
        reading = Reading(ids, tokens[0].copy(), publish.copy())
        with self._lock:
            if window not in self._cache:
                self._cache[window] = reading
                self._cached_tokens += len(window)
            while self._cached_tokens > CACHED_TOKENS:
                self._cached_tokens -= len(self._cache.popitem(last=False)[0])
        return reading


def _pair(head: Any, note: Reading, other: Reading, flag: int, common: Floats) -> Floats:
    inputs: dict[str, NDArray[Any]] = {
        "note_ids": note.ids,
        "note": note.tokens,
        "other_ids": other.ids,
        "other": other.tokens,
        "common": common,
    }
    batch = {name: array[None] for name, array in inputs.items()} | {"flag": np.array([flag], dtype=np.int64)}
    scores: Floats = head.run(None, batch)[0][0]
    return scores


def _session(model: folder.ModelFolder, name: str, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # It keeps a plan for every input length.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A thread that spins for long takes the core from other requests.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
    # On a CPU without VNNI, signed 8-bit weights overflow silently. This makes them unsigned there.
    options.add_session_config_entry("session.x64quantprecision", "1")
    content = model.read(name)
    try:
        # From bytes, a graph cannot name other files to load.
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class.
        raise folder.ModelError(f"cannot load {model.path / name}: {error}") from error
    # The session keeps the file's bytes only to build itself again on another provider.
    session.disable_fallback()
    session._model_bytes = None
    return session
