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


def main(disk, stage, mishap, *arguments):
    """`mishap` is `full`, or the seconds from the start of `stage` to a kill."""
    waiting = [stage]

    def report(reached, *_):
        print("stage", reached)
        if waiting and reached.startswith(waiting[0]):
            waiting.clear()
            if mishap == "full":
                fill(Path(disk))
            else:
                threading.Timer(float(mishap), os.kill, (os.getpid(), signal.SIGKILL)).start()

    Path(disk, "ballast").unlink(missing_ok=True)
    hive_cli.train.progress = lambda: report("starting") or nullcontext(report)
    sys.argv[1:], sys.stderr = ["train", *arguments], sys.stdout
    hive_cli.main.main()
