import csv
import json
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from hive_cli.main import app
from hive_client import Hive
from judge_training import corpus
from judge_training.runs import load_runs
from tests.conftest import serving
from tests.retraining.test_switching import health


@pytest.mark.timeout(900)  # it trains and exports a real model
def test_from_boards_to_a_switched_server(shipped_judge, hive_judge, tmp_path, monkeypatch):
    for name in ("cache", "queue", "index"):
        with Hive(f"Fix the {name}", judge=shipped_judge, board=tmp_path / "boards" / f"{name}.db", timeout=60) as hive:
            agent = hive.agent("a", f"Read the {name} code")
            agent.say(f"Next I will open the {name} module.")
            agent.say(f"The {name} is never emptied, so it fills the disk.")
            hive.settle()
    runs, sheet, out = tmp_path / "runs.jsonl", tmp_path / "sheet.csv", tmp_path / "my-judge"
    hive_judge("export", tmp_path / "boards", "--out", runs)
    hive_judge("label", runs, "--to-csv", sheet)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["question"] == "share"]
    sheet.write_text("id;label\n" + "".join(f"{row['id']};{'disk' in row['text']}\n" for row in rows))
    hive_judge("label", runs, "--from-csv", sheet)
    assert [message.share for run in load_runs(runs) for message in run.messages] == [False, True] * 3

    small = corpus.Splits(*(part[:2] for part in corpus.load_corpus()))
    monkeypatch.setattr(corpus, "load_corpus", lambda: small)
    train = ["train", str(runs), "--out", str(out), "--epochs", "1", "--json"]
    with monkeypatch.context() as patch:
        patch.setattr("judge_training.retraining.retrain.prove", Mock(side_effect=KeyboardInterrupt))
        interrupted = CliRunner().invoke(app, train)
    assert (interrupted.exit_code, out.exists()) == (130, False), interrupted.exception
    monkeypatch.setattr("judge_training.fit.pipeline.make_model", Mock(side_effect=AssertionError("trained twice")))
    done = CliRunner().invoke(app, train)
    assert done.exit_code == 3, done.exception
    proof = json.loads(done.stdout)
    assert "nothing shows that it is better" in proof["objections"][0]
    assert proof["trials"]["your held-out runs"]["share_f1"]["count"] == 1
    assert proof["new"] in (out / "report.html").read_text(encoding="utf-8")
    assert not list(tmp_path.glob(".my-judge*"))
    assert "never written over" in str(CliRunner().invoke(app, train).exception)

    with serving() as (url, _, _):
        hive_judge("model", "use", out, "--judge", url)
        assert health(url)["model"] == proof["new"] != shipped_judge.name
