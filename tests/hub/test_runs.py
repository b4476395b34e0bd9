import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hive_client import Archived, BoardError, Forbidden, HubClient, InvalidInput, NotFound, connect
from judge_server.home import Home
from judge_server.hub import Hub
from judge_server.hub import hub as hub_module
from tests.client.support import TagJudge, read, say, team
from tests.conftest import wait_until
from tests.hub.support import hosting


@pytest.fixture
def admin(hosted):
    with HubClient(hosted.url, hosted.token) as admin:
        yield admin


def summary(admin, id):
    return next((run for run in admin.runs() if run.id == id), None)


def test_a_run_with_a_given_id_is_made_once(hosted):
    def start(_):
        with hosted.connect(run="nightly", goal="Export", budget=3) as hive:
            return hive.run

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(start, range(4)))) == 1
    with pytest.raises(InvalidInput, match="another `goal`"):
        hosted.connect(run="nightly", goal="Import")
    with pytest.raises(NotFound, match="no run weekly"):
        hosted.connect(run="weekly")
    with pytest.raises(InvalidInput, match="give the `run`"):
        hosted.connect()


def test_a_run_whose_start_was_cut_short_can_be_started_again(hosted):
    hosted.connect(run="torn", goal="Export").close()
    board = hosted.hub.folder("torn").board
    hosted.hub.close_idle(0)
    board.write_bytes(b"")  # as a kill or a full disk leaves it
    with hosted.connect(run="torn", goal="Export") as hive:
        assert hive.run.goal == "Export"


def test_an_archived_run_is_closed_and_can_only_be_read_until_it_is_restored(hosted, hive, admin):
    a, b = team(hive, "a", "b")
    say(hive, a, "! fact @b")
    was_open = hosted.metric("hub_open_boards")
    admin.archive(hive.run.id)
    listed = summary(admin, hive.run.id)
    assert (listed.goal, listed.archived, listed.messages, listed.notes) == ("Fix the build", True, 1, 1)
    assert hosted.metric("hub_open_boards") == was_open - 1
    for attempt in (lambda: a.say("more"), b.inbox, lambda: hive.agent("c", "work")):
        with pytest.raises(Archived, match="runs restore"):
            attempt()
    assert [note.text for note in b.notes()] == ["! fact @b"]
    admin.restore(hive.run.id)
    assert read(b) == [("note", "! fact @b")]


def test_a_removed_run_leaves_nothing_and_its_tokens_do_not_open_its_namesake(hosted, admin):
    with hosted.connect(run="again", goal="First") as hive:
        [a] = team(hive, "a")
        token, folder = hive.token("a"), hosted.hub.folder("again").board.parent
        siblings = set(folder.parent.iterdir()) - {folder}
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(a.inbox, wait=200)
            admin.remove("again")
            assert isinstance(waiting.exception(), NotFound)
    assert (summary(admin, "again"), set(folder.parent.iterdir())) == (None, siblings)
    with hosted.connect(run="again", goal="Second") as hive:
        team(hive, "a")
        with pytest.raises(Forbidden):
            hosted.connect(token)


def test_a_run_can_be_archived_while_agents_keep_speaking_and_nothing_they_said_is_lost(hive, admin):
    stored, started = [], threading.Event()

    def chatter(agent):
        while True:
            stored.append(agent.say("thinking"))
            started.set()

    with ThreadPoolExecutor() as pool:
        speakers = [pool.submit(chatter, agent) for agent in team(hive, "a", "b", "c")]
        started.wait()
        admin.archive(hive.run.id)
        assert {type(speaker.exception()) for speaker in speakers} == {Archived}
    assert sorted(stored) == [message.id for message in hive.history().messages()]


def test_idle_boards_are_closed_and_open_again_unnoticed(hosted, hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! fact @b")
    hosted.hub.close_idle(0)
    assert hosted.metric("hub_open_boards") == 0
    assert hosted.hub.folder(hive.run.id).summary().messages == 1
    assert read(b) == [("note", "! fact @b")]
    say(hive, a, "more")
    hosted.hub.close_idle(0)
    assert hosted.hub.folder(hive.run.id).summary().messages == 2


def test_only_so_many_boards_stay_open(hosted, monkeypatch):
    monkeypatch.setattr(hub_module, "MAX_OPEN_BOARDS", 2)
    for _ in range(5):
        hosted.hub.create("goal")
    wait_until(lambda: hosted.metric("hub_open_boards") <= 2)
    assert hosted.metric("hub_open_boards") == 2


def test_a_damaged_board_is_listed_with_its_problem_and_can_be_removed(hosted, hive, admin):
    hosted.hub.close_idle(0)
    hosted.hub.folder(hive.run.id).board.write_bytes(b"not a database, though it is long enough to be one" * 9)
    assert "not a database" in summary(admin, hive.run.id).problem
    with pytest.raises(BoardError):
        hive.notes()
    admin.remove(hive.run.id)
    assert summary(admin, hive.run.id) is None


def test_a_server_that_is_no_hub_says_so(serve_app):
    from fastapi import FastAPI

    with pytest.raises(BoardError, match="does not look like a hub"):
        connect(serve_app(FastAPI()), "token")


def test_reading_an_archived_run_writes_nothing_and_its_work_waits_until_it_is_restored(tmp_path):
    judge = TagJudge()
    with hosting(tmp_path, judge) as hosted, hosted.connect(goal="Ship", supervisor="hub") as hive:
        hub, [a] = hive.agent("hub"), team(hive, "a")
        a.write_artifact("artifacts/a/plan.md", "plan")
        say(hive, a, "! broken")
        judge.go_down()
        say(hive, a, "never mind supersedes:broken")
        hosted.hub.archive(hive.run.id)
        judge.come_back()
        board = hosted.hub.folder(hive.run.id).board
        before = board.read_bytes()
        assert hub.read_artifact("artifacts/a/plan.md") == "plan"
        hosted.hub.close_idle(0)
        assert board.read_bytes() == before
        assert not hive.notes()[0].retired
        hosted.hub.restore(hive.run.id)
        hive.settle()
        assert hive.notes()[0].retired


def test_the_hub_keeps_nothing_of_runs_that_are_not_open(tmp_path):
    with closing(Hub(Home(tmp_path), TagJudge())) as hub:
        for end in (hub.archive, hub.remove, lambda _: hub.close_idle(0)):
            end(hub.create("goal").id)
        assert not hub._slots
