"""A scripted judge that a server can serve, and mu's requests."""

from hive_client.questions import KINDS, RELATIONS
from judge_server.model.verdicts import Bars
from tests.client.support import TagJudge

FINDING = "! The runner sets TZ=UTC @repro"
WAIT = {"wait": 30}
"""Long enough that a busy machine cannot make a note miss its model call."""


class ServedTags(TagJudge):
    name, bars = "tags", Bars()


def said(hive, agent):
    """The source and text of all that an agent has passed to the board."""
    events = hive.history().events
    return [
        (event.data["source"], event.data["text"]) for event in events if (event.type, event.agent) == ("said", agent)
    ]


def _choice(options):
    return {"type": "choice", "instructions": "Which?", "criteria": {option: option for option in options}}


def publish(note, yes_no="boolean", source="said"):
    state = {"note": note, "source": source, "goal": "Fix CI", "this_worker_focus": "ci work"}
    return {
        "state": state,
        "questions": {"share_worthy": {"type": yes_no, "instructions": "?"}, "kind": _choice(KINDS)},
    }


def deliver(note, focus, yes_no="boolean"):
    state = {"note": note, "focus": focus, "note_kind": "finding", "from_worker": "ci"}
    return {"state": state, "questions": {"useful": {"type": yes_no, "instructions": "?"}}}


def relate(earlier, later):
    state = {"goal": "Fix CI", "earlier": earlier, "later": later}
    return {"state": state, "questions": {"relation": _choice(RELATIONS)}}
