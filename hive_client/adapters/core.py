"""What every adapter does: pass on what an agent says and sees, and fetch its notes before a model call."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from hive_client.aio import AsyncHive
from hive_client.errors import BoardError, HiveError
from hive_client.hive import Hive
from hive_client.inputs import MAX_SAID_CHARS, checked_seconds
from hive_client.questions import SAID
from hive_client.records import Item
from hive_client.text import quote

logger = logging.getLogger("hive_client")

DEFAULT_WAIT = 0.5
REST_SECONDS = 30.0
"""How long a board that failed is left alone: each call to a hub that has gone away holds the agent up."""

Message = TypeVar("Message")


@dataclass
class _Handed:
    text: str
    after: object = None
    """The message that it followed when the model first saw it."""


class Link:
    """Joins one agent to a board. After that, a failure of the board is a warning, and never fails the agent.

    `wait` is how long a model call may be held up while what has just been said is judged. Safe for threads.
    """

    def __init__(self, hive: Hive | AsyncHive, name: str, focus: str | None = None, *, wait: float = DEFAULT_WAIT):
        self._wait = checked_seconds(wait, "`wait`")
        self._hive = hive.sync if isinstance(hive, AsyncHive) else hive
        self.agent = self._hive.agent(name, focus)
        self._lock = threading.Lock()
        self._echoes: set[str] = set()
        self._handed: list[_Handed] = []
        self._returned = 0
        self._answered = 0
        """Of `_handed`, how many have been given to the framework, and how many a model has since replied to."""
        self._last_problem = ""
        self._rest_until = 0.0

    def said(self, prose: str | None) -> None:
        """Call it after each reply of the model, also one without prose."""
        self._answered = self._returned
        self._say(prose or "", SAID)

    def saw(self, tool: str | None, result: object) -> None:
        """Pass on a tool's result. No name of a tool can make it count as the agent's own words."""
        start = "" if result is None else str(result).lstrip()[:MAX_SAID_CHARS]
        self._say(start, tool if tool and tool != SAID else "tool")

    def news(self, history: Iterable[str] | None = None) -> str:
        """For a framework that keeps what is inserted: the items not yet returned, ready for a context, if any.

        `history` is the text of each message so far. Items that a failed model call left out of it come again.
        """
        self._fetch()
        return self._take(history)

    def woven(self, messages: Sequence[Message], wrap: Callable[[str], Message]) -> list[Message]:
        """For a framework that forgets what is inserted: `messages` with every item so far, the new ones last.

        An old one goes back to the place it had, which keeps the provider's prompt cache valid.
        """
        self._fetch()
        with self._lock:
            self._returned = len(self._handed)
            woven, start = list[Message](), 0
            for handed in self._handed:
                # From the message before `start`, which several may follow. Order is kept: corrections come later.
                later = range(max(start - 1, 0), len(messages))
                end = next((at + 1 for at in later if messages[at] == handed.after), len(messages))
                woven += [*messages[start:end], wrap(handed.text)]
                handed.after, start = messages[end - 1] if end else None, end
            return [*woven, *messages[start:]]

    async def asaid(self, prose: str | None) -> None:
        await asyncio.to_thread(self.said, prose)

    async def asaw(self, tool: str | None, result: object) -> None:
        await asyncio.to_thread(self.saw, tool, result)

    async def anews(self, history: Iterable[str] | None = None) -> str:
        """If it is cancelled, the next call returns its items."""
        await asyncio.to_thread(self._fetch)
        return self._take(history)

    def _say(self, text: str, source: str) -> None:
        with self._lock:
            echoes = sorted(self._echoes, key=len, reverse=True)
        text = f"\n{text.strip()}\n"
        for echo in echoes:
            # Whole lines only: a sentence that cites a note in order to refute it must stay as it is.
            text = text.replace(f"\n{echo}\n", "\n")
        if text.strip() and time.monotonic() >= self._rest_until:
            with self._forgiving():
                self.agent.say(text, source=source)

    def _fetch(self) -> None:
        if time.monotonic() >= self._rest_until:
            with self._forgiving():
                if self._wait:
                    self._hive.settle(self._wait)
                if items := self.agent.inbox():
                    self._keep(items)

    def _keep(self, items: Sequence[Item]) -> None:
        with self._lock:
            self._handed.append(_Handed("\n\n".join(map(str, items))))
            for item in items:
                self._echoes.add(str(item))
                if item.type != "verify":  # restating one side is how a check is answered
                    self._echoes.update((item.note.text, quote(item.note.text)))

    def _take(self, history: Iterable[str] | None) -> str:
        with self._lock:
            unanswered, fresh = self._handed[self._answered : self._returned], self._handed[self._returned :]
            self._returned = len(self._handed)
        if unanswered and history is not None:
            kept = "\n".join(history)
            fresh = [handed for handed in unanswered if handed.text not in kept] + fresh
        return "\n\n".join(handed.text for handed in fresh)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except HiveError as error:
            if isinstance(error, BoardError):
                self._rest_until = time.monotonic() + REST_SECONDS
            if str(error) != self._last_problem:
                logger.warning("%s goes on without the board: %s", self.agent.name, error)
            self._last_problem = str(error)
