"""What the readers of logs have in common."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hive_client.inputs import MAX_FOCUS_CHARS, MAX_SAID_CHARS, checked_message
from hive_client.text import clip, mask
from judge_training.runs.slots import Slot

logger = logging.getLogger(__name__)

Row = dict[str, Any]


def json_rows(path: Path, *, quiet: bool = False) -> Iterator[tuple[int, Row]]:
    """Each object with its line number. A kill can tear any line of a log, so such a line is reported and skipped."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if isinstance(row, dict):
                yield number, row
            elif line.strip() and not quiet:
                logger.warning("%s:%d: this line is torn, and was left out", path, number)


def as_stored(text: str, source: str) -> tuple[str, str]:
    """A message's text and source as a board would keep them: masked, and a tool result cut to its start."""
    return checked_message(clip(mask(text), MAX_SAID_CHARS) if len(text) > MAX_SAID_CHARS else text, source)


def as_focus(text: str) -> str:
    return clip(mask(text).strip(), MAX_FOCUS_CHARS)


def guess_yes_or_no(slot: Slot, yes: bool, p: float, model: str) -> None:
    """`p` is the probability of a yes."""
    slot.set_guess(yes, p if yes else 1 - p, model)


def record_answer(slot: Slot, answer: Row, index: int = 0) -> None:
    """Keep, as the slot's guess, its part of one of our judge's answers."""
    model, part = answer.get("model", ""), answer["answers"][index] if "answers" in answer else answer
    if slot.question == "kind":
        slot.set_guess(part["kind"], part["kinds"].get(part["kind"], 0), model)
    elif slot.question == "relate":
        slot.set_guess(part["relation"], part["probabilities"].get(part["relation"], 0), model)
    else:
        guess_yes_or_no(slot, part["yes"], part["p"], model)
