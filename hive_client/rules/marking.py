"""A person's correction of one of the judge's answers. It changes nothing in the run, and becomes a label."""

from hive_client.board.state import Transaction
from hive_client.errors import InvalidInput, NotFound
from hive_client.inputs import shown
from hive_client.questions import RELATIONS, Relation
from hive_client.records import Event

Label = bool | Relation | None
"""What the verdict should have been: `yes` for publish and deliver, the relation for relate. None withdraws a mark."""


def mark(tx: Transaction, answer: Event, index: int, label: Label) -> Event:
    if answer.type not in ("publish", "deliver", "relate"):
        raise NotFound(f"event {answer.seq} is not one of the judge's answers")
    if index >= len(answer.data.get("answers", [answer.data])):
        raise NotFound(f"answer {answer.seq} has no entry {index}")
    if label is not None and not (label in RELATIONS if answer.type == "relate" else isinstance(label, bool)):
        allowed = ", ".join(RELATIONS) if answer.type == "relate" else "true, false"
        raise InvalidInput(f"a label for {answer.type} is one of {allowed}, not {shown(label)}")
    about = {"question": answer.type, "message": answer.data.get("message")}
    return tx.emit("marked", None, answer=answer.seq, index=index, label=label, **about)
