"""A judge that reads its answers from tags in the text, so that a test states its case in one place.

publish  `!` at the start shares a finding; `!decision`, `!blocker` and so on pick the kind; `?` is unsure
deliver  yes if the focus has a word that the note tags with `@`
relate   `supersedes:WORD` (or contradicts, supports) holds for earlier notes that have WORD; `maybe:WORD` is a
         `supersedes` that passes only the lower bar
"""

import re
import sqlite3
from contextlib import closing

from hive_client.questions import KINDS, RELATIONS, DeliverAnswer, Delivery, PublishAnswer, RelateAnswer, Related


def spread(chosen, labels):
    return {label: 0.9 if label == chosen else 0.1 / (len(labels) - 1) for label in labels}


class TagJudge:
    def __init__(self):
        self.calls = []
        self.faults = {}
        """For a question, a function to call in place of answering it."""

    def asked(self, question):
        return [call[1:] for call in self.calls if call[0] == question]

    def go_down(self, *questions):
        def refuse():
            raise ConnectionError("refused")

        self.faults = dict.fromkeys(questions or ("publish", "deliver", "relate"), refuse)

    def come_back(self):
        self.faults = {}

    def publish(self, goal, focus, text, source="said"):
        self.calls.append(("publish", goal, focus, text, source))
        if fault := self.faults.get("publish"):
            return fault()
        tag = re.search(r"(?:^|\s)!(\w*)", text)
        kind = "other" if not tag else tag[1] if tag[1] in KINDS else "finding"
        unsure = "another language" if text.startswith("?") else None
        return PublishAnswer(
            yes=bool(tag), p=0.9 if tag else 0.1, kind=kind, kinds=spread(kind, KINDS), model="tags", unsure=unsure
        )

    def deliver(self, note, kind, focuses):
        self.calls.append(("deliver", note, kind, list(focuses)))
        if fault := self.faults.get("deliver"):
            return fault()
        wanted = [bool(set(re.findall(r"@(\w+)", note)) & set(focus.split())) for focus in focuses]
        return DeliverAnswer(answers=[Delivery(yes, 0.9 if yes else 0.1) for yes in wanted], model="tags")

    def relate(self, goal, later, earlier):
        self.calls.append(("relate", goal, later, list(earlier)))
        if fault := self.faults.get("relate"):
            return fault()
        relations = [self._relation(later, each) for each in earlier]
        return RelateAnswer(answers=[Related(each, spread(each, RELATIONS)) for each in relations], model="tags")

    @staticmethod
    def _relation(later, earlier):
        for relation, word in re.findall(r"(supersedes|contradicts|supports|maybe):(\w+)", later):
            if word in earlier.text.split():
                return relation if relation != "maybe" else "supersedes" if earlier.same_agent else "none"
        return "none"


def team(hive, *names):
    """Agents whose focus is their name, so that `@name` delivers to them."""
    return [hive.agent(name, f"{name} work") for name in names]


def say(hive, agent, text, **options):
    """Say it and wait for the gates. Returns its first note, if it made one."""
    message = agent.say(text, **options)
    assert hive.settle(20)
    return next((note for note in hive.notes() if note.message == message), None)


def read(agent):
    return [(item.type, item.note.text) for item in agent.inbox()]


def drain(agent):
    return [item for items in iter(agent.inbox, []) for item in items]


def logged(hive, type):
    return [event.data for event in hive.history().events if event.type == type]


def assert_sound(board):
    with closing(sqlite3.connect(board)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
