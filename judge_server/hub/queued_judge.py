"""The server's own judge, as a hosted board asks it."""

from collections.abc import Sequence
from typing import Any

from hive_client.questions import SAID, DeliverAnswer, Earlier, Kind, PublishAnswer, RelateAnswer
from judge_server.hub.hub import JUDGE_SECONDS
from judge_server.questions import DeliverQuestion, EarlierNote, PublishQuestion, Question, RelateQuestion
from judge_server.service import JudgeService


class QueuedJudge:
    """Shares the queue, metrics and model of the HTTP questions."""

    def __init__(self, service: JudgeService) -> None:
        self._service = service

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        answer: PublishAnswer = self._ask(PublishQuestion(goal=goal, focus=focus, text=text, source=source))
        return answer

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        answer: DeliverAnswer = self._ask(DeliverQuestion(note=note, kind=kind, focuses=list(focuses)))
        return answer

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        notes = [EarlierNote(text=note.text, same_agent=note.same_agent) for note in earlier]
        answer: RelateAnswer = self._ask(RelateQuestion(goal=goal, later=later, earlier=notes))
        return answer

    def _ask(self, question: Question) -> Any:
        # The board logs its own answers. A copy in the server's log would outlive the run's removal.
        return self._service.submit(question, JUDGE_SECONDS, log=False).result()
