"""Scoring a judge: collect its answers once, then compute figures from them."""

from judge_training.scoring.answers import Answers, collect_answers
from judge_training.scoring.figures import Figure, compute_figures, resampled_figures

__all__ = ["Answers", "Figure", "collect_answers", "compute_figures", "resampled_figures"]
