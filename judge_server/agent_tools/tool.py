"""What differs between the agent tools whose hooks the hub answers."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hive_client.errors import Forbidden
from judge_server.agent_tools.transcripts import Entry


@dataclass(frozen=True)
class Task:
    """What a sub-agent was asked to do, and by whom."""

    focus: str
    parent: str = ""
    """An agent id. One that no sub-agent has means the lead."""
    call: str = ""
    """The id of the tool call that started it."""


class Tool(ABC):
    name: str
    folder_name: str
    folder_variable: str
    events: Mapping[str, str | None]
    """The hooks to install, each with the tools that it is limited to."""

    @abstractmethod
    def read(self, transcript: Path, offset: int) -> tuple[list[Entry], int]:
        """As `read_transcript`."""

    @abstractmethod
    def task(self, transcript: Path | None, prompt: str, launches: Mapping[str, Task]) -> Task | None:
        """A sub-agent's task, once it is known. `launches` are the session's, by tool call."""

    @abstractmethod
    def delegates(self, tool_name: str) -> bool:
        """Whether this tool's result is the words of another agent, or news of one."""

    def folder(self) -> Path:
        """The tool's own folder, which holds its settings and transcripts."""
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.folder_name)

    def transcript(self, named: str, agent_id: str) -> Path | None:
        """An agent's transcript, given the path in its hook. None if it is not written yet."""
        path, folder = Path(named).resolve(), self.folder().resolve()
        if path.suffix != ".jsonl" or not path.is_relative_to(folder):
            raise Forbidden(
                f"a transcript was not read, since it is not in {folder}; "
                f"start `hive-judge serve` as the same user as {self.name}, with the same {self.folder_variable}"
            )
        return path

    def answer(self, event: str, context: str) -> dict[str, Any]:
        """The hook's output that puts this text before the model."""
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
