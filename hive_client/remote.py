"""Boards on a hub, with the same calls as a local one."""

import math
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from hive_client.errors import InvalidInput
from hive_client.hive import Hive
from hive_client.hub_http import HubHttp
from hive_client.inputs import checked_count, checked_message, checked_name, checked_seconds, checked_text
from hive_client.judges.deadline import polls
from hive_client.questions import SAID
from hive_client.records import Envelope, Event, Item, Member, Note, Receives, Run, RunSummary, Spoke
from hive_client.rules.members import checked_settings
from hive_client.star import bodies

if TYPE_CHECKING:
    import httpx

DEFAULT_TIMEOUT = 30.0

_POLL_SECONDS = 50.0  # under the minute after which proxies tend to drop a quiet request
_EVENTS_PER_CALL = 10_000


def connect(
    url: str,
    token: str,
    *,
    run: str | None = None,
    goal: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    **settings: Any,
) -> "RemoteHive":
    """Open a run on a hub. An agent's token names its run; with the hub's own, give a `run`, or a new `goal`.

    `settings` are those of `Hive` that a board stores, such as `supervisor`. `timeout` is how long a call may take,
    beyond any `wait`, and how long a hub that has gone away is tried again.
    """
    settings = checked_settings({**settings, "goal": goal, "id": run})
    http = HubHttp(url, token, timeout)
    try:
        if settings.keys() - {"id"}:
            response = http.call("POST", "/runs", settings, repeatable=run is not None)
        elif run := run or http.parse(http.call("GET", "/me"), dict[str, str | None])["run"]:
            response = http.call("GET", _path(run))
        else:
            raise InvalidInput("with the hub's own token, give the `run` to open or the `goal` of a new one")
        return RemoteHive(RemoteBackend(http, http.parse(response, Run)))
    except BaseException:
        http.close()
        raise


class RemoteHive(Hive):
    """Made by `connect`. With an agent's token, its calls see only what that agent may."""

    backend: "RemoteBackend"

    def __init__(self, backend: "RemoteBackend") -> None:
        self.backend = backend

    def token(self, agent: str) -> str:
        """A token that speaks only as this agent, to give to its process. The agent is resumed if it had left."""
        return self.backend.token(agent)


class HubClient:
    """Lists, archives and removes runs, with the hub's own token."""

    def __init__(self, url: str, token: str, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._http = HubHttp(url, token, timeout)

    def runs(self) -> list[RunSummary]:
        return self._http.parse(self._http.call("GET", "/runs"), list[RunSummary], "runs")

    def archive(self, run: str) -> None:
        """Make a run read-only."""
        self._http.call("POST", f"{_path(run)}/archive")

    def restore(self, run: str) -> None:
        self._http.call("POST", f"{_path(run)}/restore")

    def remove(self, run: str) -> None:
        """Delete a run whole."""
        self._http.call("DELETE", _path(run), repeatable=False)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RemoteBackend:
    """Implements `Backend`. Every write carries a key, so that it can be repeated when its answer is lost.

    Text is checked here as well as on the hub, so that no credential or huge tool result crosses the network.
    """

    def __init__(self, http: HubHttp, run: Run) -> None:
        self._http, self._run = http, run
        self._taking: dict[str, threading.Lock] = {}

    def run(self) -> Run:
        return self._run

    def join(
        self,
        agent: str,
        focus: str | None = None,
        *,
        receives: Receives | None = None,
        critic: bool | None = None,
        tools: Sequence[str] | None = None,
    ) -> Member:
        focus = focus if focus is None else checked_text(focus, f"the focus of {checked_name(agent)}")
        body = {"name": agent, "focus": focus, "receives": receives, "critic": critic, "tools": tools}
        return self._http.parse(self._post("agents", None, body), Member, "agent")

    def token(self, agent: str) -> str:
        return self._http.parse(self._post("agents", None, {"name": agent}), str, "token")

    def leave(self, agent: str) -> None:
        self._post("leave", agent)

    def say(
        self, agent: str, text: str, *, source: str = SAID, replaces: int | None = None, key: str | None = None
    ) -> int:
        text, source = checked_message(text, source)
        body = {"text": text, "source": source, "replaces": replaces, "key": _key(key)}
        return self._http.parse(self._post("say", agent, body), int, "id")

    def inbox(self, agent: str, *, wait: float = 0, ack: bool = True) -> list[Item]:
        for seconds in _polls(checked_seconds(wait, "`wait`")):
            items = self._unacked(agent, seconds)
            if items and ack:
                with self._taking.setdefault(agent, threading.Lock()):
                    if items := self._unacked(agent, 0):  # another thread may have taken them
                        self.ack(agent, [item.id for item in items])
            if items:
                return items
        return []

    def ack(self, agent: str, items: Sequence[int]) -> None:
        self._post("ack", agent, {"items": list(items)})

    def agents(self, agent: str | None = None) -> list[Member]:
        return self._http.parse(self._get("agents", agent), list[Member], "agents")

    def notes(self, agent: str | None = None, *, query: str | None = None, limit: int | None = None) -> list[Note]:
        query = query if query is None else checked_text(query, "the query", required=False)
        return self._http.parse(self._get("notes", agent, query=query, limit=limit), list[Note], "notes")

    def events(self, agent: str | None = None, *, after: int = 0, limit: int = 1000, wait: float = 0) -> list[Event]:
        page = min(checked_count(limit, "`limit`", least=1), _EVENTS_PER_CALL)
        for seconds in _polls(checked_seconds(wait, "`wait`")):
            response = self._get("events", agent, after=after, limit=page, wait=seconds)
            events = self._http.parse(response, list[Event], "events")
            if len(events) == page < limit:
                return events + self.events(agent, after=events[-1].seq, limit=limit - page)
            if events:
                return events
        return []

    def resolve(self, agent: str | None = None, *, keep: int) -> None:
        self._post("resolve", agent, {"keep": keep}, repeatable=False)

    def settle(self, timeout: float | None = None) -> bool:
        waits = _polls(math.inf if timeout is None else checked_seconds(timeout, "`timeout`"))
        return any(self._http.parse(self._post("settle", None, wait=seconds), bool, "settled") for seconds in waits)

    def send(self, agent: str, to: str, body: Mapping[str, Any], *, key: str | None = None) -> Envelope:
        body = asdict(bodies.parse(body, bodies.BODIES))
        return self._http.parse(self._post("send", agent, {"to": to, "body": body, "key": _key(key)}), Envelope)

    def act(self, agent: str, action: Mapping[str, Any], *, key: str | None = None) -> int:
        action = asdict(bodies.parse(action, bodies.ACTIONS))
        return self._http.parse(self._post("act", agent, {"action": action, "key": _key(key)}), int, "id")

    def collect(self, agent: str, assignments: Sequence[int] | None = None, *, wait: float = 0) -> list[Spoke]:
        spokes: list[Spoke] = []
        for seconds in _polls(checked_seconds(wait, "`wait`")):
            # A query string cannot tell none of them from all of them.
            wanted = assignments is None or len(assignments) > 0
            response = self._get("collect", agent, assignment=assignments or None, wait=seconds if wanted else 0)
            spokes = self._http.parse(response, list[Spoke], "spokes") if wanted else []
            if all(spoke.state != "open" for spoke in spokes):
                break
        return spokes

    def read_artifact(self, agent: str | None, id: str) -> str:
        return self._get("artifact", agent, id=id).text

    def close(self) -> None:
        self._http.close()

    def _unacked(self, agent: str, wait: float) -> list[Item]:
        return self._http.parse(self._get("inbox", agent, wait=wait), list[Item], "items")

    def _get(self, route: str, agent: str | None, **query: Any) -> "httpx.Response":
        return self._http.call("GET", f"{_path(self._run.id)}/{route}", agent=agent, **query)

    def _post(
        self, route: str, agent: str | None, body: Mapping[str, Any] | None = None, **options: Any
    ) -> "httpx.Response":
        return self._http.call("POST", f"{_path(self._run.id)}/{route}", body, agent=agent, **options)


def _path(run: str) -> str:
    return f"/runs/{quote(checked_settings({'id': run})['id'], safe='')}"


def _key(key: str | None) -> str:
    return os.urandom(16).hex() if key is None else key


def _polls(seconds: float) -> Iterator[float]:
    return polls(seconds, _POLL_SECONDS)
