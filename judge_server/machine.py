"""What this process may use of the machine."""

import ctypes
import gc
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def usable_cpus(root: Path = Path("/")) -> int:
    """The cores that this process may run on, or its CPU quota if that is less. `os.cpu_count()` knows of neither."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min([cores, *map(_quota, _control_groups(root))]))


def release_free_memory() -> None:
    """Hands back what glibc would keep for itself: tens of MB after loading a model, and gigabytes in training."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For imports. Searching them for garbage takes a quarter of their time, and later stalls every request."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _control_groups(root: Path) -> list[Path]:
    """This process's groups and all above them, since a limit on any of them holds."""
    try:
        lines = (root / "proc/self/cgroup").read_bytes().splitlines()
    except OSError:
        return []
    groups = []
    for line in lines:
        _, controllers, path = os.fsdecode(line).split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            own, mount = Path(path.lstrip("/")), root / "sys/fs/cgroup" / ("cpu" if controllers else "")
            groups += [mount / group for group in (own, *own.parents)]
    return groups


def _quota(group: Path) -> float:
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # No limit is "max" in version 2, and -1 in version 1.
            allowed, period = (int(word) for name in files for word in (group / name).read_bytes().split())
            if allowed > 0:
                return allowed / period
    return math.inf
