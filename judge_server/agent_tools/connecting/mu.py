"""Connecting mu, which keeps its own board and only asks our judge."""

import os
from collections.abc import Iterator
from pathlib import Path

from hive_client.errors import InvalidInput
from hive_client.judges.transport import http_client
from judge_server.access import Access
from judge_server.agent_tools.connecting.connection import Connection, ask
from judge_server.agent_tools.connecting.files import SettingsFile
from judge_server.agent_tools.hook import Options
from judge_server.home import Home
from judge_server.serving import KEY_VARIABLE

JUDGE = "hive-judge"
DECISIONS = ("hive.publish", "hive.deliver", "hive.relate")

_PUBLISH_MARKED = ("features", "hive", "publishMarked")
_MODES = [("modes", decision) for decision in DECISIONS]
_PROBE = {"state": {"text": "ping"}, "questions": {"ready": {"type": "boolean", "instructions": "Are you ready?"}}}


class MuConnection(Connection):
    name = "mu"
    advice = (
        "`publishMarked` is off, so lines that start with FOUND: or DEAD END: are judged like any other. "
        "While `hive-judge serve` is down, mu asks the next judge in each route, if there is one. Otherwise it "
        "publishes nothing and relates nothing, but it does deliver a note whose deliver question fails."
    )

    def __init__(self, home: Path, project: Path) -> None:
        super().__init__(home, project)
        self._before = SettingsFile(self.home / "mu-before.json")
        """The user's own values of the settings that are overwritten, for `remove` to put back."""

    def settings_path(self, project: Path) -> Path:
        return Path.home() / ".mu" / "agent" / "mu.json"

    def add(self, hub: str, options: Options) -> None:
        if options.independent:
            raise InvalidInput("--independent is for claude-code and codex; mu decides who is on its board")
        with http_client(hub, None, 1) as client:
            needs_key = not Access().knows(client.base_url.netloc.decode())
        judge = self.file.part({}, "judges", JUDGE)
        judge |= {"type": "http", "baseUrl": hub.rstrip("/")} | ({"apiKeyEnv": KEY_VARIABLE} if needs_key else {})
        for decision in DECISIONS:
            route = self.file.part([], "routes", decision)
            route[:] = [JUDGE, *(other for other in route if other != JUDGE)]
        self._overwrite(_PUBLISH_MARKED, False)
        for mode in _MODES:
            if options.shadow:
                self._overwrite(mode, "shadow")
            else:
                self._put_back(mode, "shadow")

    def remove(self) -> None:
        self.file.discard("judges", JUDGE)
        for decision in DECISIONS:
            route = self.file.get("routes", decision)
            if isinstance(route, list) and JUDGE in route:
                route.remove(JUDGE)
                if not route:
                    self.file.discard("routes", decision)
        self._put_back(_PUBLISH_MARKED, False)
        for mode in _MODES:
            self._put_back(mode, "shadow")

    def save(self) -> None:
        Home(self.home)  # makes the folder, and private
        if self.hub():
            self._before.save()  # first, so that a kill cannot lose the user's values
            self.file.save()
        else:
            self.file.save()
            self._before.path.unlink(missing_ok=True)

    def hub(self) -> str | None:
        url = self.file.get("judges", JUDGE, "baseUrl")
        return url if isinstance(url, str) else None

    def problems(self) -> Iterator[str]:
        for decision in DECISIONS:
            route = self.file.get("routes", decision)
            if not isinstance(route, list) or route[:1] != [JUDGE]:
                yield f"{decision} is not routed to {JUDGE} first; {self.again}"
        if self.file.get(*_PUBLISH_MARKED) is not False:
            yield f"`publishMarked` is on, so marked lines skip the judge; {self.again}"

    def try_out(self, hub: str) -> str:
        ask(hub, "/evaluate", os.environ.get(str(self.file.get("judges", JUDGE, "apiKeyEnv"))), _PROBE)
        return "connected; the server answers mu's start-up question"

    def _overwrite(self, keys: tuple[str, ...], value: object) -> None:
        self._before.settings["format"] = 1
        self._before.part({}, "values").setdefault("/".join(keys), self.file.get(*keys))
        self.file.part({}, *keys[:-1])[keys[-1]] = value

    def _put_back(self, keys: tuple[str, ...], ours: object) -> None:
        """Unless the user has changed it since."""
        values, name = self._before.part({}, "values"), "/".join(keys)
        if name in values and self.file.get(*keys) == ours:
            if values[name] is None:
                self.file.discard(*keys)
            else:
                self.file.part({}, *keys[:-1])[keys[-1]] = values[name]
        values.pop(name, None)
