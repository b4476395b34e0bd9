"""Random histories against a small model of the rules, on a plain board and in a star."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from hive_client import History, Hive
from hive_client.board.audit import audit
from tests.client.support import TagJudge

WORKERS = ["ann", "bob", "cy"]
agents = st.sampled_from([*WORKERS, "lead"])


class HiddenTagJudge(TagJudge):
    """Keeps the tags out of the texts, where they would crowd out the words that find a note's relatives."""

    def __init__(self):
        super().__init__()
        self.tags = {}

    def publish(self, goal, focus, text, source="said"):
        return super().publish(goal, focus, self.tags[text], source)

    def deliver(self, note, kind, focuses):
        return super().deliver(self.tags[note], kind, focuses)

    @staticmethod
    def _relation(later, earlier):
        _, *about = later.split()
        return about[0].split("x")[0] if about and about[1] == earlier.text.split()[0] else "none"


class Histories(RuleBasedStateMachine):
    @initialize(star=st.booleans())
    def begin(self, star):
        self.folder, self.star, self.judge = tempfile.TemporaryDirectory(), star, HiddenTagJudge()
        self.board = Path(self.folder.name, "run.db")
        self.hive = Hive("goal", judge=self.judge, board=self.board, budget=999, supervisor="lead" if star else None)
        self.agents = {name: self.hive.agent(name, f"{name} work") for name in WORKERS}
        self.agents["lead"] = self.hive.agent("lead", "lead work", receives="all")
        self.present, self.said = set(self.agents), 0
        # The model. A note is its text.
        self.author, self.retired_by, self.disputes, self.mentioned = {}, {}, set(), set()
        self.holds, self.corrected, self.due, self.passed, self.reported = (
            {name: set() for name in self.agents} for _ in range(5)
        )
        self.acked = set()

    def standing(self):
        return [note for note in self.author if note not in self.retired_by]

    def end(self, note):
        return self.end(self.retired_by[note]) if note in self.retired_by else note

    def opponents(self, note):
        return [pair[pair[0] == note] for pair in self.disputes if note in pair]

    def visible(self, name, note):
        return not self.star or name == "lead" or self.author[note] in (name, "lead") or note in self.passed[name]

    def retire(self, old, new, speaker=None):
        self.retired_by[old] = new
        self.disputes = {pair for pair in self.disputes if old not in pair}
        if speaker:
            self.corrected[speaker].add(old)
        for name in WORKERS:
            if name != speaker and old in self.passed[name] - self.holds[name]:
                self.passed[name].remove(old)
                self.due[name].add((old, False))

    def id_of(self, text):
        return next(note.id for note in self.hive.notes() if note.text == text)

    @rule(
        name=agents,
        tag=st.sampled_from(["!", "!", "!decision", ""]),
        source=st.sampled_from(["said", "said", "bash"]),
        to=st.sets(st.sampled_from(WORKERS)),
        relation=st.sampled_from([None, "supersedes", "supersedes", "contradicts", "supports"]),
        data=st.data(),
    )
    def say(self, name, tag, source, to, relation, data):
        if name not in self.present:
            return
        self.said += 1
        # Only one other note mentions a note, so that it is always among the nearest.
        targets = [note for note in self.standing() if note not in self.mentioned]
        old = data.draw(st.sampled_from(targets)) if relation and targets else None
        text = f"n{self.said} {relation}x{self.said} {old.split()[0]}" if old else f"n{self.said}"
        self.judge.tags[text] = " ".join([tag, *(f"@{each}" for each in to)])
        self.agents[name].say(text, source=source)
        self.hive.settle()

        own = old and self.author[old] == name and source == "said"
        retires = old and (relation == "supersedes" or (relation == "contradicts" and own))
        if not tag and not (own and retires):
            return
        self.author[text] = name
        self.holds[name].add(text)
        for each in self.agents:
            if each == "lead" or each in to or (tag == "!decision" and source == "said"):
                self.due[each].add((text, each in self.present))
        if old:
            self.mentioned.add(old)
        if retires and not (self.star and self.author[old] == "lead" != name):
            self.retire(old, text, name)
        elif retires or (old and relation == "contradicts"):
            self.disputes.add((old, text))

    @precondition(lambda self: self.author)
    @rule(name=agents, data=st.data())
    def repeat(self, name, data):
        text = data.draw(st.sampled_from(list(self.author)))
        if name in self.present and self.visible(name, text) and text not in self.corrected[name]:
            self.agents[name].say(text)
            self.hive.settle()
            self.holds[name].add(text)
            for other in self.opponents(text):
                if self.author[other] == name:
                    self.retire(other, text, name)

    @precondition(lambda self: self.disputes)
    @rule(data=st.data())
    def resolve(self, data):
        keep = data.draw(st.sampled_from(sorted({note for pair in self.disputes for note in pair})))
        self.hive.resolve(keep=self.id_of(keep))
        for other in self.opponents(keep):
            self.retire(other, keep)

    @precondition(lambda self: self.star and self.standing())
    @rule(name=st.sampled_from(WORKERS), data=st.data())
    def pass_on(self, name, data):
        if name in self.present:
            note = data.draw(st.sampled_from(self.standing()))
            self.agents["lead"].assign(name, "task", notes=[self.id_of(note)], steps=999)
            self.passed[name].add(note)

    @rule(name=st.sampled_from(WORKERS))
    def leave_or_return(self, name):
        if name in self.present:
            self.agents[name].leave()
        else:
            self.agents[name] = self.hive.agent(name)
        self.present ^= {name}
        self.hive.settle()

    @rule()
    def reopen(self):
        notes = self.hive.notes()
        self.hive.close()
        self.hive = Hive(judge=self.judge, board=self.board)
        self.agents = {name: self.hive.agent(name) if name in self.present else None for name in self.agents}
        assert self.hive.notes() == History.open(self.board).at().notes == notes

    @rule(name=agents, twice=st.booleans())
    def read(self, name, twice):
        if name in self.present:
            self.checked_inbox(name, twice)

    def checked_inbox(self, name, twice):
        first = self.agents[name].inbox(ack=False) if twice else None
        items = self.agents[name].inbox()
        assert first is None or [item.id for item in items[: len(first)]] == [item.id for item in first]
        for item in items:
            assert item.id not in self.acked
            self.acked.add(item.id)
            others = {note.text for note in item.others}
            quoted = others | ({item.note.text} if item.type != "message" else set())
            assert all(self.visible(name, note) for note in quoted)
            if item.type == "note":
                assert item.note.text not in self.holds[name]
                assert item.note.text not in self.retired_by
                assert item.note.text in {self.end(note) for note, _ in self.due[name]}
            elif item.type == "correction":
                assert {self.end(note) for note in others} == {self.end(item.note.text)}
                assert item.note.text not in self.retired_by or (self.star and name != "lead")
                assert item.holders or others <= self.holds[name] - self.corrected[name]
                self.corrected[name] |= others
                for holder in item.holders:
                    self.reported[holder] |= others
            elif item.type == "message":
                assert not others & self.retired_by.keys()
            elif item.type == "dispute":
                assert (item.others[0].text, item.note.text) in self.disputes
            self.holds[name] |= quoted
        return items

    @invariant()
    def the_board_agrees_with_the_model(self):
        notes = {note.id: note for note in self.hive.notes()}
        assert [(note.text, note.agent) for note in notes.values()] == list(self.author.items())
        assert {note.text: notes[note.retired_by].text for note in notes.values() if note.retired} == self.retired_by
        assert {note.text for note in notes.values() if note.disputed} == {n for pair in self.disputes for n in pair}

    def teardown(self):
        try:
            for name in self.agents:  # the lead last
                while name in self.present and self.checked_inbox(name, twice=False):
                    pass
            history = self.hive.history()
            for name, held in history.at().held.items():
                assert {each.note.text for each in held} == self.holds[name]
                uncorrected = (self.holds[name] & self.retired_by.keys()) - self.corrected[name]
                assert uncorrected <= (self.reported[name] if self.star or name not in self.present else set())
                if name in self.present:
                    due = {
                        self.end(note) for note, was_there in self.due[name] if was_there and self.visible(name, note)
                    }
                    due |= {note for note, _ in self.due[name] if note not in self.retired_by}
                    assert {note for note in due if self.visible(name, note)} <= self.holds[name]
            assert audit(history).ok or not self.star
        finally:
            self.hive.close()
            self.folder.cleanup()


TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=60, stateful_step_count=40, deadline=None, derandomize=True)
