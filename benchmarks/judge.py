"""How long the judge takes over HTTP, for one client, on runs in their own order.

python benchmarks/judge.py [RUNS...]    # by default, the corpus's test runs
"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict

from hive_client import HttpJudge
from hive_client.questions import Earlier
from judge_training.corpus import load_corpus
from judge_training.runs import load_runs

SIBLINGS, EARLIER = 5, 6


def timings(judge, runs):
    taken = defaultdict(list)

    def timed(question, *arguments):
        started = time.perf_counter()
        question(*arguments)
        return 1000 * (time.perf_counter() - started)

    focuses = [focus for run in runs for focus in run.agents.values()]
    for run in runs:
        team, notes = [*run.agents.values(), *focuses][:SIBLINGS], []
        for message in run.messages:
            taken["publish"].append(timed(judge.publish, run.goal, team[0], message.text, message.source))
            if message.share:
                both = timed(judge.deliver, message.text, "finding", team)
                both += timed(judge.relate, run.goal, message.text, notes[-EARLIER:]) if notes else 0
                taken["a note's deliver and relate, six agents"].append(both)
                notes.append(Earlier(message.text, same_agent=False))
    return taken


def main():
    runs = load_runs(sys.argv[1:]) if sys.argv[1:] else load_corpus().test
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "hive_cli", "serve", "--port", "0", "--home", home]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                with HttpJudge(re.search(r"http://[\d.:]+", server.stdout.readline())[0], timeout=30) as judge:
                    taken = timings(judge, runs)
            finally:
                server.terminate()
    for name, times in taken.items():
        at = statistics.quantiles(times, n=100)
        print(f"{name}: p50 {at[49]:.1f} ms, p95 {at[94]:.1f} ms, p99 {at[98]:.1f} ms, over {len(times)}")


if __name__ == "__main__":
    main()
