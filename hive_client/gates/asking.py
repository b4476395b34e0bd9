"""Asks the judge on the board's behalf: within the deadline, with the answer checked, and always with a log row."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from hive_client.board.live import Board
from hive_client.board.state import Transaction
from hive_client.errors import JudgeError, JudgeTimeout
from hive_client.judges import asking_about, checks
from hive_client.judges.deadline import Deadline
from hive_client.questions import MAX_FOCUSES, Answer, Delivery, Earlier, Judge, Kind, PublishAnswer
from hive_client.records import Member
from hive_client.rules.relating import Verdicts

logger = logging.getLogger("hive_client")

STALE_SECONDS = 600.0
_TIMEOUTS_BEFORE_SKIPPING = 2
_MAX_RETRY_SECONDS = 60.0

Checked = TypeVar("Checked", bound=Answer)


@dataclass
class Inquiry:
    """The questions about one piece of work. Their rows are stored in one transaction with its effects."""

    agent: str | None
    about: Mapping[str, Any]
    refusal: str | None = None
    """Why the judge is not to be asked at all."""
    rows: list[tuple[str, dict[str, Any]]] = field(default_factory=list)

    def log(self, tx: Transaction) -> None:
        for type, data in self.rows:
            tx.emit(type, self.agent, **{**self.about, **data})

    @property
    def failure(self) -> str | None:
        return next((data["reason"] for type, data in self.rows if type == "failed"), None)


class Asker:
    """Each question gives None if the judge was slow, down or malformed."""

    def __init__(self, board: Board, judge: Judge, deadline: Deadline) -> None:
        self._board, self._judge, self._deadline = board, judge, deadline
        with board.read() as state:
            self._run = state.run
        self.failures = 0
        """In a row."""
        self.retry_at = 0.0
        self._timeouts = 0
        self._failing: set[str] = set()
        self._skip_through = 0

    def refusal(self, job: int, at: float) -> str | None:
        """Work that waited through an outage or a crash is not asked about: its notes would arrive late, in a burst."""
        if job <= self._skip_through:
            return "the judge was not answering while this waited"
        return f"it waited more than {STALE_SECONDS:.0f} s" if time.time() - at > STALE_SECONDS else None

    def publish(self, inquiry: Inquiry, focus: str, text: str, source: str) -> PublishAnswer | None:
        goal = self._run.goal
        return self._ask(
            inquiry, "publish", lambda: checks.publish_answer(self._judge.publish(goal, focus, text, source))
        )

    def relate(self, inquiry: Inquiry, text: str, earlier: Mapping[int, Earlier]) -> Verdicts | None:
        if not earlier:
            return []
        notes = list(earlier.values())
        answer = self._ask(
            inquiry,
            "relate",
            lambda: checks.relate_answer(self._judge.relate(self._run.goal, text, notes), len(notes)),
            [{"note": id, "same_agent": note.same_agent} for id, note in earlier.items()],
        )
        return [(id, each.relation) for id, each in zip(earlier, answer.answers, strict=True)] if answer else None

    def deliver(self, inquiry: Inquiry, text: str, kind: Kind, members: Sequence[Member]) -> dict[Member, Delivery]:
        """Those for whom there is no usable answer are left out."""
        if not members:
            return {}
        asked = members[:MAX_FOCUSES]
        answer = self._ask(
            inquiry,
            "deliver",
            lambda: checks.deliver_answer(self._judge.deliver(text, kind, [m.focus for m in asked]), len(asked)),
            [{"agent": member.name} for member in asked],
        )
        if answer is None or answer.unsure:
            return {}
        return dict(zip(asked, answer.answers, strict=True)) | self.deliver(inquiry, text, kind, members[MAX_FOCUSES:])

    def _ask(
        self, inquiry: Inquiry, question: str, call: Callable[[], Checked], subjects: Sequence[dict[str, Any]] = ()
    ) -> Checked | None:
        if inquiry.refusal:
            inquiry.rows.append(("failed", {"question": question, "reason": inquiry.refusal}))
            return None
        message = inquiry.about.get("message")
        asking_about.set({"run": self._run.id} | ({"message": message} if message else {}))
        started = time.monotonic()
        try:
            answer = self._deadline.call(call)
        except BaseException as error:  # whatever the judge raised on its own thread, SystemExit included
            reason = checks.loggable(error if isinstance(error, JudgeError) else f"{type(error).__name__}: {error}")
            inquiry.rows.append(("failed", {"question": question, "reason": reason}))
            self._failed(question, reason, timed_out=isinstance(error, JudgeTimeout))
            return None
        self.failures, self._timeouts, self.retry_at = 0, 0, 0.0
        self._failing.discard(question)
        row: dict[str, Any] = asdict(answer) | {"ms": round((time.monotonic() - started) * 1000, 1)}
        if subjects:
            row["answers"] = [subject | each for subject, each in zip(subjects, row["answers"], strict=True)]
        inquiry.rows.append((question, row))
        return answer

    def _failed(self, question: str, reason: str, *, timed_out: bool) -> None:
        if not self.failures and question not in self._failing:
            logger.warning("The judge failed, so messages stay private until it answers again: %s", reason)
        self._failing.add(question)
        self.retry_at = time.time() + min(2.0 ** min(self.failures, 10), _MAX_RETRY_SECONDS)
        self.failures += 1
        self._timeouts = self._timeouts + 1 if timed_out else 0
        if self._timeouts >= _TIMEOUTS_BEFORE_SKIPPING:
            with self._board.read() as state:
                self._skip_through = state.seq
