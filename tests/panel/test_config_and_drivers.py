import json
import os
from pathlib import Path

import pytest

from hive_client.errors import HiveError, InvalidInput
from hive_panel.config import load_config
from tests.panel.support import ACCEPT, agent

A = agent("a", ACCEPT)
KEYS = {"ANTHROPIC_API_KEY": "k1", "CLAUDE_CODE_OAUTH_TOKEN": "k2", "OPENAI_API_KEY": "k3", "GEMINI_API_KEY": "k4"}


@pytest.mark.parametrize(
    "name", ["../x", "--force", "", "a/b", "a..b", ".x", "x.", "x.lock", "a b", "x\n", "é", "x" * 101]
)
def test_an_unsafe_name_is_refused_everywhere(repo, panel, run, name):
    attempts = [
        lambda: run(A, run_id=name),
        lambda: run(agent(name, ACCEPT)),
        lambda: run(A, judge=agent(name, ACCEPT)),
        lambda: panel.run(repo.configure(A), base_of=name),
        lambda: panel.clean([name], remove=True),
        lambda: panel.log(name, "a"),
        *(lambda act=act: act(name) for act in (panel.status, panel.stop, panel.rerun, panel.promote, panel.harvest)),
    ]
    for attempt in attempts:
        with pytest.raises(InvalidInput, match="not a usable name"):
            attempt()
    assert repo.refs() == ["refs/heads/main"]


@pytest.mark.parametrize("base", ["--all", "nowhere", "main:app.py", "^main", "main..main", ""])
def test_a_base_must_be_one_commit(repo, panel, base):
    with pytest.raises(InvalidInput, match="names no commit"):
        panel.run(repo.configure(A), base=base)


@pytest.mark.parametrize(
    ("agents", "settings", "why"),
    [
        ([], {}, "at least 1"),
        ([A, agent("A", "true")], {}, "different names"),
        ([{**A, "modle": "x"}], {}, "agents.0.modle"),
        ([{**A, "model": "--yolo"}], {}, "agents.0.model"),
        ([{"name": "a", "driver": "local"}], {}, "only the judge"),
        ([{"name": "a", "driver": "command"}], {}, "go together"),
        ([{"name": "a"}], {}, 'needs a "prompt"'),
        ([{**A, "prompt": "gone.md"}], {}, "no file gone.md"),
        ([{**A, "api_key": "$NOT_SET_ANYWHERE"}], {}, "not set"),
        ([{"name": "a", "prompt": "task.md", "base_url": "http://127.0.0.1:9"}], {}, "which credential"),
        ([A], {"findings": "../*.json"}, "inside the repository"),
        ([A], {"sandbox": "docker"}, '"image"'),
    ],
)
def test_a_bad_config_is_refused_before_anything_starts(repo, run, agents, settings, why):
    with pytest.raises(InvalidInput, match=why):
        run(*agents, **settings)
    assert repo.refs() == ["refs/heads/main"]


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"post_process": 3}', '{"post_process": {"agents": 3, "judge": 4}}'])
def test_a_file_that_is_no_config_is_named(repo, text):
    repo.config.write_text(text)
    with pytest.raises(InvalidInput, match=r"repo\.json"):
        load_config(repo.config)


def test_the_example_for_real_models_loads():
    config = load_config(Path(__file__).parents[2] / "examples/panel/models.json")
    assert [seat.driver for seat in config.agents] == ["claude-code", "codex-cli", "gemini-cli"]


@pytest.fixture
def started(repo, panel, run, tmp_path, monkeypatch):
    """Runs one agent with a recorder in its tool's place, installed as npm would. Returns what that was given."""
    recorder = tmp_path / "lib/node_modules/tool/cli"
    recorder.parent.mkdir(parents=True)
    recorder.write_text('#!/bin/sh\nprintf "%s\\0" "$@" > argv; env > env; cat ~/.codex/* ~/.gemini/* > login; true\n')
    recorder.chmod(0o755)
    (tmp_path / "bin").mkdir()
    for program in ("claude", "codex", "gemini"):
        (tmp_path / "bin" / program).symlink_to(recorder)
    for login in (".codex/auth.json", ".gemini/oauth_creds.json"):
        (tmp_path / "home" / login).parent.mkdir(parents=True)
        (tmp_path / "home" / login).write_text(login)
    monkeypatch.delenv("CODEX_API_KEY", raising=False)
    for name, value in {**KEYS, "HOME": str(tmp_path / "home"), "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}.items():
        monkeypatch.setenv(name, value)

    def start(**settings):
        commit = run({"name": "a", "prompt": "task.md", **settings}, judge=None).seats[0].commit
        argv, env, login = (repo.git("show", f"{commit}:{name}") for name in ("argv", "env", "login"))
        return argv.split("\0")[:-1], dict(line.partition("=")[::2] for line in env.split("\n")), login

    return start


@pytest.mark.parametrize(
    ("driver", "expected"),
    [
        ("claude-code", "--dangerously-skip-permissions -p PROMPT --model m --output-format stream-json --verbose"),
        ("gemini-cli", "-p PROMPT --model m -y --output-format stream-json"),
        (
            "codex-cli",
            'exec --dangerously-bypass-approvals-and-sandbox --model m -c model_reasoning_effort="high" '
            "--json --skip-git-repo-check PROMPT",
        ),
    ],
)
def test_each_tool_is_started_as_it_expects(repo, started, driver, expected):
    (repo.path / "task.md").write_text(prompt := "---\nfront: $(matter)\n---\n")
    argv, env, _ = started(driver=driver, model="m", effort="high")
    assert argv == [f"\n{prompt}" if word == "PROMPT" else word for word in expected.split()]
    assert env.get("CLAUDE_CODE_EFFORT_LEVEL") == ("high" if driver == "claude-code" else None)


def gemini_settings(method):
    return json.dumps({"security": {"auth": {"selectedType": method}}})


@pytest.mark.parametrize(
    ("settings", "variables", "login"),
    [
        ({}, {"ANTHROPIC_API_KEY": "k1"}, ""),
        ({"auth": "oauth"}, {"CLAUDE_CODE_OAUTH_TOKEN": "k2"}, ""),
        ({"auth_token": "$OPENAI_API_KEY", "base_url": "http://127.0.0.1:9"}, {"ANTHROPIC_AUTH_TOKEN": "k3"}, ""),
        ({"driver": "codex-cli"}, {"CODEX_API_KEY": "k3"}, ""),
        ({"driver": "codex-cli", "auth": "chatgpt"}, {}, ".codex/auth.json"),
        ({"driver": "gemini-cli"}, {"GEMINI_API_KEY": "k4"}, gemini_settings("gemini-api-key")),
        ({"driver": "gemini-cli", "auth": "oauth"}, {}, ".gemini/oauth_creds.json" + gemini_settings("oauth-personal")),
    ],
)
def test_an_agent_gets_one_credential_and_no_copy_stays_behind(repo, started, settings, variables, login):
    _, env, seen_login = started(**settings)
    assert {name: value for name, value in env.items() if value in KEYS.values()} == variables
    assert seen_login == login
    assert not list(repo.path.glob(".git/hive-panel/runs/*/seats/*/*/home"))


def test_a_missing_credential_is_refused(started, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_OAUTH_TOKEN")
    with pytest.raises(HiveError, match="set CLAUDE_CODE_OAUTH_TOKEN"):
        started(auth="oauth")


def test_a_key_in_the_config_is_never_stored(repo, run):
    run(agent("a", ACCEPT, api_key="literal-key"))
    stored = [path.read_bytes() for path in (repo.path / ".git/hive-panel").rglob("*") if path.is_file()]
    assert json.loads(repo.config.read_text())["post_process"]["agents"][0]["api_key"].encode() not in b"".join(stored)
