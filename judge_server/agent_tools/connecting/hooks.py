"""Connecting Claude Code and Codex, whose settings list hooks in the same shape."""

import os
import re
import shlex
import subprocess
import sys
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hive_client.errors import HiveError, InvalidInput
from hive_client.inputs import shown
from judge_server.agent_tools import forward
from judge_server.agent_tools.claude_code import ClaudeCode
from judge_server.agent_tools.codex import Codex
from judge_server.agent_tools.connecting.connection import Connection, ask
from judge_server.agent_tools.connecting.files import SettingsFile
from judge_server.agent_tools.connecting.ignoring import could_be_committed, keep_out_of_git
from judge_server.agent_tools.hook import ROUTE, TIMEOUT_SECONDS, TOKEN_FILE, Options
from judge_server.agent_tools.tool import Tool
from judge_server.home import Home

_LOOPBACK_URL = re.compile(r"http://(localhost|127(\.\d{1,3}){3}|\[::1\]):\d{1,5}/?")


class HookConnection(Connection):
    tool: Tool
    if_silent: str
    """Why the tool might send no hooks."""

    @abstractmethod
    def handler(self, url: str) -> dict[str, Any]: ...

    @abstractmethod
    def token(self) -> str:
        """The one that the installed hooks send."""

    def add(self, hub: str, options: Options) -> None:
        if not _LOOPBACK_URL.fullmatch(hub):
            raise InvalidInput(
                "the hub reads the agents' transcripts, so it must be on this machine, "
                f"at a URL like http://127.0.0.1:8700, not {shown(hub)}"
            )
        handler = self.handler(options.url(hub, self.name))
        installed = list(self._installed())
        # Changed where they stand, since Codex knows the hooks that it trusts by their places.
        for _, hook in installed:
            hook.clear()
            hook.update(handler)
        for event, matcher in self.tool.events.items():
            if event not in dict(installed):
                group = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
                self.file.part([], "hooks", event).append(group)

    def remove(self) -> None:
        for event, hook in list(self._installed()):
            groups = self.file.get("hooks", event)
            group = next(group for group in groups if hook in _hooks_of(group))
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                self.file.discard("hooks", event)

    def hub(self) -> str | None:
        return next((self._hub_of(hook) for _, hook in self._installed()), None)

    def problems(self) -> Iterator[str]:
        installed = dict(self._installed())
        if missing := [event for event in self.tool.events if event not in installed]:
            yield f"{self.file.path} lacks the hook for {', '.join(missing)}; {self.again}"

    def try_out(self, hub: str) -> str:
        status = ask(hub, f"{ROUTE}/{self.name}", self.token())
        if (theirs := status["transcripts"]) != (ours := str(self.tool.folder().resolve())):
            raise HiveError(
                f"the server reads transcripts in {theirs}, but they are written in {ours}; "
                f"start it as this user, with the same {self.tool.folder_variable}"
            )
        if status["problem"]:
            raise HiveError(f"since the server started: {status['problem']}")
        if not status["hooks"]:
            return f"connected, but no hook has come since the server started; {self.if_silent}"
        return f"connected; {status['hooks']} hooks have come since the server started"

    def _installed(self) -> Iterator[tuple[str, dict[str, Any]]]:
        events = self.file.get("hooks")
        for event, groups in events.items() if isinstance(events, dict) else ():
            for group in groups if isinstance(groups, list) else ():
                yield from ((event, hook) for hook in _hooks_of(group) if self._hub_of(hook))

    def _hub_of(self, hook: dict[str, Any]) -> str | None:
        found = re.search(rf"(http://[^/\s]+){ROUTE}/{self.name}\b", str(hook.get("url") or hook.get("command")))
        return found[1] if found else None


class ClaudeCodeConnection(HookConnection):
    tool = ClaudeCode()
    name = tool.name
    advice = "Start Claude Code anew in this project. While `hive-judge serve` is down, it works on without sharing."
    if_silent = "if Claude Code has run in this project since, look at /hooks in it"

    def settings_path(self, project: Path) -> Path:
        if not project.is_dir():
            raise InvalidInput(f"the project {project} is not a folder")
        self._project = project
        return project / ".claude" / "settings.local.json"

    def handler(self, url: str) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {Home(self.home).secret(TOKEN_FILE)}"}
        return {"type": "http", "url": url, "headers": headers, "timeout": TIMEOUT_SECONDS}

    def token(self) -> str:
        match next(self._installed()):
            case _, {"headers": {"Authorization": str(header)}}:
                return header.removeprefix("Bearer ")
        return ""

    def save(self) -> None:
        if holds_token := self.hub() is not None:
            keep_out_of_git(self.file.path)
        self.file.save(private=holds_token)

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if could_be_committed(self.file.path):
            yield f"git does not ignore {self.file.path}, which holds a token; {self.again}"
        shared = (self._project / ".claude" / "settings.json", self.tool.folder() / "settings.json")
        layers = [self.file, *map(SettingsFile, shared)]
        if file := _turned_on(layers, "disableAllHooks"):
            yield f"`disableAllHooks` in {file} turns the hooks off; take it out"
        address = urlsplit(self.hub() or "")
        lists = (layer.get("sandbox", "network", "allowedDomains") for layer in layers)
        allowed = any(
            isinstance(hosts, list) and (address.netloc in hosts or address.hostname in hosts) for hosts in lists
        )
        if not allowed and (file := _turned_on(layers, "sandbox", "enabled")):
            yield f'the sandbox in {file} stops the hooks; add "{address.netloc}" to `sandbox.network.allowedDomains`'


class CodexConnection(HookConnection):
    tool = Codex()
    name = tool.name
    advice = (
        "Codex runs only hooks that you have trusted: start it and review them with /hooks. "
        "While `hive-judge serve` is down, it works on without sharing."
    )
    if_silent = "if Codex has run since, trust the hooks with /hooks in it"

    def settings_path(self, project: Path) -> Path:
        return self.tool.folder() / "hooks.json"

    def handler(self, url: str) -> dict[str, Any]:
        Home(self.home).secret(TOKEN_FILE)  # the server may never have been started
        words = [sys.executable, "-I", "-S", forward.__file__, url, str(self.home / TOKEN_FILE), str(TIMEOUT_SECONDS)]
        # Python exits with 2 if the script has been uninstalled, and Codex takes that as an order to block.
        command = f"{subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)} || exit 0"
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS + 3}

    def token(self) -> str:
        return self._files()[-1].read_text(encoding="utf-8-sig").strip()

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        for path in self._files():
            if not path.exists():
                yield f"the hooks need {path}, which is not there; {self.again}"

    def _files(self) -> list[Path]:
        """The interpreter, the script and the token file that the installed command names."""
        _, hook = next(self._installed())
        try:
            python, _, _, script, _, token, *_ = shlex.split(hook["command"], posix=os.name != "nt")
        except (KeyError, ValueError) as error:
            raise HiveError(f"the hook's command in {self.file.path} has been changed; {self.again}") from error
        return [Path(word.strip('"')) for word in (python, script, token)]


def _hooks_of(group: object) -> list[dict[str, Any]]:
    match group:
        case {"hooks": list(hooks)}:
            return [hook for hook in hooks if isinstance(hook, dict)]
    return []


def _turned_on(layers: list[SettingsFile], *keys: str) -> Path | None:
    """The file that turns a setting on, unless one before it turns it off."""
    deciding = next((layer for layer in layers if layer.get(*keys) is not None), None)
    return deciding.path if deciding and deciding.get(*keys) else None
