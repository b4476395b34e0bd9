import json
import os
import pty
import select
import subprocess

import pytest

from tests.conftest import COMMAND, wait_until
from tests.panel.support import ACCEPT, agent, outcomes


@pytest.fixture
def command(repo, hive_judge):
    return lambda *arguments, status=0: hive_judge("panel", *arguments, status=status, cwd=repo.path / "findings")


def test_a_run_from_start_to_clean(repo, command):
    key = "sk-ant-api03-" + "a1B2" * 20
    config = repo.configure(agent("a", f"printf '\\033[2Jhello {key}\\n'; {ACCEPT}"))
    assert "promoted to agent-work" in command("run", "--config", config, "--base", "main", "--run-id", "one").stdout
    logs = command("logs", "one").stdout
    assert logs.startswith("a | hello ")
    assert key not in logs
    assert json.loads(command("brief", "--json").stdout)["topics"][0]["state"] == "accepted"
    assert "stale" in command("rerun", "one", "a").stdout
    assert "stale" in command("harvest", "one", status=1).stderr
    repo.git("branch", "--force", "agent-work", "main")
    command("rerun", "one", "--judge")
    assert json.loads(command("promote", "one", "--replace", "--json").stdout)["commit"] == repo.tip()
    assert "main now holds the result" in command("harvest", "one").stdout
    assert "refs/swarm-runs/one/judge" in command("clean").stdout
    assert [run["id"] for run in json.loads(command("status", "--all", "--json").stdout)] == ["one"]
    command("clean", "--yes")
    assert "there are no runs" in command("status", status=1).stderr


def test_a_run_in_which_nothing_changed_exits_1(repo, command):
    done = command("run", "--config", repo.configure(agent("a", "true")), "--base", "main", status=1)
    assert "exited 0, changed nothing" in done.stdout


@pytest.mark.parametrize("name", ["../x", "--force"])
def test_an_unsafe_id_is_refused(repo, command, name):
    done = command("run", "--config", repo.configure(agent("a", ACCEPT)), "--base", "main", "--run-id", name, status=1)
    assert "not a usable name" in done.stderr


def test_watch_and_follow_end_with_the_run_when_piped(repo, command, live_run):
    with repo.spawn("status", "--watch") as watch, repo.spawn("logs", "live", "slow", "--follow") as follow:
        assert watch.stdout.readline().startswith("Run live")
        assert follow.stdout.readline() == "waiting\n"
        command("stop", "live")
        assert "exited 143, stopped" in watch.stdout.read()
        assert follow.wait() == 0


def test_watch_in_a_terminal_stops_reruns_and_harvests(repo, panel, live_run):
    keyboard, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "160"}
    arguments = [*COMMAND, "panel", "status", "--watch"]
    watch = subprocess.Popen(arguments, cwd=repo.path, stdin=terminal, stdout=terminal, env=env)

    def press(key, expected):
        os.write(keyboard, key.encode())
        screen = bytearray()

        def shown():
            screen.extend(os.read(keyboard, 65536) if select.select([keyboard], [], [], 0)[0] else b"")
            return expected.encode() in screen

        wait_until(shown)

    try:
        press("", "waiting")
        press("s", "Stop every agent?")
        press("y", "exited 143, stopped")
        repo.configure(agent("slow", ACCEPT))
        press("r", "Rerun slow")
        press("y", "the judge has not run")
        press("j", "Rerun judge")
        press("y", "promoted to agent-work")
        press("\x1b[B", "Rejected (0)")
        press("h", "Merge the result")
        press("y", "main now holds the result")
        press("q", "\x1b[?1049l")
        assert watch.wait() == 0
    finally:
        watch.kill()
        os.close(keyboard)
        os.close(terminal)
    assert outcomes(panel.status()) == {"slow": "exited 0", "judge": "exited 0"}
