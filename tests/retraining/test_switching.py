import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import hive_model
from judge_server.model import folder
from tests.conftest import serving
from tests.server.stub import PUBLISH


@pytest.fixture
def model(tmp_path):
    """`model(name, **header)` is the shipped model under another name."""

    def copy(name, **changes):
        path = shutil.copytree(hive_model.FOLDER, tmp_path / name)
        header = json.loads((path / folder.HEADER).read_bytes())
        (path / folder.HEADER).write_text(json.dumps(header | {"name": name} | changes))
        return path

    return copy


def health(url):
    return httpx.get(f"{url}/health", trust_env=False, timeout=60).json()


def keep_asking(url, stop):
    answered_by = []
    with httpx.Client(base_url=url, trust_env=False, timeout=60, headers={"X-Timeout": "60"}) as client:
        while True:
            was_last = stop.wait(0.02)
            answered_by.append(client.post("/v1/publish", json=PUBLISH).raise_for_status().json()["model"])
            if was_last:
                return answered_by


def test_a_switch_drops_no_request_survives_a_restart_and_rolls_back(model, hive_judge, shipped_judge):
    first, second, stop = model("first"), model("second"), threading.Event()
    with serving("--bar", "share=0.25") as (url, _, _), ThreadPoolExecutor() as threads:
        health(url)
        asking = threads.submit(keep_asking, url, stop)
        try:
            for path in (first, second):
                hive_judge("model", "use", path, "--judge", url)
                shutil.rmtree(path)
        finally:
            stop.set()
        assert list(dict.fromkeys(asking.result())) == [shipped_judge.name, "first", "second"]
        assert health(url)["bars"]["share"] == 0.25
    with serving() as (url, _, _):
        assert health(url)["model"] == "second"
        for name in ("first", shipped_judge.name):
            assert json.loads(hive_judge("model", "rollback", "--judge", url, "--json").stdout)["model"] == name
        assert "none before it" in hive_judge("model", "rollback", "--judge", url, status=1).stderr


def test_a_bad_model_or_a_stranger_changes_nothing(model, hive_judge, tmp_path):
    given, damaged, newer = model("given"), model("damaged"), model("newer", format=folder.FORMAT + 1)
    (damaged / folder.RELATE).write_bytes(b"")
    with serving("--model", str(given)) as (url, _, _):
        for arguments, cause in [
            ([damaged], f"{damaged / folder.RELATE} is damaged"),
            ([newer], f"{newer} is a model of format"),
            ([tmp_path], "is not a model folder"),
            ([given, "--home", tmp_path / "elsewhere"], "401"),
        ]:
            assert cause in hive_judge("model", "use", *arguments, "--judge", url, status=1).stderr
        assert health(url)["model"] == "given"
