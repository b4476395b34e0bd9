import os
import stat

import pytest

from hive_client.errors import HiveError, InvalidInput
from judge_server.access import Access
from judge_server.home import Home
from judge_server.serving import access_for
from tests.server.stub import PUBLISH


def test_only_hosts_of_this_machine_are_answered(served):
    def status(host):
        return served.http.get("/health", headers={"Host": host}).status_code

    assert {status(host) for host in ["localhost", "LOCALHOST:9", "127.0.0.1:8700", "[::1]:8700"]} == {200}
    foreign = ["site.example", "localhost.site.example", "127.0.0.1.site.example", "192.0.2.1", "a@localhost", "[", ""]
    assert {status(host) for host in foreign} == {403}


def test_a_foreign_origin_is_refused_before_the_judge_is_asked(served):
    for origin in ["https://site.example", "null", "http://127.0.0.1:1"]:
        response = served.http.post("/v1/publish", json=PUBLISH, headers={"Origin": origin})
        assert response.status_code == 403
        assert origin in response.json()["error"]["message"]
    assert served.judge.texts == []
    own = str(served.http.base_url).rstrip("/")
    assert served.http.post("/v1/publish", json=PUBLISH, headers={"Origin": own}).status_code == 200


def test_a_server_with_a_key_needs_it_for_questions_and_metrics(start):
    http = start(Access("sesame", frozenset({"judge.example"}))).http
    for wrong in [b"", b"Bearer", b"Bearer sesam", b"Basic sesame", b"Bearer s\xe9same"]:
        assert http.post("/v1/publish", json=PUBLISH, headers={"Authorization": wrong}).status_code == 401
    assert http.get("/metrics").status_code == 401
    assert http.get("/health").status_code == 200
    http.headers["Authorization"] = "bearer sesame"
    assert http.get("/metrics").status_code == 200
    for host, status in [("judge.example:443", 200), ("192.0.2.1", 200), ("site.example", 403)]:
        assert http.post("/v1/publish", json=PUBLISH, headers={"Host": host}).status_code == status


def test_loopback_is_open_and_all_else_gets_a_lasting_key(monkeypatch):
    home = Home()
    assert access_for("127.0.0.1", home).key is access_for("::1", home).key is None
    key = access_for("0.0.0.0", home).key
    assert len(key) > 40
    assert access_for("192.0.2.1", Home()).key == key
    behind_proxy = access_for("127.0.0.1", home, ["Judge.Example:443"])
    assert behind_proxy.key == key
    assert behind_proxy.knows("judge.example")
    monkeypatch.setenv("HIVE_JUDGE_KEY", "chosen")
    assert access_for("::", home).key == "chosen"


def test_an_emptied_key_file_gets_a_new_key():
    home = Home()
    (home.path / "key").write_text("\n")
    assert len(access_for("0.0.0.0", home).key) > 40


def test_a_url_is_not_a_host_name():
    with pytest.raises(InvalidInput, match="--allow-host"):
        access_for("0.0.0.0", Home(), ["https://judge.example"])


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_state_is_private_to_its_owner(start, tmp_path, monkeypatch):
    monkeypatch.setenv("HIVE_JUDGE_HOME", str(tmp_path / "new"))
    served = start()
    served.http.post("/v1/publish", json=PUBLISH)
    served.home.secret("key")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [served.home.path, *served.home.path.iterdir()]}
    assert modes == {"new": 0o700} | dict.fromkeys(["key", "token", "hook-token", "answers.jsonl"], 0o600)


def test_a_home_that_cannot_be_written_says_what_to_do(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(HiveError, match="--home"):
        Home(tmp_path / "file" / "home")
