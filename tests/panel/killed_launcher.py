import itertools
import os
import signal
import sys

from hive_panel import Panel

WRITERS = {"update-ref", "fetch", "index-pack", "commit-tree", "run", "collect"}


def run_until_killed(fatal_step, repo, config, replace):
    """Run a panel, and kill this process just before its Nth change to a file, a ref or a workspace."""
    steps = itertools.count(1)

    def count_steps(event, arguments):
        changes = event == "os.rename" or (event == "subprocess.Popen" and WRITERS.intersection(arguments[1]))
        if changes and next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count_steps)
    Panel(repo, classifier=None).run(config, base="main", run_id="one", replace=replace)
