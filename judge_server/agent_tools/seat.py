"""One agent of a tool's session, and its place on a board."""

import re
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from hive_client.inputs import MAX_SAID_CHARS, checked_message
from hive_client.questions import SAID
from hive_client.text import clip, mask
from judge_server.agent_tools.hook import Hook
from judge_server.agent_tools.tool import Task, Tool
from judge_server.agent_tools.transcripts import first_prompt
from judge_server.hub import Hub

LEAD = "lead"
MAX_WAITING = 50


@dataclass
class Round:
    """The work on one of the user's prompts. It gets a run on the hub when its first sub-agent starts."""

    goal: str = ""
    """Empty if the server was not up for the prompt."""
    run: str | None = None
    started: str = ""
    """As transcripts write a time. Empty when `goal` is."""
    reports: dict[int, str] = field(default_factory=dict)
    """For each message that is a sub-agent's report, the parent who gets it from the tool itself."""

    @classmethod
    def starting_now(cls, goal: str) -> "Round":
        return cls(goal, started=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"))


@dataclass
class Seat:
    id: str
    """The tool's id for the agent. Empty for the lead."""
    type: str
    round: Round
    named_transcript: str | None
    transcript: Path | None = None
    offset: int = 0
    prompt: str = ""
    task: Task | None = None
    waiting: deque[tuple[str, str, str]] = field(default_factory=lambda: deque(maxlen=MAX_WAITING))
    """The text, source and key of what it has said that is not on the board yet."""
    joined: bool = False
    stopped: bool = False
    heard: float = field(default_factory=time.monotonic)
    last_stop: Hook | None = None
    """Its latest hook, if that was a stop."""
    handed_back: bool = False
    first_report: str | None = None
    """Kept from its last call until the parent is sure to have it."""

    @property
    def name(self) -> str:
        """The same after a restart of the server."""
        if not self.id:
            return LEAD
        return "-".join(re.findall(r"\w+", f"{self.type[:40]} {self.id[-8:]}")) or "agent"

    def hear(self, text: str, source: str = SAID, call: str = "") -> None:
        """The text is part of its key, since a report comes both in a hook and in the transcript."""
        text, source = checked_message(clip(mask(text), MAX_SAID_CHARS) if source == SAID else text, source)
        if text:
            self.waiting.append((text, source, f"{call} {source} {text}"))

    def follow(self, tool: Tool) -> None:
        """Hear the prose that is new in its transcript."""
        if not self.named_transcript:
            return
        first_look = self.transcript is None
        self.transcript = tool.transcript(str(self.transcript or self.named_transcript), self.id)
        if self.transcript is None or not self.transcript.is_file():
            return
        size = self.transcript.stat().st_size
        if first_look and not self.id:
            self.offset = size  # the lead's file also holds its earlier rounds
        if size > self.offset:
            entries, self.offset = tool.read(self.transcript, self.offset)
            self.prompt = self.prompt or first_prompt(entries) or ""
            for entry in entries:
                # A forked session's file is written after its first prompt, with a copy of all that went before.
                if entry.type == "said" and not "" < entry.time < self.round.started:
                    self.hear(entry.text)

    def speak(self, hub: Hub) -> int | None:
        """Put what is waiting on the board. Returns the id of the last message."""
        message = None
        if self.waiting and self.joined and self.round.run:
            with hub.open(self.round.run) as board:
                while self.waiting:
                    text, source, key = self.waiting.popleft()
                    message = board.say(self.name, text, source=source, key=key)
        return message

    def take_items(self, hub: Hub) -> list[str]:
        """What is new in its inbox, less the notes from reports that it gets anyway."""
        if not (self.joined and self.round.run):
            return []
        with hub.open(self.round.run) as board:
            while items := board.inbox(self.name):
                reports = self.round.reports
                if new := [it for it in items if it.type != "note" or reports.get(it.note.message) != self.name]:
                    return [str(item) for item in new]
        return []

    def leave(self, hub: Hub) -> None:
        was_joined, self.joined = self.joined, False
        if was_joined and self.round.run:
            with hub.open(self.round.run) as board:
                board.leave(self.name)
