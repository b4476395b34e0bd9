from pathlib import Path

from tests.manual import examples, shell


def test_the_examples_work_on_the_run_that_the_manual_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("monday.jsonl", "tuesday.jsonl"):
        Path(name).write_text(*examples("runs.md", "json"))
    printed = shell("".join(examples("scoring.md", "sh")))
    assert all(line in printed for line in ("The board is in monday.db", "share: F1 at the bar", "parent-only"))
    exec(*examples("scoring.md", "python"), {})
    assert 0 <= float(capsys.readouterr().out.split()[0]) <= 1
