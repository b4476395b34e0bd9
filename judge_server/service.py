"""The judge as the server runs it: queued, logged, measured, and replaceable while questions are in flight."""

import logging
import time
from concurrent.futures import Future
from functools import partial
from typing import Any, Protocol

from hive_client.questions import Answer, Judge
from judge_server.answer_log import AnswerLog
from judge_server.errors import Overloaded
from judge_server.machine import release_free_memory
from judge_server.metrics import Metrics
from judge_server.questions import Question
from judge_server.work_queue import WorkQueue

logger = logging.getLogger(__name__)


class ServedJudge(Judge, Protocol):
    """A judge that is safe to call from several threads, and can say what it is."""

    @property
    def name(self) -> str: ...

    @property
    def bars(self) -> Any:
        """A dataclass of floats."""


class JudgeService:
    def __init__(self, judge: ServedJudge, log: AnswerLog, workers: int) -> None:
        self.metrics = Metrics()
        self._log = log
        self._log_is_failing = False
        self._queue: WorkQueue[Answer] = WorkQueue(workers)
        self.metrics.waiting.set_function(self._queue.waiting)
        self.use(judge)

    def use(self, judge: ServedJudge) -> None:
        """Switch judges. A question that has started finishes on the old one."""
        self.judge = judge
        self.metrics.model.info({"name": judge.name})
        release_free_memory()

    def submit(self, question: Question, timeout: float, *, log: bool = True) -> Future[Answer]:
        """Queue a question, from any thread. Raises `Overloaded` if it would not be answered in `timeout` seconds."""
        work = partial(self._answer, question, time.monotonic(), log)
        try:
            future = self._queue.submit(question.name, question.size(), work, timeout)
        except Overloaded:
            self.metrics.questions.labels(question.name, "refused").inc()
            raise
        future.add_done_callback(partial(self._count, question.name))
        return future

    def close(self) -> None:
        self._queue.close()

    def _answer(self, question: Question, arrived: float, log: bool) -> Answer:
        answer = question.put_to(self.judge)
        if log:
            self._record(question, answer)
        self.metrics.seconds.labels(question.name).observe(time.monotonic() - arrived)
        return answer

    def _record(self, question: Question, answer: Answer) -> None:
        try:
            self._log.write(question, answer)
        except OSError as error:
            self.metrics.log_failures.inc()
            if not self._log_is_failing:
                logger.warning("Answers are not being logged: %s", error)
            self._log_is_failing = True
        else:
            self._log_is_failing = False

    def _count(self, name: str, future: Future[Answer]) -> None:
        if future.cancelled() or isinstance(future.exception(), Overloaded):
            outcome = "dropped"
        elif future.exception():
            outcome = "failed"
        else:
            outcome = "unsure" if future.result().unsure else "answered"
        self.metrics.questions.labels(name, outcome).inc()
