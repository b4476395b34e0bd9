from hive_panel.config import load_config
from tests.manual import ROOT, examples, shell


def test_the_walk_through_ends_as_the_page_says(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    shop = tmp_path / "shop"
    commands, code = (examples("panel.md", kind)[0].replace("/tmp/shop", str(shop)) for kind in ("sh", "python"))
    printed = shell(commands, status=1)
    assert "main now holds the result" in printed
    assert "promote again --replace" in printed
    assert (shop / "PANEL_SUMMARY.md").exists()
    exec(code, {})
    assert "('judge', 'exited 0" in capsys.readouterr().out


def test_the_config_loads(tmp_path):
    (tmp_path / "swarm.json").write_text(examples("panel.md", "json")[0])
    assert [seat.name for seat in load_config(tmp_path / "swarm.json").seats] == ["a", "b", "judge"]
