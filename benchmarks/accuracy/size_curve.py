"""Accuracy against corpus size: the shipped judge's first stage, trained on a share of its runs and scored on RUNS.

python benchmarks/accuracy/size_curve.py RUNS... [--shares 0.03 0.125 1]
"""

import argparse
import random
from pathlib import Path

from judge_server import LocalJudge
from judge_server.model import folder
from judge_training.corpus import load_corpus
from judge_training.fit.pipeline import make_model
from judge_training.fit.shipped import FIRST_STAGE, first_stage, report
from judge_training.runs import load_runs
from judge_training.scoring import collect_answers, compute_figures

FIGURES = ["share_f1", "share_auc_equal_length", "kind_macro_f1", "deliver_auc", "supersedes_average_precision"]
CALIBRATION_RUNS = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--shares", nargs="+", type=float, default=[0.03, 0.125, 1])
    parser.add_argument("--work", type=Path, default=Path("build/size-curve"), help="finished models in it are reused")
    arguments = parser.parse_args()
    corpus, scored = load_corpus(), load_runs(arguments.runs)
    pool = list(first_stage(corpus.train)[0])
    random.Random(0).shuffle(pool)
    print("| Messages |", *(f"{name} |" for name in FIGURES))
    for share in arguments.shares:
        out = arguments.work / f"{share:g}"
        if not folder.is_model(out):
            epochs = first_stage(pool[: round(share * len(pool))])
            make_model(epochs, corpus.calibration[:CALIBRATION_RUNS], FIRST_STAGE, out, report)
        figures = compute_figures(collect_answers(LocalJudge(out, threads=1), scored, workers=2))
        cells = ("{:.2f} [{:.2f}, {:.2f}] |".format(figures[name].value, *figures[name].interval) for name in FIGURES)
        print(f"| {folder.ModelFolder.open(out).header.training['messages']:,} |", *cells, flush=True)


if __name__ == "__main__":
    main()
