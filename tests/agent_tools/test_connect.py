import json
import socket
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hive_cli.main import app
from hive_client import HiveError
from judge_server.agent_tools import forward
from judge_server.home import default_home

THEIR_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify"}]}]}, "env": {"PIN": "4711 é"}}
THEIR_MU = {
    "judges": {"jev": {"type": "typesafe"}},
    "routes": {"hive.relate": ["jev"]},
    "modes": {"hive.relate": "off"},
    "features": {"hive": {"publishMarked": True}},
}
FILES = {
    "claude-code": "project/.claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "mu": ".mu/agent/mu.json",
}


@pytest.fixture(autouse=True)
def project(user, monkeypatch):
    (user / "project").mkdir()
    monkeypatch.chdir(user / "project")


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


def connect(*arguments):
    result = CliRunner().invoke(app, ["connect", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def problems():
    result = CliRunner().invoke(app, ["doctor", "--json"], catch_exceptions=False)
    found = [(check["subject"], check["text"]) for check in json.loads(result.output) if check["state"] == "problem"]
    assert result.exit_code == bool(found)
    return found


def tool_problems():
    return " ".join(text for subject, text in problems() if subject != "server")


def write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(settings if isinstance(settings, str) else json.dumps(settings))
    return path


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("tool", FILES)
@pytest.mark.parametrize("has_settings", [True, False])
def test_it_merges_is_safe_to_repeat_and_can_be_undone(user, tool, has_settings):
    theirs = (THEIR_MU if tool == "mu" else THEIR_HOOKS) if has_settings else {}
    path = write(user / FILES[tool], theirs) if theirs else user / FILES[tool]
    shown = connect(tool)
    assert "http://127.0.0.1:8700" in shown
    assert "4711" not in shown
    assert "warning" not in shown
    once = path.read_text()
    assert "needs no change" in connect(tool)
    connect(tool, "--shadow")
    assert "shadow" in path.read_text()
    connect(tool)
    assert json.loads(path.read_text()) == json.loads(once)
    connect(tool, "--shadow")
    connect(tool, "--remove")
    assert json.loads(path.read_text()) == theirs


@pytest.mark.parametrize("tool", FILES)
def test_a_dry_run_or_a_needless_removal_writes_no_settings(user, tool):
    assert "8700" in connect(tool, "--dry-run")
    connect(tool, "--remove")
    assert not (user / FILES[tool]).parent.exists()


@pytest.mark.parametrize("tool", FILES)
@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": [], "routes": 3}'])
def test_settings_that_cannot_be_merged_are_left_alone(user, tool, text):
    path = write(user / FILES[tool], text)
    with pytest.raises(HiveError, match="left as it is"):
        connect(tool)
    assert path.read_text() == text


def test_a_linked_file_stays_linked(user):
    target, link = write(user / "dotfiles" / "hooks.json", THEIR_HOOKS), user / FILES["codex"]
    link.parent.mkdir()
    link.symlink_to(target)
    connect("codex")
    assert (link.is_symlink(), "SubagentStop" in target.read_text()) == (True, True)


def test_mu_asks_us_first_and_judges_marked_lines(user):
    path = write(user / FILES["mu"], THEIR_MU)
    assert "is down" in connect("mu")
    settings = json.loads(path.read_text())
    assert settings["judges"]["hive-judge"] == {"type": "http", "baseUrl": "http://127.0.0.1:8700"}
    assert settings["routes"] == {
        "hive.publish": ["hive-judge"],
        "hive.deliver": ["hive-judge"],
        "hive.relate": ["hive-judge", "jev"],
    }
    assert settings["features"] == {"hive": {"publishMarked": False}}
    assert '"apiKeyEnv": "HIVE_JUDGE_KEY"' in connect("mu", "--hub", "https://judge.example")


def test_no_token_is_shown_or_can_be_committed(user):
    git("init")
    shown = connect("claude-code") + connect("codex")
    token = (default_home() / "hook-token").read_text().strip()
    assert token not in shown + (user / FILES["codex"]).read_text()
    assert token in (user / FILES["claude-code"]).read_text()
    assert (user / FILES["claude-code"]).stat().st_mode & 0o077 == 0
    assert git("status", "--porcelain") == ""


def test_a_tracked_file_gets_no_token(user):
    path = write(user / FILES["claude-code"], {})
    git("init")
    git("add", ".")
    with pytest.raises(HiveError, match="git tracks"):
        connect("claude-code")
    assert path.read_text() == "{}"


@pytest.mark.parametrize("hub", ["http://judge.example:8700", "127.0.0.1:8700", "http://127.0.0.1:8700/x y"])
def test_hooks_need_a_hub_on_this_machine(hub):
    with pytest.raises(HiveError, match="must be on this machine"):
        connect("codex", "--hub", hub)


@pytest.mark.parametrize("fault", ["server down", "wrong token", "no token", "uninstalled"])
def test_the_codex_command_is_silent_and_succeeds_whatever_is_wrong(user, server, closed_port, fault):
    connect("codex", "--hub", closed_port if fault == "server down" else server.url, "--independent", "it's; odd")
    [[hook]] = (group["hooks"] for group in json.loads((user / FILES["codex"]).read_text())["hooks"]["Stop"])
    command, token = hook["command"], default_home() / "hook-token"

    def run():
        message = json.dumps({"hook_event_name": "Stop", "session_id": "s"})
        done = subprocess.run(command, shell=True, input=message, capture_output=True, text=True)
        return done.returncode, done.stdout

    assert run() == (0, "" if fault == "server down" else "{}")
    if fault == "wrong token":
        token.write_text("other")
    elif fault == "no token":
        token.unlink()
    elif fault == "uninstalled":
        command = command.replace(Path(forward.__file__).name, "gone.py")
    assert run() == (0, "")


def test_doctor_passes_a_sound_set_up(judge_url):
    for tool in FILES:
        connect(tool, "--hub", judge_url)
    assert problems() == []


def test_doctor_says_to_start_the_server(closed_port):
    connect("mu", "--hub", closed_port)
    assert dict(problems())["server"] == f"nothing answers at {closed_port}; start `hive-judge serve`"


def test_a_sandbox_that_would_stop_the_hooks_is_pointed_out_and_not_loosened(user):
    path = write(user / FILES["claude-code"], {"sandbox": {"enabled": True}})
    assert 'add "127.0.0.1:8700" to `sandbox.network.allowedDomains`' in connect("claude-code")
    assert json.loads(path.read_text())["sandbox"] == {"enabled": True}
    write(user / ".claude" / "settings.json", {"sandbox": {"network": {"allowedDomains": ["127.0.0.1:8700"]}}})
    assert "warning" not in connect("claude-code")


def test_doctor_names_each_fault(user, server, monkeypatch):
    connect("claude-code", "--hub", server.url, "--home", str(user / "another"))
    assert "not the server's hook token" in tool_problems()
    connect("claude-code", "--hub", server.url)
    assert tool_problems() == ""
    git("init")
    assert "git does not ignore" in tool_problems()
    connect("claude-code", "--hub", server.url)
    write(user / ".claude" / "settings.json", {"disableAllHooks": True})
    assert "disableAllHooks" in tool_problems()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user / "moved"))
    assert "the same CLAUDE_CONFIG_DIR" in tool_problems()
    path = user / FILES["claude-code"]
    write(path, path.read_text().replace('"Stop"', '"Other"'))
    assert "lacks the hook for Stop" in tool_problems()
    write(path, "{")
    assert "not valid JSON" in tool_problems()
    write(user / FILES["mu"], {"judges": {"hive-judge": {"baseUrl": server.url}}})
    assert "`publishMarked` is on" in tool_problems()


def test_git_is_made_to_ignore_no_other_file(user):
    git("init")
    write(Path("app/settings.local.json"), {})
    Path("odd [name]").mkdir()
    connect("claude-code", "--project", "odd [name]")
    assert git("status", "--porcelain") == "?? app/\n"
