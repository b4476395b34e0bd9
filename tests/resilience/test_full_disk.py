"""A real file system with no room left. The library's own test is in tests/client, and the trainer's beside this."""

import shutil

import httpx
import pytest

import hive_model
from hive_client import BoardError, History, HttpJudge, connect
from judge_training.runs.logs import runs_from_logs
from tests.client.support import assert_sound, drain, team
from tests.conftest import COMMAND, serving
from tests.resilience.support import SmallDisk, fill, needs_mounts

FACT = "The index on orders is missing, so each lookup scans the table."


@needs_mounts
def test_a_hub_on_a_full_disk_refuses_to_store_still_judges_and_goes_on_afterwards(tmp_path, capfd):
    disk = SmallDisk(tmp_path / "disk", "8m")
    with (
        serving("--home", disk.path, command=[*disk.prefix, *COMMAND]) as (url, token, pid),
        connect(url, token, run="old", goal="Find the slow query", timeout=60) as hive,
        HttpJudge(url, timeout=60) as judge,
    ):
        writer, reader = team(hive, "writer", "reader")
        writer.send("reader", "read before")
        [acknowledged] = reader.inbox()
        writer.send("reader", "not yet read")
        stored = [writer.say(FACT)]
        judge.publish("goal", "focus", "Asked before.")
        ballast = fill(disk.seen_by(pid))

        with pytest.raises(BoardError, match="full"):
            stored += (writer.say(f"{FACT} {n}") for n in range(100))
        with pytest.raises(BoardError, match=r"full|No space"):
            connect(url, token, run="new", goal="Another", timeout=60)
        switch = {"json": {"path": str(hive_model.FOLDER)}, "headers": {"Authorization": f"Bearer {token}"}}
        refused = httpx.post(f"{url}/v1/model/use", **switch, trust_env=False, timeout=60)
        assert (refused.status_code, "No space" in refused.text) == (503, True)
        assert all(judge.publish("goal", "focus", FACT * 10).model for _ in range(10))
        assert httpx.get(f"{url}/health", trust_env=False, timeout=60).status_code == 200

        ballast.unlink()
        stored.append(writer.say("There is room on the disk again."))
        judge.publish("goal", "focus", "Asked afterwards.")
        assert hive.settle(60)
        items = drain(reader)
        assert acknowledged.id not in [item.id for item in items]
        assert "not yet read" in [item.note.text for item in items]
        connect(url, token, run="new", goal="Another", timeout=60).close()
        home = shutil.copytree(disk.seen_by(pid), tmp_path / "copy")
    assert_sound(home / "runs/old/board.db")
    assert [message.id for message in History.open(home / "runs/old/board.db").messages()] == stored
    logged = {run.messages[0].text for run in runs_from_logs([home / "answers.jsonl"])}
    assert {"Asked before.", "Asked afterwards."} <= logged
    assert "Traceback" not in capfd.readouterr().err
