"""`hive-judge train` on a small corpus, saving after each step, with a mishap at a given stage."""

import os
import signal
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import transformers.models.bert.modeling_bert  # noqa: F401

import hive_cli.main
import hive_cli.train
import judge_training.fit.pipeline
from judge_training import corpus
from tests.resilience.support import fill

small = corpus.Splits(*(part[:1] for part in corpus.load_corpus()))
corpus.load_corpus = lambda: small
judge_training.fit.loop._SAVE_EVERY_SECONDS = 0


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def main(disk, stage, mishap, *arguments):
    """`mishap` is `full`, or the most seconds from the start of `stage` to a kill."""
    since = []

    def report(reached, *_):
        print("stage", reached)
        if since or reached.startswith(stage):
            since.append(reached)
        if len(since) == 1 and mishap == "full":
            fill(Path(disk))
        elif len(since) == 1:
            threading.Timer(float(mishap), die).start()
        elif len(since) > 1 and mishap != "full":
            die()  # or a fast machine would leave none of this stage for the next mishap

    Path(disk, "ballast").unlink(missing_ok=True)
    hive_cli.train.progress = lambda: report("starting") or nullcontext(report)
    sys.argv[1:], sys.stderr = ["train", *arguments], sys.stdout
    hive_cli.main.main()
