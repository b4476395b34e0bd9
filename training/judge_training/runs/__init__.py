"""Recorded runs: their records, their files, and the labelled questions that they hold."""

from judge_training.runs.files import load_runs, run_files
from judge_training.runs.records import Message, Run

__all__ = ["Message", "Run", "load_runs", "run_files"]
