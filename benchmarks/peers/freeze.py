"""Writes the frozen trace: messages from the corpus's test runs, drawn to have the lengths and mix of other runs.

    python -m benchmarks.peers.freeze RUNS...

Only counts are taken from RUNS. Figures from before and after a new freeze cannot be compared.
"""

import random
import sys
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import mean, median

from benchmarks.peers.recording import in_passages, record
from benchmarks.peers.tables import print_rows
from benchmarks.peers.trace import FROZEN, TracedRun, characters
from judge_server import LocalJudge
from judge_training.corpus import load_corpus
from judge_training.runs import Message, Run, load_runs

RUNS = 32
MESSAGES = 480
_LENGTHS = (60, 120, 240, 400, 550)

Sort = tuple[bool, int]
"""Whether a message is offered to siblings, and its band of length."""


def draw(runs: Sequence[Run], like: Sequence[TracedRun]) -> list[Run]:
    wanted = Counter((bool(m.deliver), bisect(_LENGTHS, len(m.text))) for run in like for m in run.messages)
    held = Counter(_sort(message) for run in runs for message in run.messages)
    # The runs that hold most of what is scarce.
    chosen = sorted(runs, key=lambda run: -sum(wanted[_sort(m)] / held[_sort(m)] for m in run.messages))[:RUNS]
    pools: defaultdict[Sort, list[Message]] = defaultdict(list)
    for message in (message for run in chosen for message in run.messages):
        pools[_sort(message)].append(message)
    kept, lacking, lot = set(), 0, random.Random(0)
    # What one sort lacks is made up from the next, which is of the same length or the one below.
    for sort in sorted(wanted, key=lambda sort: (-sort[1], sort[0])):
        count = lacking + round(MESSAGES * wanted[sort] / wanted.total())
        drawn = lot.sample(pools[sort], min(count, len(pools[sort])))
        kept.update(map(id, drawn))
        lacking = count - len(drawn)
    return [run.model_copy(update={"messages": [m for m in run.messages if id(m) in kept]}) for run in chosen]


def mix(runs: Sequence[TracedRun]) -> dict[str, str]:
    messages = [message for run in runs for message in run.messages]
    turns = [turn for run in runs for turn in run.script()]
    return {
        "Messages": f"{len(messages):,}",
        "Median characters": f"{median(len(message.text) for message in messages):.0f}",
        "Mean characters": f"{mean(len(message.text) for message in messages):.0f}",
        "Go to relate": f"{mean(bool(message.relate) for message in messages):.0%}",
        "Go to deliver": f"{mean(bool(message.deliver) for message in messages):.0%}",
        "Earlier notes in a relate": f"{mean(len(message.relate) for message in messages if message.relate):.1f}",
        "Focuses in a deliver": f"{mean(len(m.deliver.focuses) for m in messages if m.deliver):.1f}",
        "Characters in a message's questions": f"{mean(sum(map(characters, turn)) for turn in turns):,.0f}",
    }


def _sort(message: Message) -> Sort:
    return message.share is not False and message.kind != "decision", bisect(_LENGTHS, len(message.text))


def freeze(like: Sequence[TracedRun], judge: LocalJudge) -> None:
    trace = [record(run, judge) for run in draw(list(map(in_passages, load_corpus().test)), like)]
    FROZEN.write_bytes(b"".join(run.model_dump_json(exclude_defaults=True).encode() + b"\n" for run in trace))
    print_rows([{"": "The runs", **mix(like)}, {"": "The trace", **mix(trace)}])


if __name__ == "__main__":
    shipped = LocalJudge()
    freeze([record(in_passages(run), shipped) for run in load_runs(sys.argv[1:] or sys.exit(__doc__))], shipped)
