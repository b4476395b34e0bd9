"""A Claude Code session with its sub-agents, cut into the passages that a board would judge."""

import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hive_client.questions import SAID
from hive_client.text import passages
from judge_server.agent_tools.transcripts import HANDBACK_TOOL, Entry, read_transcript, subagent_transcripts
from judge_training.runs.logs.reading import as_focus, as_stored
from judge_training.runs.questions import LEAD
from judge_training.runs.records import Message, Run

# Their results repeat what a sub-agent has said in its own transcript.
_DELEGATING_TOOLS = ("Agent", "Task", HANDBACK_TOOL)
# Slash commands and their output are written down as prompts, in tags.
_NOT_A_TASK = ("<command-", "<local-command-", "<system-reminder>", "<bash-", "<ide_", "[Request interrupted")


class _Turn(NamedTuple):
    time: str
    agent: str
    source: str
    text: str


def read_session(path: Path) -> Run:
    """The session's first prompt is the goal, and a sub-agent's is its focus. The main agent is the lead."""
    files = {LEAD: path} | {f"agent-{id}": file for id, file in subagent_transcripts(path).items()}
    transcripts = {name: read_transcript(file)[0] for name, file in files.items()}
    agents = {name: _task(entries) for name, entries in transcripts.items()}
    run = Run(id=path.stem, goal=agents[LEAD], agents=agents, messages=[])
    turns = (_turns(name, entries) for name, entries in transcripts.items())
    for turn in heapq.merge(*turns, key=lambda turn: turn.time):
        text, source = as_stored(turn.text, turn.source)
        for passage in passages(text) if text else ():
            run.messages.append(Message(id=len(run.messages) + 1, agent=turn.agent, source=source, text=passage))
    return run


def _task(entries: list[Entry]) -> str:
    prompts = (entry.text for entry in entries if entry.type == "prompt")
    return as_focus(next((text for text in prompts if not text.lstrip().startswith(_NOT_A_TASK)), ""))


def _turns(agent: str, entries: list[Entry]) -> Iterator[_Turn]:
    tools = {entry.tool_use_id: entry.tool for entry in entries if entry.type == "call"}
    for entry in {entry.id or index: entry for index, entry in enumerate(entries)}.values():
        tool = tools.get(entry.tool_use_id) or "tool"
        if entry.type == "said":
            yield _Turn(entry.time, agent, SAID, entry.text)
        elif entry.type == "call" and tool == HANDBACK_TOOL:
            texts = (value for value in entry.input.values() if isinstance(value, str))
            yield _Turn(entry.time, agent, SAID, max(texts, key=len, default=""))
        elif entry.type == "result" and tool not in _DELEGATING_TOOLS:
            yield _Turn(entry.time, agent, tool, entry.text)
