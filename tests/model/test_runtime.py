import gc
import random
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hive_model
from judge_server.model import folder, runtime
from judge_server.model.helpers import Helpers

IDS = {"ids": np.arange(5, 12)[None]}


@pytest.fixture(scope="module")
def model():
    return folder.ModelFolder.open(hive_model.FOLDER)


def test_a_session_keeps_no_copy_of_its_file(model):
    content = model.read(folder.SIBLINGS)
    assert runtime.onnxruntime.InferenceSession(content)._model_bytes == content
    assert content not in vars(runtime._session(model, folder.SIBLINGS, 1)).values()


def test_a_helper_rests_from_when_passes_fill_the_cores_until_they_end(model):
    session = runtime._session(model, folder.READER, 2)
    helpers, helped = Helpers([session], threads=2, cpus=2, cancelled=runtime._cancelled()), threading.Event()

    def helper_is_free(seconds):
        helped.clear()
        session.run_async(None, IDS, lambda *_: helped.set(), None)
        return helped.wait(seconds)

    with helpers.one_pass():
        assert helper_is_free(30)
        with helpers.one_pass():
            pass
        assert not helper_is_free(0.2)
    assert helped.wait(30)
    # Once more, so that the session is not freed under this test's own callback.
    with helpers.one_pass(), helpers.one_pass():
        pass


@pytest.mark.parametrize("threads", [2, 4])
def test_resting_helpers_change_no_answer_and_let_the_model_be_freed(model, monkeypatch, threads):
    monkeypatch.setattr(runtime, "usable_cpus", lambda: 2)
    draw = random.Random(0)
    windows = [tuple(draw.choices(range(5, 20_000), k=draw.randint(3, 30))) for _ in range(16)]

    def outputs(running, workers):
        def both(window):
            return running.read([window]).tokens.tobytes(), running.referee(window).tobytes()

        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(both, windows))

    loaded = runtime.Runtime(model, threads, rest_helpers=True)
    assert outputs(loaded, 3) == outputs(runtime.Runtime(model, 1), 1)
    reader = weakref.ref(loaded._reader)
    del loaded
    gc.collect()
    assert reader() is None
