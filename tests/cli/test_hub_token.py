import pytest

from hive_cli.hub_options import hub_token
from hive_client import HiveError


def test_the_variable_comes_before_the_file_and_having_neither_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.delenv("HIVE_JUDGE_TOKEN", raising=False)
    with pytest.raises(HiveError, match="--home, or set HIVE_JUDGE_TOKEN"):
        hub_token(tmp_path)
    (tmp_path / "token").write_text("stored")
    assert hub_token(tmp_path) == "stored"
    monkeypatch.setenv("HIVE_JUDGE_TOKEN", "given")
    assert hub_token(tmp_path) == "given"
