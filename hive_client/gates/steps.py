"""The gates' four kinds of work. Each reads the state, asks the judge with no lock held, and commits once."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from hive_client.board.live import Board
from hive_client.board.state import Briefing, OpenDispute, Passage, Said, State, Transaction
from hive_client.errors import JudgeTimeout
from hive_client.gates.asking import Asker, Inquiry
from hive_client.judges.deadline import Deadline
from hive_client.questions import SAID, Delivery, Kind, PublishAnswer
from hive_client.records import Dispute, Member
from hive_client.rules import delivering, relating
from hive_client.text import clip, nearest, passages, words

logger = logging.getLogger("hive_client")

MAX_RECHECKS = 500
_RECHECK_ATTEMPTS = 3

# A long report comes back once for each of its passages.
_passages = lru_cache(maxsize=8)(passages)


@dataclass
class _Outcome:
    """What the judge made of a passage."""

    kind: Kind | None = None
    """None keeps it private."""
    private_because: str | None = None
    verdicts: relating.Verdicts | None = ()
    """None if the relation check was missed."""
    deliveries: dict[Member, Delivery] = field(default_factory=dict)


class Steps:
    def __init__(self, board: Board, asker: Asker, callbacks: Deadline) -> None:
        self._board, self._asker = board, asker
        self._callbacks = callbacks
        self._recheck_attempts = 0

    def judge_passage(self, said: Said) -> None:
        texts = _passages(said.text)
        index = min(said.next_passage, len(texts) - 1)
        passage = Passage(said.id, index, said.agent, said.source, texts[index])
        inquiry = Inquiry(said.agent, passage.place, self._asker.refusal(said.id, said.at))
        with self._board.read() as state:
            repeats = relating.repeated_note(state, passage)
            replaced = _replaced(state, said, texts, index)
            if replaced and repeats and not state.stands(repeats):
                repeats = None  # the agent means it: it goes back to an earlier claim
            kind = state.notes[replaced[0]].kind if replaced else None
        if repeats:
            outcome = _Outcome(private_because=f"it repeats note {repeats}")
        elif kind:
            outcome = _Outcome(_allowed(kind, said.source))
        else:
            outcome = self._publish_and_relate(inquiry, passage, said.focus)
        if outcome.kind and outcome.kind != "decision":
            with self._board.read() as state:
                siblings = delivering.siblings(state, said.agent)
            outcome.deliveries = self._asker.deliver(inquiry, passage.text, outcome.kind, siblings)

        with self._board.write() as tx:
            if not tx.state.jobs or tx.state.jobs[0] != said:
                return  # the lease ran out, and another process has done it
            inquiry.log(tx)
            note = _post(tx, passage, outcome.kind) if outcome.kind else None
            if repeats:
                relating.repeat(tx, passage, repeats)
            if successor := note or repeats:
                relating.retire(tx, passage, replaced, by=successor, reason="replaces")
            if note:
                relating.apply_verdicts(tx, passage, note, outcome.verdicts or ())
                delivering.offer(tx, note, outcome.deliveries, tx.state.seats)
            tx.emit(
                "judged",
                said.agent,
                key=f"judged {said.id} {said.next_passage}",
                message=said.id,
                passage=said.next_passage,
                last=index == len(texts) - 1,
                text=passage.text if len(texts) > 1 else None,
                note=note,
                reason=outcome.private_because,
                recheck=outcome.verdicts is None,
            )
            if len(tx.state.rechecks) > MAX_RECHECKS:
                oldest, reason = tx.state.rechecks[0], f"more than {MAX_RECHECKS} checks were waiting"
                tx.emit("rechecked", oldest.agent, **oldest.place, note=oldest.note, reason=reason)

    def recheck(self) -> None:
        """Retry missed relation checks, in order, until one fails. They send corrections and disputes, nothing more."""
        while True:
            with self._board.read() as state:
                if not state.rechecks:
                    return
                passage = state.rechecks[0]
            judge_was_up = not self._asker.failures
            inquiry = Inquiry(passage.agent, passage.place)
            verdicts = self._relate(inquiry, passage, public=passage.note is not None)
            if verdicts is None:
                # A check that fails while the judge answers others would hold up the rest for ever.
                self._recheck_attempts += judge_was_up
                if self._recheck_attempts < _RECHECK_ATTEMPTS:
                    return
            self._recheck_attempts = 0
            with self._board.write() as tx:
                if tx.state.rechecks and tx.state.rechecks[0] == passage:
                    inquiry.log(tx)
                    note = passage.note
                    if note is None and relating.effects(tx.state, passage, verdicts or ())[0]:
                        note = _post(tx, passage, "finding")
                    if note:
                        relating.apply_verdicts(tx, passage, note, verdicts or ())
                    tx.emit("rechecked", passage.agent, **passage.place, note=note, reason=inquiry.failure)

    def brief(self, briefing: Briefing) -> None:
        with self._board.read() as state:
            member = state.seats[briefing.agent].member
        ids, passed_over = delivering.briefing_notes(state, briefing.agent)
        with self._board.read() as state:
            notes = [(state.notes[id], delivering.siblings(state, state.notes[id].agent)) for id in ids]
        refusal, failure = self._asker.refusal(briefing.id, briefing.at), None
        for note, siblings in notes:
            inquiry = Inquiry(note.agent, {"message": note.message, "note": note.id, "briefing": briefing.id}, refusal)
            answers = {}
            if delivering.needs_judge(note.kind, member) and not failure:
                answers = self._asker.deliver(inquiry, note.text, note.kind, siblings)
                failure = inquiry.failure
            with self._board.write() as tx:
                inquiry.log(tx)
                delivering.offer(tx, note.id, answers, [briefing.agent])
        with self._board.write() as tx:
            if tx.state.jobs and tx.state.jobs[0] == briefing:
                tx.emit("briefed", briefing.agent, joined=briefing.id, passed_over=passed_over, reason=failure)

    def escalate(self, dispute: OpenDispute) -> None:
        """Ask the best placed agent to verify it. If the judge fails, it stays due."""
        with self._board.read() as state:
            if dispute.id not in state.unescalated:
                return
            both = "\n".join(clip(state.notes[id].text, 500) for id in (dispute.earlier, dispute.later))
            uninvolved = delivering.verifiers(state, dispute)
        inquiry = Inquiry(None, {"dispute": dispute.id})
        fits = self._asker.deliver(inquiry, both, "finding", uninvolved)
        verifier = max(fits, key=lambda member: fits[member].p).name if fits else None
        with self._board.write() as tx:
            inquiry.log(tx)
            # Agents may have come or gone while the judge was asked.
            current = dispute.id in tx.state.unescalated and delivering.verifiers(tx.state, dispute) == uninvolved
            if current and not inquiry.failure:
                reason = None if verifier else "nobody could be asked to verify it"
                tx.emit("escalated", None, dispute=dispute.id, verifier=verifier, reason=reason, waits=not verifier)

    def hand_over(self, dispute: OpenDispute, on_dispute: Callable[[Dispute], object]) -> None:
        with self._board.read() as state:
            if dispute.id not in state.unescalated:
                return
            record = relating.dispute_record(state, dispute.id)
        reason = self._call_back(on_dispute, record)
        with self._board.write() as tx:
            if dispute.id in tx.state.unescalated:
                tx.emit("escalated", None, dispute=dispute.id, verifier=None, reason=reason)

    def _publish_and_relate(self, inquiry: Inquiry, passage: Passage, focus: str) -> _Outcome:
        answer = self._asker.publish(inquiry, focus, passage.text, passage.source)
        if answer is None:
            with self._board.read() as state:
                missed = relating.candidates(state, passage, public=False)
            return _Outcome(None, inquiry.failure, None if missed else ())
        if answer.unsure:
            return _Outcome(None, f"the judge is unsure: {answer.unsure}")
        self.recheck()  # the judge is up, and what was said earlier must take effect first
        public = answer.yes and answer.kind != "other"
        verdicts = self._relate(inquiry, passage, public=public)
        if public:
            return _Outcome(_allowed(answer.kind, passage.source), None, verdicts)
        with self._board.read() as state:
            retires, _ = relating.effects(state, passage, verdicts or ())
        if retires:
            return _Outcome("finding" if answer.kind in ("other", "decision") else answer.kind, None, verdicts)
        return _Outcome(None, _why_private(answer), verdicts)

    def _relate(self, inquiry: Inquiry, passage: Passage, *, public: bool) -> relating.Verdicts | None:
        with self._board.read() as state:
            ids = relating.candidates(state, passage, public=public)
            earlier = dict(zip(ids, relating.as_asked(state, passage, ids), strict=True))
        return self._asker.relate(inquiry, passage.text, earlier)

    def _call_back(self, on_dispute: Callable[[Dispute], object], dispute: Dispute) -> str:
        try:
            self._callbacks.call(lambda: on_dispute(dispute))
        except JudgeTimeout:
            pass  # it goes on by itself, and may settle the dispute later
        except Exception:
            logger.exception("on_dispute failed")
            return "on_dispute failed"
        return "passed to on_dispute"


def _replaced(state: State, said: Said, texts: list[str], index: int) -> list[int]:
    """The standing notes that `replaces` names. Of a long message, the passage most like a note replaces it."""
    named = [id for id in state.named_by(said.replaces or 0) if state.stands(id)]
    word_sets = dict(enumerate(map(words, texts))) if named else {}
    return [id for id in named if next(iter(nearest(state.notes[id].text, word_sets)), 0) == index]


def _post(tx: Transaction, passage: Passage, kind: Kind) -> int:
    return tx.emit("note", passage.agent, **passage.place, kind=kind, text=passage.text, source=passage.source).seq


def _allowed(kind: Kind, source: str) -> Kind:
    return "finding" if kind == "decision" and source != SAID else kind


def _why_private(answer: PublishAnswer) -> str:
    return "its kind is `other`" if answer.yes else "not worth sharing"
