"""Running many calls to a judge at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import TypeVar

T = TypeVar("T")

WORKERS = min(4, os.cpu_count() or 1)
"""How many questions a command asks at once, when it has many."""

OnProgress = Callable[[int, int], None]
"""Is told how many calls are done, and of how many."""


def run_all(calls: Sequence[Callable[[], T]], workers: int, on_progress: OnProgress | None) -> list[T]:
    """The results, in order. The first failure, or Ctrl-C, cancels the calls that have not started."""
    results: list[T] = []
    threads = ThreadPoolExecutor(workers)
    try:
        for result in threads.map(call, calls):
            results.append(result)
            if on_progress:
                on_progress(len(results), len(calls))
    finally:
        threads.shutdown(cancel_futures=True)
    return results
