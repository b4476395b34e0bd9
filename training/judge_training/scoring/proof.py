"""An old judge against a new one, on the same runs: what changed, how surely, and whether to switch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

import numpy as np

from hive_client.questions import Judge
from judge_training.runs import Run
from judge_training.runs.questions import Case
from judge_training.scoring.answers import Answers, collect_answers
from judge_training.scoring.figures import compute_figures, interval_of, resampled_figures
from judge_training.scoring.threads import WORKERS

HEADLINES = {"share": "share_f1", "kind": "kind_macro_f1", "deliver": "deliver_f1", "relate": "relate_macro_f1"}
"""The figure that stands for each question."""
GUARDED = (*HEADLINES.values(), "retirements_right_across")
TOLERANCE = 0.02
"""A fall of no more than this is not held against a model."""
FEWEST_ITEMS = 10
"""A figure that rests on fewer counts neither for a model nor against it."""


@dataclass(frozen=True)
class Change:
    title: str
    old: float | None
    new: float | None
    gain: float | None
    interval: tuple[float, float] | None
    """Of the gain, at 95%. Both judges are scored on each resampling."""
    count: int

    @property
    def is_clear_fall(self) -> bool:
        if self.gain is None or self.interval is None or self.count < FEWEST_ITEMS:
            return False
        return self.gain < -TOLERANCE and self.interval[1] < 0


@dataclass(frozen=True)
class Trial:
    """Both judges on one set of runs."""

    name: str
    runs: int
    old: Answers
    new: Answers
    changes: dict[str, Change]

    @property
    def mean_gain(self) -> float | None:
        changes = (self.changes[name] for name in HEADLINES.values())
        gains = [change.gain for change in changes if change.gain is not None and change.count >= FEWEST_ITEMS]
        return fmean(gains) if gains else None


@dataclass(frozen=True)
class Proof:
    old: str
    new: str
    trials: list[Trial]
    objections: list[str]
    """Why the new judge is not recommended."""

    @property
    def recommended(self) -> bool:
        return not self.objections


def run_trial(
    name: str, old: Judge, new: Judge, runs: Sequence[Run], on_progress: Callable[[str, int, int], None]
) -> Trial:
    before, after = (
        collect_answers(judge, runs, workers=WORKERS, on_progress=partial(on_progress, f"{which} judge on {name}"))
        for which, judge in (("old", old), ("new", new))
    )
    olds, news = compute_figures(before, resamples=0), compute_figures(after, resamples=0)
    old_samples, new_samples = (resampled_figures(_in_several_groups(answers)) for answers in (before, after))
    changes = {}
    for key, figure in news.items():
        was = olds[key].value
        gain = None if was is None or figure.value is None else figure.value - was
        interval = interval_of(np.subtract(new_samples[key], old_samples[key]))
        changes[key] = Change(figure.title, was, figure.value, gain, interval, figure.count)
    return Trial(name, len(runs), before, after, changes)


def _in_several_groups(answers: Answers) -> Answers:
    """One run cannot be resampled, so its messages are. With no interval, no fall would count."""
    cases: list[Case] = [case for pairs in (answers.publish, answers.deliver, answers.relate) for case, _ in pairs]
    if len({case.group or case.run for case in cases}) > 1:
        return answers
    return Answers(
        [(replace(case, group=case.text), answer) for case, answer in answers.publish],
        [(replace(case, group=case.note), answer) for case, answer in answers.deliver],
        [(replace(case, group=case.later), answer) for case, answer in answers.relate],
    )


def objections(own: Trial | None, corpus: Trial | None, drawn: Trial | None = None) -> list[str]:
    """A new judge must gain on the user's `own` held-out runs, hold its ground on the corpus, and clearly lose nowhere.

    `drawn` is the random share of `own`, which is mostly too small to be judged by its mean.
    """
    found = []
    if own is None or own.mean_gain is None:
        found.append("too few of your labels could be held out, so nothing shows that it is better; label more runs")
    elif own.mean_gain <= 0:
        found.append(f"it is no better on {own.name}: the mean gain over the questions is {own.mean_gain:+.3f}")
    if corpus and corpus.mean_gain is not None and corpus.mean_gain < -TOLERANCE:
        found.append(f"it is worse on {corpus.name}: the mean gain over the questions is {corpus.mean_gain:+.3f}")
    for trial in filter(None, (own, drawn, corpus)):
        falls = (change for name in GUARDED if (change := trial.changes[name]).is_clear_fall)
        found += (f"on {trial.name}, {fall.title} fell from {fall.old:.3f} to {fall.new:.3f}" for fall in falls)
    return found
