"""The sessions whose hooks a server answers. Nothing that goes wrong here reaches an agent."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hive_client.errors import Archived, HiveError, NotFound
from judge_server.agent_tools.hook import Hook, Options
from judge_server.agent_tools.session import Session
from judge_server.agent_tools.tool import Tool
from judge_server.hub import Hub

logger = logging.getLogger(__name__)

MAX_SESSIONS = 200
FOLLOW_SECONDS = 0.2


@dataclass
class Status:
    transcripts: str
    """The only folder that transcripts are read from."""
    hooks: int = 0
    """How many have come since the server started."""
    problem: str | None = None
    """The last thing that went wrong."""


class Sessions:
    """Those of one tool. Safe for threads."""

    def __init__(self, hub: Hub, tool: Tool) -> None:
        self._hub, self._tool = hub, tool
        self.status = Status(str(tool.folder().resolve()))
        self._sessions: OrderedDict[str, Session] = OrderedDict()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._follower = threading.Thread(target=self._follow, name=f"hive-{tool.name}", daemon=True)

    def answer(self, hook: Hook, options: Options, deadline: float) -> dict[str, Any]:
        with self._never_failing():
            if context := self._session(hook.session_id).handle(hook, options, deadline):
                return self._tool.answer(hook.hook_event_name, context)
        return {}

    def close(self) -> None:
        self._closed.set()

    def _session(self, id: str) -> Session:
        with self._lock:
            if not self.status.hooks:
                self._follower.start()
            self.status.hooks += 1
            session = self._sessions.pop(id, None) or Session(self._hub, self._tool, id, self._complain)
            self._sessions[id] = session
            if len(self._sessions) > MAX_SESSIONS:
                self._sessions.popitem(last=False)
            return session

    def _follow(self) -> None:
        while not self._closed.wait(FOLLOW_SECONDS):
            with self._lock:
                sessions = list(self._sessions.values())
            for session in sessions:
                with self._never_failing():
                    session.follow()

    @contextmanager
    def _never_failing(self) -> Iterator[None]:
        try:
            yield
        except (Archived, NotFound):
            pass  # the user has put the run away
        except Exception as error:
            self._complain(error)

    def _complain(self, error: Exception) -> None:
        expected = isinstance(error, HiveError | OSError)
        problem = str(error) if expected else f"a hook failed with {type(error).__name__}; see the server's log"
        if problem != self.status.problem:
            self.status.problem = problem
            logger.warning("%s: %s", self._tool.name, problem, exc_info=not expected)
