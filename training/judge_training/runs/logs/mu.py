"""A mu hive's run folder: its gate log, its board, and the first prompt of each agent's transcript."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hive_client.errors import InvalidInput
from hive_client.inputs import checked_text
from hive_client.questions import SAID, Relation
from judge_server.agent_tools.transcripts import text_of
from judge_training.runs.logs.reading import Row, as_focus, as_stored, guess_yes_or_no, json_rows
from judge_training.runs.records import Message, Run
from judge_training.runs.slots import Slot

logger = logging.getLogger(__name__)

_GATES, _BOARD = "gate.jsonl", "board.jsonl"
_MODEL = "mu"
_PROMPT = re.compile(r"The problem:\s*(?P<goal>.*?)\s*Your angle:\s*(?P<focus>.*?)(?:\n\s*\n|\Z)", re.DOTALL)


def is_run_folder(path: Path) -> bool:
    return (path / _GATES).is_file() or (path / _BOARD).is_file()


def read_run(folder: Path) -> Run:
    gates, board = _rows(folder / _GATES), _rows(folder / _BOARD)
    run = Run(id=folder.resolve().name, goal="", agents={}, messages=[])
    _read_prompts(run, folder)
    published = [(place, row) for place, row in gates if row.get("gate") == "publish"]
    # A note that its author tagged can be on the board without having passed the gate.
    gated = {_wording(row) for _, row in published}
    spoken = published + [(place, row) for place, row in board if _wording(row) not in gated]
    by_wording: dict[tuple[str, str], Message] = {}
    for place, row in sorted(spoken, key=lambda entry: str(entry[1].get("at"))):
        with _naming(place):
            by_wording.setdefault(_wording(row), _add_message(run, row))
    notes = {str(row.get("id")): by_wording[_wording(row)] for _, row in board}
    decisions = {str(row.get("id")) for _, row in board if row.get("kind") == "decision"}
    for place, row in gates:
        with _naming(place):
            if not row.get("reason") and str(row.get("note")) not in decisions:
                _add_guess(run, row, notes)
    if unknown := [name for name, focus in run.agents.items() if not focus]:
        logger.warning("%s: no prompt was found for %s; write the goal and focuses in", folder, ", ".join(unknown))
    return run


def _read_prompts(run: Run, folder: Path) -> None:
    for path in sorted((folder / "transcripts").glob("*.jsonl")):
        contents = (row["message"] if isinstance(row.get("message"), dict) else row for _, row in json_rows(path))
        if found := next(filter(None, (_PROMPT.search(text_of(each.get("content"))) for each in contents)), None):
            run.goal = run.goal or as_focus(found["goal"])
            run.agents[re.sub(r"^\d+-", "", path.stem)] = as_focus(found["focus"])


def _add_message(run: Run, row: Row) -> Message:
    text, source = as_stored(row.get("text") or row["head"], row.get("source") or SAID)
    message = Message(id=len(run.messages) + 1, agent=row["bee"], source=source, text=text)
    run.agents.setdefault(message.agent, "")
    run.messages.append(message)
    if "publish" in row and not row.get("reason"):
        guess_yes_or_no(Slot(run, message, "share"), row["publish"], row["score"], _MODEL)
    return message


def _add_guess(run: Run, row: Row, notes: dict[str, Message]) -> None:
    if row.get("gate") == "deliver" and (note := notes.get(str(row["note"]))):
        run.agents.setdefault(receiver := checked_text(row["to"], "`to`"), "")
        guess_yes_or_no(Slot(run, note, "deliver", receiver), row["deliver"], row["score"], _MODEL)
    elif row.get("gate") == "relate":
        later, earlier = notes.get(str(row["later"])), notes.get(str(row["earlier"]))
        relation: Relation = row["relation"] or "none"
        if later and earlier and earlier.id < later.id:
            odds: dict[str, float] = row.get("p") or {"none": 1 - row["score"]}
            p = odds.get(relation, float(row["score"]))
            Slot(run, later, "relate", earlier=earlier).set_guess(relation, p, _MODEL)


def _rows(path: Path) -> list[tuple[str, Row]]:
    return [(f"{path}:{number}", row) for number, row in json_rows(path)] if path.is_file() else []


def _wording(row: Row) -> tuple[str, str]:
    return str(row.get("bee")), str(row.get("text") or row.get("head")).strip()


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InvalidInput(f"{place}: the field {error} is missing") from error
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise InvalidInput(f"{place}: this is not a row that mu writes ({error})") from error
