"""Turns a seat's config into a command line, and the credentials that are its own."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from hive_client.errors import InvalidInput
from hive_panel.config import Seat

MAX_PROMPT_BYTES = 100_000  # Linux takes 128 KiB in one argument.


@dataclass(frozen=True)
class Job:
    """All that a seat needs in order to start."""

    argv: list[str]
    env: dict[str, str]
    home_files: dict[str, bytes]
    prompt: bytes
    setup: bytes


@dataclass(frozen=True)
class _Credentials:
    """The variables through which a tool takes each setting, and where the launcher finds a default."""

    api_key: str
    auth_token: str = ""
    base_url: str = ""
    key_sources: tuple[str, ...] = ()
    login_variable: str = ""
    login_file: str = ""


_CREDENTIALS = {
    "claude-code": _Credentials(
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_BASE_URL",
        key_sources=("ANTHROPIC_API_KEY",),
        login_variable="CLAUDE_CODE_OAUTH_TOKEN",
    ),
    "codex-cli": _Credentials(
        "CODEX_API_KEY",
        base_url="OPENAI_BASE_URL",
        key_sources=("CODEX_API_KEY", "OPENAI_API_KEY"),
        login_file=".codex/auth.json",
    ),
    "gemini-cli": _Credentials(
        "GEMINI_API_KEY",
        base_url="GOOGLE_GEMINI_BASE_URL",
        key_sources=("GEMINI_API_KEY",),
        login_file=".gemini/oauth_creds.json",
    ),
    "command": _Credentials("HIVE_PANEL_API_KEY", "HIVE_PANEL_AUTH_TOKEN", "HIVE_PANEL_BASE_URL"),
}


def judge_prompt() -> str:
    """The duties that a model judge is given when the config names no prompt."""
    return (resources.files("hive_panel") / "prompts/judge.md").read_text(encoding="utf-8")


def make_job(seat: Seat, folders: Sequence[Path], *, is_judge: bool) -> Job:
    """Read a seat's files from the first of `folders` that has them, and find its credentials."""
    default_prompt = judge_prompt().encode() if is_judge else b""
    prompt = _read(seat, seat.prompt, folders) if seat.prompt else default_prompt
    if len(prompt) > MAX_PROMPT_BYTES or b"\0" in prompt:
        raise InvalidInput(f"{seat.name}: the prompt must be text of {MAX_PROMPT_BYTES:,} bytes at most")
    setup = _read(seat, seat.setup, folders) if seat.setup else b""
    env, home_files = _credentials(seat)
    if seat.driver == "gemini-cli" and (home_files or "GEMINI_API_KEY" in env):
        # Left to guess, Gemini CLI picks a method that it then refuses whenever a base URL is set.
        method = {"selectedType": "oauth-personal" if home_files else "gemini-api-key"}
        home_files[".gemini/settings.json"] = json.dumps({"security": {"auth": method}}).encode()
    argv, settings = _invocation(seat, os.fsdecode(prompt))
    own = {name: _expand(seat, value) for name, value in seat.env.items()}
    env = {name: value for name, value in (env | settings).items() if value} | own
    return Job(argv, env, home_files, prompt, setup)


def _invocation(seat: Seat, prompt: str) -> tuple[list[str], dict[str, str]]:
    prompt = f"\n{prompt}" if prompt.startswith("-") else prompt  # Front matter would be read as an option.
    model = ["--model", seat.model] if seat.model else []
    match seat.driver:
        case "claude-code":
            argv = ["claude", "--dangerously-skip-permissions", "-p", prompt, *model]
            # Without IS_SANDBOX, Claude Code refuses to skip permissions for root.
            settings = {"CLAUDE_CODE_EFFORT_LEVEL": seat.effort, "IS_SANDBOX": "1"}
            return [*argv, "--output-format", "stream-json", "--verbose"], settings
        case "codex-cli":
            argv = ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox", *model]
            overrides = {"model_reasoning_effort": seat.effort, "openai_base_url": _expand(seat, seat.base_url)}
            argv += [word for key, value in overrides.items() if value for word in ("-c", f"{key}={json.dumps(value)}")]
            return [*argv, "--json", "--skip-git-repo-check", prompt], {}
        case "gemini-cli":
            # In a folder that it does not trust, Gemini CLI ignores -y.
            settings = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
            return ["gemini", "-p", prompt, *model, "-y", "--output-format", "stream-json"], settings
        case _:
            return seat.command, {"HIVE_PANEL_MODEL": seat.model, "HIVE_PANEL_EFFORT": seat.effort}


def _credentials(seat: Seat) -> tuple[dict[str, str], dict[str, bytes]]:
    """One credential: the config's own, else the launcher's key, else its login."""
    tool = _CREDENTIALS[seat.driver]
    if seat.auth_token and not tool.auth_token:
        raise InvalidInput(f'{seat.name}: {seat.driver} takes no "auth_token"; use "api_key"')
    given = {tool.api_key: seat.api_key, tool.auth_token: seat.auth_token, tool.base_url: seat.base_url}
    env = {name: _expand(seat, value) for name, value in given.items() if value}
    if seat.api_key or seat.auth_token or seat.driver == "command":
        return env, {}
    if seat.base_url and not seat.auth:
        raise InvalidInput(f'{seat.name}: with "base_url", say which credential may go there: "api_key" or "auth"')
    wanted = []
    if seat.auth in ("", "apikey"):
        if key := next(filter(None, map(os.environ.get, tool.key_sources)), None):
            return env | {tool.api_key: key}, {}
        wanted.append(f"set {tool.key_sources[-1]}")
    if seat.auth != "apikey":
        if token := os.environ.get(tool.login_variable):
            return env | {tool.login_variable: token}, {}
        if tool.login_file and (login := Path.home() / tool.login_file).is_file():
            return env, {tool.login_file: login.read_bytes()}
        wanted.append(f"set {tool.login_variable}" if tool.login_variable else f"log in (~/{tool.login_file})")
    if seat.env and not seat.auth:  # A cloud provider's own variables.
        return env, {}
    raise InvalidInput(f"{seat.name} has no credentials for {seat.driver}: {', or '.join(wanted)}")


def _expand(seat: Seat, value: str) -> str:
    """A whole value of `$NAME` or `${NAME}` comes from the launcher's environment."""
    found = re.fullmatch(r"\$(\w+)|\$\{(\w+)\}", value)
    if not found:
        return value
    if not (expanded := os.environ.get(found[1] or found[2])):
        raise InvalidInput(f"{seat.name} needs {value}, which is not set")
    return expanded


def _read(seat: Seat, name: str, folders: Sequence[Path]) -> bytes:
    for folder in folders:
        if (folder / name).is_file():
            return (folder / name).read_bytes()
    raise InvalidInput(f"{seat.name}: there is no file {name} in {' or '.join(map(str, folders))}")
