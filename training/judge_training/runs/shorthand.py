"""Runs written by line, one message each: `id agent source kind marks | text`. See docs/runs.md."""

from pathlib import Path

from hive_client.errors import InvalidInput
from hive_client.questions import KINDS, Relation
from judge_training.runs.records import Message, Run

_RELATIONS: dict[str, Relation | None] = {"S": "supersedes", "C": "contradicts", "P": "supports", "U": None}
_DELIVER = {">": True, "?": None}
_PUBLISH_ONLY = "labels: share, kind"
"""A file with this line says nothing about deliver or relate."""
_SHARE = {"+": True, "~": None}


def parse_shorthand(text: str, path: Path) -> list[Run]:
    runs: list[Run] = []
    publish_only = False
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.removesuffix("\r")
        try:
            if line == _PUBLISH_ONLY:
                publish_only = True
            elif line.startswith("== "):
                runs.append(Run(id=line[3:].strip(), goal="", labelled_by="model", agents={}, messages=[]))
            elif line.strip():
                if not runs:
                    raise ValueError("a run starts with a line `== its-id`")
                _add_line(runs[-1], line.replace("\\n", "\n"))
        except ValueError as error:
            raise InvalidInput(f"{path}:{number}: {error}") from error
    if publish_only:
        for message in (message for run in runs for message in run.messages):
            message.deliver = message.relate = None
    return runs


def _add_line(run: Run, line: str) -> None:
    if line.startswith("goal: "):
        run.goal = line.removeprefix("goal: ")
    elif line.startswith("@"):
        name, colon, focus = line[1:].partition(": ")
        if not colon:
            raise ValueError("an agent is written `@name: focus`")
        run.agents[name] = focus
    else:
        run.messages.append(_message(line, run))


def _message(line: str, run: Run) -> Message:
    head, bar, text = line.partition(" | ")
    fields = head.split()
    if not bar or len(fields) < 4 or not fields[0].isdecimal():
        raise ValueError("a message is written `id agent source kind marks | text`")
    number, agent, source, marked_kind, *marks = fields
    kind, share = marked_kind.rstrip("+~"), _SHARE.get(marked_kind[-1], False)
    if run.messages and int(number) <= run.messages[-1].id:
        raise ValueError("id: ids must rise")
    if agent not in run.agents:
        raise ValueError(f"agent: there is no line `@{agent}: focus`")
    if kind not in KINDS:
        raise ValueError(f"kind: {kind!r} is not one of {', '.join(KINDS)}")
    if share and kind == "other":
        raise ValueError("kind: `other` is never shared")
    if marks and not share:
        raise ValueError("marks: only a shared message takes them")
    message = Message(id=int(number), agent=agent, source=source, text=text, share=share, kind=kind)
    if share:
        _apply_marks(message, marks, run)
    return message


def _apply_marks(note: Message, marks: list[str], run: Run) -> None:
    deliver: dict[str, bool | None] = {name: False for name in run.agents if name != note.agent}
    note.relate = {}
    for mark in marks:
        sign, rest = mark[0], mark[1:]
        if sign in _DELIVER and set(rest.split(",")) <= set(deliver):
            deliver.update(dict.fromkeys(rest.split(","), _DELIVER[sign]))
        elif sign in _RELATIONS and any(str(earlier.id) == rest and earlier.share for earlier in run.messages):
            note.relate[int(rest)] = _RELATIONS[sign]
        else:
            raise ValueError(f"marks: {mark} names no other agent and no earlier shared note")
    if note.kind != "decision":
        note.deliver = deliver
