"""Figures with 95% intervals. Messages of one run are not independent, so whole runs are resampled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judge_training.scoring.answers import Answers
from judge_training.scoring.measures import Measure, measures
from judge_training.scoring.metrics import Array

RESAMPLES = 1000
_ROWS_AT_ONCE = 100


@dataclass(frozen=True)
class Figure:
    title: str
    value: float | None
    """None where the labels or verdicts leave it undefined."""
    interval: tuple[float, float] | None
    count: int
    """The items that it rests on; for an F1, a recall or an average precision, those labelled true."""
    hits: int | None
    """For a plain proportion, how many of `count`."""


def compute_figures(answers: Answers, *, resamples: int = RESAMPLES) -> dict[str, Figure]:
    """Every figure, by name. `resamples=0` skips the intervals."""
    measured = measures(answers)
    samples = _resample(measured, resamples)
    return {measure.name: _figure(measure, samples[measure.name]) for measure in measured}


def resampled_figures(answers: Answers, *, resamples: int = RESAMPLES) -> dict[str, Array]:
    """Each figure under each resampling. The same runs are always drawn alike, so two judges' samples are paired."""
    return _resample(measures(answers), resamples)


def interval_of(samples: Array) -> tuple[float, float] | None:
    defined = samples[np.isfinite(samples)]
    return (float(np.quantile(defined, 0.025)), float(np.quantile(defined, 0.975))) if len(defined) else None


def _resample(measured: Sequence[Measure], resamples: int) -> dict[str, Array]:
    run_ids = np.array(sorted({run for measure in measured for run in measure.runs}), dtype=object)
    samples = {measure.name: np.full(resamples, np.nan) for measure in measured}
    if len(run_ids) < 2:
        return samples
    columns = [np.searchsorted(run_ids, measure.runs) for measure in measured]
    random = np.random.default_rng(0)
    for start in range(0, resamples, _ROWS_AT_ONCE):
        rows = min(_ROWS_AT_ONCE, resamples - start)
        drawn = random.multinomial(len(run_ids), np.full(len(run_ids), 1 / len(run_ids)), rows).astype(float)
        for measure, column in zip(measured, columns, strict=True):
            samples[measure.name][start : start + rows] = measure.under(drawn[:, column])
    return samples


def _figure(measure: Measure, samples: Array) -> Figure:
    value = float(measure.under(np.ones((1, len(measure.runs))))[0])
    hits, count = measure.tally()
    return Figure(measure.title, None if np.isnan(value) else value, interval_of(samples), count, hits)
