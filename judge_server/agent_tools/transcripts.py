"""Reading Claude Code transcripts, whole or while they are still being written."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

HANDBACK_TOOL = "SubagentHandback"
_PREFIX = "agent-"


@dataclass(frozen=True)
class Entry:
    """One block of a transcript. Thinking, images and the tool's own bookkeeping are left out."""

    type: Literal["prompt", "said", "call", "result"]
    text: str
    """Empty for a call."""
    id: str
    """The same on every reading. Empty if the line has no `uuid`."""
    time: str = ""
    """ISO 8601, in UTC."""
    tool_use_id: str = ""
    """Joins a result to its call, which alone names the tool."""
    tool: str = ""
    input: Mapping[str, Any] = field(default_factory=dict)


def read_transcript(
    path: Path, offset: int = 0, parse: Callable[[object], Iterable[Entry]] | None = None
) -> tuple[list[Entry], int]:
    """The entries after byte `offset`, and the offset to pass next time.

    A line that is still being written is left for the next call, and a damaged one is skipped. A file that is not
    there yet has no entries. `parse` reads the lines of another tool's format.
    """
    if not path.is_file():
        return [], offset
    entries: list[Entry] = []
    with path.open("rb") as file:
        file.seek(offset)
        for line in file:
            try:
                entries += (parse or _entries)(json.loads(line))
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):
                    break
            offset += len(line)
    return entries, offset


def subagent_transcripts(session: Path) -> dict[str, Path]:
    """The transcripts of a session's sub-agents, by agent id. `session` is the parent's transcript."""
    paths = sorted((session.with_suffix("") / "subagents").rglob(f"{_PREFIX}*.jsonl"))
    return {path.stem.removeprefix(_PREFIX): path for path in paths}


def launching_call(transcript: Path) -> str | None:
    """The `tool_use_id` of the parent's call that started this sub-agent, if that is on record yet."""
    try:
        return _string(json.loads(transcript.with_suffix(".meta.json").read_bytes()), "toolUseId") or None
    except (OSError, ValueError, RecursionError):
        return None


def first_prompt(entries: list[Entry]) -> str | None:
    """In a sub-agent's transcript, read from its start, this is its task."""
    return next((entry.text for entry in entries if entry.type == "prompt"), None)


def text_of(content: object) -> str:
    """The text in a message's or a tool result's `content`: a string, or a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (_string(block, "text") for block in content)))
    return content if isinstance(content, str) else ""


def _entries(line: object) -> Iterator[Entry]:
    role = _string(line, "type")
    if not isinstance(line, dict) or role not in ("user", "assistant") or not isinstance(line.get("message"), dict):
        return
    if any(line.get(flag) for flag in ("isMeta", "isCompactSummary", "isApiErrorMessage")):
        return
    content, uuid, time = line["message"].get("content"), _string(line, "uuid"), _string(line, "timestamp")
    for index, block in enumerate(content if isinstance(content, list) else [{"type": "text", "text": content}]):
        id, type = uuid and f"{uuid}:{index}", _string(block, "type")
        if type == "text" and _string(block, "text").strip():
            yield Entry("prompt" if role == "user" else "said", block["text"], id, time)
        elif type == "tool_use":
            given = block["input"] if isinstance(block.get("input"), dict) else {}
            yield Entry("call", "", id, time, _string(block, "id"), _string(block, "name"), given)
        elif type == "tool_result":
            yield Entry("result", text_of(block.get("content")), id, time, _string(block, "tool_use_id"))


def _string(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""
