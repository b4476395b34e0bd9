"""Programs that are killed and started again, and a disk that can be filled."""

import importlib
import os
import shutil
import signal
import subprocess
import sys
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

_ENDED = "ended with "

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks a process that has threads")
needs_mounts = pytest.mark.skipif(
    not shutil.which("unshare") or subprocess.call(["unshare", "-rm", "true"]) != 0,
    reason="mounts a small disk, in a user namespace",
)


class Life:
    """One run of a program. Iterate over it for the lines that it prints."""

    def __init__(self, output):
        self._output, self.pid, self.status = output, int(output.readline()), None

    def __iter__(self):
        while self.status is None:
            line = self._output.readline()
            assert line, "the parent process has died"
            if _ENDED in line:  # perhaps after half a line
                self.status = int(line.split()[-1])
            else:
                yield line.rstrip("\n")

    def kill(self):
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)


class Program:
    def __init__(self, parent):
        self._parent, self.pid = parent, parent.pid

    def start(self, *arguments):
        print(*arguments, sep="\t", file=self._parent.stdin, flush=True)
        return Life(self._parent.stdout)


@contextmanager
def lives_of(module, prefix=()):
    """A `Program` that runs the module's `main`, each time in a new process.

    Each is a fork of one process that has imported the module, since the imports take longer than a short life.
    """
    command = [*prefix, sys.executable, "-u", "-m", __name__, module]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], start_new_session=True, **pipes) as parent:
        try:
            yield Program(parent)
        finally:
            os.killpg(parent.pid, signal.SIGKILL)


class SmallDisk:
    """A file system at `path`, which only a command that starts with `prefix` has."""

    def __init__(self, path, size):
        self.path = path
        path.mkdir()
        self.prefix = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o size={size} disk "$0" && exec "$@"', path]

    def seen_by(self, pid):
        return Path(f"/proc/{pid}/root{self.path}")


def fill(folder):
    """Use up a small disk. Returns the file to remove, to make room again."""
    with suppress(OSError), (folder / "ballast").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**20))
    return folder / "ballast"


def _live(main, arguments):
    print(os.getpid())
    try:
        main(*arguments)
    except SystemExit as exit:
        return exit.code or 0
    except BaseException:
        traceback.print_exc(file=sys.stdout)
        return 70
    return 0


if __name__ == "__main__":
    program = importlib.import_module(sys.argv[1])
    for request in sys.stdin:
        if not os.fork():
            os._exit(_live(program.main, request.rstrip("\n").split("\t")))
        print(f"{_ENDED}{os.waitstatus_to_exitcode(os.wait()[1])}")
