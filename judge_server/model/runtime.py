"""Runs a model folder's graphs. Each window is read alone, so an answer never depends on what else is in flight."""

import mmap
import os
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from judge_server.machine import release_free_memory, usable_cpus
from judge_server.model import folder
from judge_server.model.helpers import Helpers
from judge_server.model.siblings import commonness
from judge_server.model.tokens import Window
from judge_server.model.verdicts import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import.
import onnxruntime

CACHED_TOKENS = 30_000
"""About 40 MB: the focuses and recent notes of a few dozen runs."""
_ARENA_BYTES = 64 * 2**20  # In one piece, so that free parts merge. Only what passes touch is ever resident.


class Reading(NamedTuple):
    """All that the heads need of a text."""

    ids: NDArray[np.int64]
    tokens: NDArray[np.float16]
    publish: Floats
    """Per window, per source (prose, tool): the share logit, then one per kind."""


class Runtime:
    def __init__(self, model: folder.ModelFolder, threads: int, *, rest_helpers: bool = False) -> None:
        # Loading a graph takes three or four times its size for a moment, so the costliest goes first.
        self._referee = _session(model, folder.REFEREE, threads) if model.header.has_referee else None
        self._reader = _session(model, folder.READER, threads)
        self._deliver = _session(model, folder.DELIVER, 1)
        self._siblings = _session(model, folder.SIBLINGS, 1)
        self._relate = _session(model, folder.RELATE, 1)
        encoders = [session for session in (self._reader, self._referee) if session and rest_helpers]
        self._helpers = Helpers(encoders, threads, usable_cpus(), _cancelled())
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
        with self._helpers.one_pass():
            logits: Floats = self._referee.run(None, {"ids": np.array([pair], dtype=np.int64)})[0][0]
        return logits

    def _read(self, window: Window) -> Reading:
        with self._lock:
            if reading := self._cache.get(window):
                self._cache.move_to_end(window)
                return reading
        ids = np.array(window, dtype=np.int64)
        with self._helpers.one_pass():
            tokens, publish = self._reader.run(None, {"ids": ids[None]})
        reading = Reading(ids, _off_heap(tokens[0]), publish.copy())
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


def _off_heap(array: NDArray[np.float16]) -> NDArray[np.float16]:
    """A copy in pages of its own. Among the short-lived buffers of passes, it would keep them from being given back."""
    copy: NDArray[np.float16] = np.ndarray(array.shape, array.dtype, mmap.mmap(-1, array.nbytes))
    copy[...] = array
    return copy


@cache
def _register_arena() -> None:
    """One for all graphs: with one each, every graph would keep the memory of its own largest passes."""
    cpu = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(cpu, onnxruntime.OrtArenaCfg({"initial_chunk_size_bytes": _ARENA_BYTES}))


def _cancelled() -> Any:
    options = onnxruntime.RunOptions()
    options.terminate = True
    options.log_severity_level = 4
    return options


def _session(model: folder.ModelFolder, name: str, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # It keeps a plan for every input length.
    options.enable_mem_reuse = False  # It keeps a buffer from its first use in a pass to its last.
    _register_arena()
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Weights stay out of that arena, which never shrinks, so that a replaced model is freed.
    options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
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
    del content
    release_free_memory()
    return session
