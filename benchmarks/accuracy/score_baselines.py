"""Score simpler judges on labelled runs, as `hive-judge eval` scores ours. Those that learn do so on the corpus.

pip install setfit
python benchmarks/accuracy/score_baselines.py RUNS... [--only length,tfidf] > figures.jsonl
"""

import argparse
import json
import sys
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from baselines import BASELINES

from hive_client.questions import KINDS, RELATIONS, DeliverAnswer, Delivery, PublishAnswer, RelateAnswer, Related
from judge_training.corpus import load_corpus
from judge_training.runs import load_runs, run_files
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases
from judge_training.scoring import Answers, compute_figures

FIGURES = {
    "share": ["share_f1", "share_auc", "share_auc_equal_length", "share_calibration_error"],
    "kind": ["kind_macro_f1"],
    "deliver": ["deliver_auc", "deliver_precision", "deliver_recall", "deliver_calibration_error"],
    "relate": ["supersedes_average_precision", "retirements_right_own", "retirements_right_across"],
}


class Task(NamedTuple):
    texts: list[tuple[str, ...]]
    labels: list


def tasks(runs):
    publish = publish_cases(runs)
    rows = {
        "share": [((case.text,), case.share) for case in publish],
        "kind": [((case.text,), case.kind) for case in publish if case.share],
        "deliver": [
            ((case.note, focus), label)
            for case in deliver_cases(runs)
            for focus, label in zip(case.focuses, case.labels, strict=True)
        ],
        "relate": [
            ((case.later, earlier.text), label)
            for case in relate_cases(runs)
            for earlier, label in zip(case.earlier, case.labels, strict=True)
        ],
    }
    known = {name: [row for row in task if row[1] is not None] for name, task in rows.items()}
    return {name: Task([row[0] for row in task], [row[1] for row in task]) for name, task in known.items()}


def answers(runs, said):
    """`said[task][texts]` holds a probability per label. The likeliest label is the verdict."""

    def chances(task, labels, *texts):
        return {label: said.get(task, {}).get(texts, {}).get(label, 0.0) for label in labels}

    def publish(case):
        p, kinds = chances("share", [True], case.text)[True], chances("kind", KINDS, case.text)
        return PublishAnswer(yes=p >= 0.5, p=p, kind=max(kinds, key=kinds.get), kinds=kinds)

    def deliver(case):
        ps = [chances("deliver", [True], case.note, focus)[True] for focus in case.focuses]
        return DeliverAnswer(answers=[Delivery(p >= 0.5, p) for p in ps])

    def relate(case):
        ps = [chances("relate", RELATIONS, case.later, earlier.text) for earlier in case.earlier]
        return RelateAnswer(answers=[Related(max(p, key=p.get), p) for p in ps])

    asked = ((publish_cases, publish), (deliver_cases, deliver), (relate_cases, relate))
    return Answers(*([(case, answer(case)) for case in cases(runs)] for cases, answer in asked))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--only", default=",".join(BASELINES))
    arguments = parser.parse_args()
    files = {path.name: load_runs(path) for path in run_files(arguments.runs)}
    files["pooled"] = [run for runs in files.values() for run in runs]
    training = tasks(load_corpus().train)
    for name in arguments.only.split(","):
        said = {}
        for task, (texts, _) in tasks(files["pooled"]).items():
            with redirect_stdout(sys.stderr):
                by_label = BASELINES[name](task, training[task], texts)
            if by_label:
                said[task] = {row: {label: p[n] for label, p in by_label.items()} for n, row in enumerate(texts)}
        for file, runs in files.items():
            figures = compute_figures(answers(runs, said))
            shown = {key: asdict(figures[key]) for task in said for key in FIGURES[task]}
            print(json.dumps({"baseline": name, "file": file, "figures": shown}), flush=True)


if __name__ == "__main__":
    main()
