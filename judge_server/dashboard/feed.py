"""A board's log, as the dashboard reads it."""

from typing import Any

from hive_client import LocalBackend
from hive_client.board.narration import describe
from hive_client.records import Event

PAGE_EVENTS = 5000

# The page draws these from their data. It lists every other type by its sentence.
_DRAWN = frozenset(
    {"said", "publish", "deliver", "relate", "judged", "note", "offered", "item", "acked", "marked", "briefed"}
)


def read_feed(board: LocalBackend, after: int) -> list[dict[str, Any]]:
    return [_row(board, event) for event in board.events(after=after, limit=PAGE_EVENTS)]


def _row(board: LocalBackend, event: Event) -> dict[str, Any]:
    data = {} if event.type == "write" else event.data  # an artifact can be a megabyte, and is not shown
    row = {"seq": event.seq, "at": event.at, "type": event.type, "agent": event.agent, "data": data}
    if event.type == "item":
        row["text"] = str(board.item(event))
    elif event.type not in _DRAWN:
        row["sentence"] = describe(event)
    return row
