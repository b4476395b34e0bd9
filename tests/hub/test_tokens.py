import re
import stat
from contextlib import closing

import httpx
import pytest

from hive_client import Forbidden, InvalidInput
from judge_server.access import Access
from judge_server.app import guarded_app
from judge_server.home import TOKEN_FILE, Home
from judge_server.hub import Hub, mount_hub
from judge_server.routes.model import model_router
from tests.client.support import TagJudge, read, say, team
from tests.conftest import _running
from tests.hub.support import client_of


def every_route(hosted, run):
    with hosted.http(None) as http:
        paths = http.get("/openapi.json").json()["paths"]
    pages = [("GET", "/dashboard"), *(("GET", f"/dashboard/runs/{run}{end}") for end in ("", "/feed"))]
    actions = [("POST", f"/dashboard/runs/{run}/{end}") for end in ("mark", "resolve")]
    return [(method, path.format(run=run)) for path in paths for method in paths[path]] + pages + actions


@pytest.mark.parametrize("token", [None, "wrong", "a.b.c", "../x.61.0"])
def test_every_route_needs_a_token(hosted, hive, token):
    routes = every_route(hosted, hive.run.id)
    with hosted.http(token) as http:
        assert {http.request(method, path).status_code for method, path in routes} == {401}
    assert len(routes) > 20


def test_an_agents_token_opens_no_other_run_no_page_and_no_list_of_runs(hosted, hive):
    team(hive, "a")
    with hosted.connect(goal="Another") as other, hosted.http(hive.token("a")) as http:
        team(other, "a")
        for method, path in set(every_route(hosted, other.run.id)) - {("get", "/v1/me")}:
            body = {"name": "a"} if path.endswith("agents") else {}
            assert http.request(method, path, json=body).status_code in (401, 403), path
        assert http.delete(f"/v1/runs/{hive.run.id}").status_code == 403


def test_an_agents_token_speaks_only_as_that_agent_and_reads_only_its_inbox(hosted, hive):
    _, b, c = team(hive, "a", "b", "c")
    say(hive, c, "! for one @b")
    with hosted.connect(hive.token("a")) as own:
        backend = own.backend
        for attempt in [
            lambda: backend.say("b", "hello"),
            lambda: backend.inbox("b"),
            lambda: backend.ack("b", [1]),
            lambda: backend.leave("b"),
            lambda: backend.events("b"),
            lambda: own.token("b"),
            lambda: own.agent("new", "work"),
            lambda: own.agent("a", receives="all"),
            lambda: own.agent("a", critic=False),
            lambda: own.agent("a", tools=[]),
            lambda: own.resolve(keep=1),
        ]:
            with pytest.raises(Forbidden):
                attempt()
        own.agent("a", "new work").say("hello")
        assert {event.agent for event in own.events() if event.type == "said"} == {"a"}
    assert read(b) == [("note", "! for one @b")]


def test_a_token_with_another_name_in_it_is_refused(hosted, hive):
    team(hive, "a", "b")
    with pytest.raises(Forbidden, match="not valid"):
        hosted.connect(hive.token("a").replace(f".{b'a'.hex()}.", f".{b'b'.hex()}."))


def test_a_sender_in_the_body_is_refused(hosted, hive):
    team(hive, "a", "b")
    with client_of(hosted, hive, "a") as http:
        refused = http.post("say", json={"text": "hello", "agent": "b"})
    assert (refused.status_code, "agent" in refused.json()["error"]["message"]) == (422, True)


@pytest.mark.parametrize("header", [{"Host": "elsewhere.example"}, {"Origin": "http://elsewhere.example"}])
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(hosted, header):
    with hosted.http(hosted.token) as http:
        assert [http.get(path, headers=header).status_code for path in ("/v1/runs", "/dashboard")] == [403, 403]


def test_the_link_gives_a_cookie_that_opens_pages_and_nothing_else(hosted):
    with hosted.http(None) as http:
        assert http.get("/", params={"token": "wrong é"}).status_code == 401
        cookie = http.get("/", params={"token": hosted.token}).headers["set-cookie"]
        assert ("HttpOnly" in cookie, hosted.token in cookie) == (True, False)
        assert http.get("/dashboard").status_code == 200
        name, value = re.match(r"(.*?)=(.*?);", cookie).groups()
        for header in ({"Cookie": f"{name}={value}"}, {"Authorization": f"Bearer {value}"}):
            assert http.get("/v1/runs", headers=header).status_code == 401


def test_files_are_private_to_their_owner(hosted, hive):
    say(hive, *team(hive, "a"), "! a note")
    home = hosted.hub.folder(hive.run.id).board.parents[2]
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in home.rglob("*")}
    assert {"token", "board.db", "board.db-wal", "salt"} <= modes.keys()
    assert set(modes.values()) == {0o600, 0o700}


@pytest.mark.parametrize("id", ["../up", "UPPER", "a.b", "", "x" * 81, "a/b"])
def test_a_run_id_that_is_no_plain_name_is_refused(hosted, id):
    with hosted.http(hosted.token) as http:
        assert http.post("/v1/runs", json={"goal": "goal", "id": id}).status_code == 422
    with pytest.raises(InvalidInput):
        hosted.connect(run=id, goal="goal")


def test_the_python_client_masks_credentials_before_they_cross_the_network(hosted, monkeypatch):
    secret, sent, send = "ghp_" + "Zx9" * 12, [], httpx.Client.send

    def recording(client, request):
        sent.append(f"{request.url} {request.content.decode()}")
        return send(client, request)

    monkeypatch.setattr(httpx.Client, "send", recording)
    with hosted.connect(goal=f"goal {secret}", supervisor="hub") as hive:
        a = hive.agent("a", f"focus {secret}")
        hive.agent("hub").assign("a", secret)
        a.say(secret), a.search(secret), a.write_artifact("artifacts/a/env", secret), a.report(secret)
    assert sum("masked" in request for request in sent) == 7
    assert secret not in "".join(sent)


def test_the_model_routes_take_the_token_that_the_hub_started_with(tmp_path):
    home = Home(tmp_path)
    with closing(Hub(home, TagJudge())) as hub:
        app = guarded_app(Access())
        mount_hub(app, hub)
        app.include_router(model_router(switch=None))
        (tmp_path / TOKEN_FILE).unlink()
        with _running(app) as url, httpx.Client(base_url=url, trust_env=False) as http:
            statuses = [
                http.post("/v1/model/use", json={}, headers={"Authorization": f"Bearer {token}"}).status_code
                for token in (hub.tokens.owner, home.secret(TOKEN_FILE))
            ]
    assert statuses == [422, 401]
