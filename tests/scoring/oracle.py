"""A judge that reads its answers off the labels, so that every figure has a known right value."""

from hive_client.questions import SAID, DeliverAnswer, Delivery, PublishAnswer, RelateAnswer, Related
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases


class Oracle:
    def __init__(self, runs):
        self._publish = {(case.goal, case.text): case for case in publish_cases(runs)}
        self._deliver = {
            (case.note, focus): label
            for case in deliver_cases(runs)
            for focus, label in zip(case.focuses, case.labels, strict=True)
        }
        self._relate = {
            (case.later, earlier.text): label
            for case in relate_cases(runs, nearest=None)
            for earlier, label in zip(case.earlier, case.labels, strict=True)
        }

    def publish(self, goal, focus, text, source=SAID):
        case = self._publish[goal, text]
        return PublishAnswer(yes=bool(case.share), p=float(bool(case.share)), kind=case.kind, kinds={case.kind: 1.0})

    def deliver(self, note, kind, focuses):
        wanted = [bool(self._deliver.get((note, focus))) for focus in focuses]
        return DeliverAnswer(answers=[Delivery(yes, float(yes)) for yes in wanted])

    def relate(self, goal, later, earlier):
        relations = [self._relate.get((later, note.text)) or "none" for note in earlier]
        return RelateAnswer(answers=[Related(relation, {relation: 1.0}) for relation in relations])
