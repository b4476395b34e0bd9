"""A server's answer log. It has no runs in it, so each question becomes a run of its own."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from hive_client.errors import InvalidInput
from hive_client.questions import SAID
from judge_server.answer_log import FORMAT
from judge_training.runs.logs.reading import Row, json_rows, record_answer
from judge_training.runs.records import Message, Run
from judge_training.runs.slots import Slot

_SENDER = "sender"


def read_questions(path: Path) -> Iterator[Run]:
    """Questions of one run, or failing that of one goal, share a `source`, which keeps them on one side of a split."""
    sources: dict[str, str] = {}
    for number, row in json_rows(path):
        try:
            if row["format"] > FORMAT:
                raise InvalidInput(f"{path}:{number}: this release reads answer logs up to format {FORMAT}; upgrade")
            request = row["request"]
            run = _as_run(row["question"], request, row["answer"])
        except InvalidInput:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise InvalidInput(f"{path}:{number}: this is not a logged answer ({error!r})") from error
        text = run.messages[-1].text
        if "run" in request:
            run.source = f"run {request['run']}"
        elif run.goal:
            run.source = f"goal {_digest(run.goal)}"
        else:
            # A deliver question has no goal, but its note has usually just been published under one.
            run.source = sources.get(text, f"note {_digest(text)}")
        sources[text] = run.source
        if text.strip():
            yield run


def _as_run(question: str, request: Row, answer: Row) -> Run:
    asked = {key: value for key, value in request.items() if key not in ("run", "message")}
    fields = {"id": f"{question}-{_digest(asked)}", "question": question, "goal": request.get("goal", "")}
    receivers = {f"receiver {number}": focus for number, focus in enumerate(request.get("focuses", ()), 1)}
    run = Run.model_validate(fields | {"agents": {_SENDER: request.get("focus", "")} | receivers, "messages": []})
    if question == "publish":
        message = _add(run, _SENDER, request["text"], request.get("source") or SAID)
        record_answer(Slot(run, message, "share"), answer)
        record_answer(Slot(run, message, "kind"), answer)
    elif question == "deliver":
        note = _add(run, _SENDER, request["note"])
        Slot(run, note, "kind").set_guess(request["kind"], 1, "")
        for index, name in enumerate(receivers):
            record_answer(Slot(run, note, "deliver", name), answer, index)
    else:
        run.agents["other"] = ""
        earlier = [_add(run, _SENDER if note["same_agent"] else "other", note["text"]) for note in request["earlier"]]
        later = _add(run, _SENDER, request["later"])
        for index, note in enumerate(earlier):
            record_answer(Slot(run, later, "relate", earlier=note), answer, index)
    return run


def _add(run: Run, agent: str, text: str, source: str = SAID) -> Message:
    run.messages.append(Message(id=len(run.messages) + 1, agent=agent, source=source, text=text))
    return run.messages[-1]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
