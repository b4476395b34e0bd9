import sqlite3
import stat
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import get_ident

import pytest

from hive_client import BoardError, Forbidden, History, Hive, InvalidInput, NotFound
from tests.client.support import assert_sound, drain, logged, say, team
from tests.conftest import wait_until

PRELUDE = """
import sys
from hive_client import BoardError, Forbidden, Hive
from tests.client.support import TagJudge
board, name, judge = sys.argv[1], sys.argv[2], TagJudge()
"""


@pytest.fixture
def board(tmp_path):
    return tmp_path / "run.db"


def start(program, board, name=""):
    command = [sys.executable, "-c", PRELUDE + program, board, name]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)


def test_sixteen_processes_create_one_board_and_each_message_is_judged_and_delivered_once(board, judge):
    program = """
with Hive("goal", judge=judge, board=board, budget=10_000, timeout=30) as hive:
    hive.agent("reader", "reader work")
    agent = hive.agent(name, f"{name} work")
    for n in range(200):
        agent.say(f"! {name}x{n} @reader")
    hive.settle()
print(len(judge.asked("publish")))
"""
    children = [start(program, board, f"w{n}") for n in range(16)]
    assert sum(int(child.communicate()[0]) for child in children) == 3200
    with Hive(judge=judge, board=board) as hive:
        assert len(logged(hive, "said")) == len(logged(hive, "publish")) == 3200
        assert [note.message for note in hive.notes()] == sorted(note.message for note in hive.notes())
        received = Counter(item.note.text for item in drain(hive.agent("reader")))
    assert (len(received), max(received.values())) == (3200, 1)


def test_threads_that_say_and_read_at_once_lose_and_repeat_nothing(open_hive):
    hive = open_hive(budget=1000)
    reader, *writers = team(hive, "reader", "w1", "w2", "w3", "w4")

    def work(agent):
        return [item for n in range(25) if agent.say(f"! {agent.name}x{n} @reader") for item in reader.inbox()]

    with ThreadPoolExecutor(4) as pool:
        items = [item for found in pool.map(work, writers) for item in found]
    hive.settle()
    texts = [item.note.text for item in items + drain(reader)]
    assert len(texts) == len(set(texts)) == 100


@pytest.mark.skipif(sys.platform == "win32", reason="fills the disk with a limit on file size")
def test_a_full_disk_is_an_error_that_loses_nothing_and_the_board_goes_on_afterwards(board, judge):
    program = """
import resource
with Hive("goal", judge=judge, board=board) as hive:
    agent = hive.agent("a", "work")
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, unlimited[1]))
    refused = 0
    for n in range(300):
        try:
            print(agent.say(f"! fact{n}"))
        except BoardError:
            refused += 1
    assert refused
    resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
    print(agent.say("! room again"))
    assert hive.settle()
"""
    child = start(program, board)
    stored = [int(line) for line in child.communicate()[0].split()]
    assert child.returncode == 0
    assert_sound(board)
    assert [note.message for note in History.open(board).at().notes] == stored


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET agent = 'b'",
        "DELETE FROM events",
        "INSERT OR REPLACE INTO events VALUES (2, 0, 'left', 'a', '{}', NULL)",
        "INSERT OR REPLACE INTO events SELECT (SELECT max(seq) + 1 FROM events), at, type, agent, data, key"
        " FROM events WHERE key IS NOT NULL LIMIT 1",
        "UPDATE leases SET until = 0",
        "DELETE FROM leases",
        "REPLACE INTO leases VALUES (1, 'me', 0)",
    ],
)
def test_a_board_refuses_updates_and_deletes(board, judge, statement):
    with Hive("goal", judge=judge, board=board) as hive:
        say(hive, *team(hive, "a"), "! fact", key="k")
    with closing(sqlite3.connect(board)) as db, pytest.raises(sqlite3.IntegrityError, match="only be appended"):
        db.execute(statement)


@pytest.mark.skipif(sys.platform == "win32", reason="file modes")
def test_a_boards_files_are_private_whatever_its_path_holds(tmp_path, judge):
    folder = tmp_path / "new ?#% é"
    with Hive("goal", judge=judge, board=folder / "run.db"):
        assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}


def test_a_file_that_is_not_this_runs_board_is_refused_and_left_alone(tmp_path, board, judge):
    with pytest.raises(NotFound, match="no board"):
        Hive(judge=judge, board=board)
    Hive("goal", judge=judge, board=board).close()
    with pytest.raises(InvalidInput, match="made with goal='goal'"):
        Hive("another goal", judge=judge, board=board)
    (tmp_path / "notes.txt").write_text("my notes\n" * 100)
    for path, statement in [(tmp_path / "other.db", "CREATE TABLE mine (x)"), (board, "PRAGMA user_version = 2")]:
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)
    for name, problem in [("notes.txt", "not a database"), ("other.db", "not a board"), ("run.db", "upgrade")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(BoardError, match=problem):
            Hive("goal", judge=judge, board=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_closing_leaves_no_lease_for_the_next_process_to_wait_out(board, judge):
    for n in range(30):
        with Hive("goal", judge=judge, board=board) as hive:
            hive.agent("a", "work").say(f"! fact{n}")
        with closing(sqlite3.connect(board)) as db:
            assert db.execute("SELECT until FROM leases ORDER BY seq DESC").fetchone() == (0,)


def test_a_lease_is_short_whatever_the_timeout_and_lasts_through_a_slow_question(board, judge, monkeypatch):
    monkeypatch.setattr("hive_client.board.lease.TERM_SECONDS", 0.2)
    monkeypatch.setattr("hive_client.board.lease.RENEW_MARGIN", 0.1)
    answer = threading.Event()
    judge.faults["publish"] = answer.wait

    with Hive("goal", judge=judge, board=board, timeout=600) as hive, closing(sqlite3.connect(board)) as db:

        def terms():
            return [until for (until,) in db.execute("SELECT until FROM leases")]

        try:
            hive.agent("a", "work").say("! fact")
            wait_until(lambda: judge.asked("publish"))
            before = len(terms())
            wait_until(lambda: len(terms()) >= before + 2)
            assert max(terms()) <= time.time() + 0.2
        finally:
            answer.set()


def test_a_closed_board_says_so(judge):
    with Hive("goal", judge=judge) as hive:
        [a] = team(hive, "a")
    hive.close()
    with pytest.raises(BoardError, match="closed"):
        a.say("late")


def test_say_is_one_statement_unless_another_process_has_written(board, judge):
    with Hive("goal", judge=judge, board=board) as hive, Hive(judge=judge, board=board) as other:
        [a] = team(hive, "a")
        statements = defaultdict(set)
        hive.backend._board.store._db.set_trace_callback(lambda sql: statements[get_ident()].add(sql.split()[0]))
        first = a.say("")
        assert statements[get_ident()] == {"INSERT"}
        assert [other.agent("a").say(""), a.say("")] == [first + 1, first + 2]
        other.agent("a").leave()
        with pytest.raises(Forbidden, match="has left"):
            a.say("")
        other.agent("a")
        assert a.say("") == first + 5


def test_closing_lets_the_question_in_flight_finish(board, judge, monkeypatch):
    asked, publish = threading.Event(), judge.publish

    def slow_publish(*question, **named):
        asked.set()
        time.sleep(0.3)
        return publish(*question, **named)

    monkeypatch.setattr(judge, "publish", slow_publish)
    with Hive("goal", judge=judge, board=board, timeout=30) as hive:
        # As when another process speaks just after this one has seen the board settle.
        monkeypatch.setattr(hive.backend._gates, "settle", lambda *_, **__: asked.wait(30))
        hive.agent("a", "a work").say("! late fact")
    with Hive(judge=judge, board=board) as hive:
        hive.settle()
    assert len(judge.asked("publish")) == 1
