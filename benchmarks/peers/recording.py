"""Makes a trace by playing runs on a real board, and writing down what the board asks."""

from collections.abc import Sequence

from benchmarks.peers.trace import Offer, Pair, TracedMessage, TracedRun
from hive_client.questions import SAID, DeliverAnswer, Earlier, Judge, Kind, PublishAnswer, RelateAnswer
from hive_client.text import passages
from judge_training.runs import Message, Run
from judge_training.runs.playback import play


def in_passages(run: Run) -> Run:
    """The run as a judge sees it: each passage of a long report is a message. A passage has no labels of its own."""
    messages, next_id = [], max((message.id for message in run.messages), default=0) + 1
    for message in run.messages:
        parts = passages(message.text)
        if len(parts) == 1:
            messages.append(message)
            continue
        for text in parts:
            messages.append(
                Message(id=next_id, agent=message.agent, source=message.source, text=text, focuses=message.focuses)
            )
            next_id += 1
    return run.model_copy(update={"messages": messages})


def record(run: Run, judge: Judge) -> TracedRun:
    """`judge` decides which messages become notes, and so which further questions are asked."""
    recorder = _Recorder(run, judge)
    play(run, recorder)
    return recorder.trace


class _Recorder:
    def __init__(self, run: Run, judge: Judge) -> None:
        self.trace = TracedRun(id=run.id, goal=run.goal)
        self._run, self._judge = run, judge
        self._labelled = {message.text.strip(): message for message in run.messages}
        self._places: dict[str, int] = {}

    def publish(self, goal: str, focus: str, text: str, source: str = SAID) -> PublishAnswer:
        self._places[text] = len(self.trace.messages)
        self.trace.messages.append(TracedMessage(focus=focus, text=text, source=source, share=self._labels(text).share))
        return self._judge.publish(goal, focus, text, source)

    def relate(self, goal: str, later: str, earlier: Sequence[Earlier]) -> RelateAnswer:
        self.trace.messages[self._places[later]].relate = [
            Pair(
                message=self._places[note.text],
                same_agent=note.same_agent,
                label=self._labels(later).relation_to(self._labels(note.text)),
            )
            for note in earlier
        ]
        return self._judge.relate(goal, later, earlier)

    def deliver(self, note: str, kind: Kind, focuses: Sequence[str]) -> DeliverAnswer:
        labelled = self._labels(note)
        by_focus = {self._run.focus_of(name, labelled): label for name, label in (labelled.deliver or {}).items()}
        # An agent that joins late is offered the standing notes again. Only a note's first offer is kept.
        message = self.trace.messages[self._places[note]]
        message.deliver = message.deliver or Offer(kind=kind, focuses=focuses, labels=map(by_focus.get, focuses))
        return self._judge.deliver(note, kind, focuses)

    def _labels(self, text: str) -> Message:
        return self._labelled.get(text) or Message(id=-1, agent="", text=text)
