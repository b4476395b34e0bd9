"""One attempt by one seat: a repository that holds only what it may see, and the way its work comes back."""

import re
import shutil
import stat
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import IO, Literal

from hive_panel.drivers import Job
from hive_panel.errors import PanelError
from hive_panel.git import Git, identity
from hive_panel.sandbox import Sandbox
from hive_panel.store import BRANCH, Run

TIMED_OUT = 124
STOPPED = 143
_COLLECT_SECONDS = 600
_SCRIPT = (resources.files("hive_panel") / "seat.sh").read_text(encoding="utf-8")

Interruption = Literal["timed out", "stopped"]


class Workspace:
    def __init__(self, run: Run, name: str, sandbox: Sandbox) -> None:
        record = run.read()
        self._git, self._name, self._base, self._sandbox = run.git, name, record.base, sandbox
        self._log = run.log_path(record.seat(name))
        self._folder = self._log.with_suffix("")
        self._env = identity(name) | {
            "HIVE_PANEL_RUN": run.id,
            "HIVE_PANEL_AGENT": name,
            "HIVE_PANEL_BASE": record.base,
            "HIVE_PANEL_FINDINGS": record.findings,
        }

    @contextmanager
    def temporary_home(self) -> Iterator[None]:
        """The home may hold a login. Its remover is a process of its own, to outlive a killed launcher."""
        remover = ["/bin/sh", "-c", 'read -r _; rm -rf -- "$0"', str(self._folder / "home")]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(remover, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
            yield

    def prepare(self, job: Job, refs: Mapping[str, str], brief_files: Sequence[Path]) -> None:
        """Make a private `origin` of base and `refs`. A fetch copies only what they reach; a clone would copy all."""
        (self._folder / "home").mkdir(parents=True)
        object_format = self._git("rev-parse", "--show-object-format")
        Git(self._folder)("init", "--bare", "--template=", f"--object-format={object_format}", "origin.git")
        origin = Git(self._folder / "origin.git")
        refspecs = [f"{commit}:{ref}" for ref, commit in {BRANCH: self._base, **refs}.items()]
        flags = ["--no-tags", "--update-shallow", "--no-write-fetch-head", "--no-auto-gc"]
        origin("--git-dir=.", "fetch", *flags, str(self._git.common_dir), *refspecs)
        origin("--git-dir=.", "symbolic-ref", "HEAD", BRANCH)
        files = {"prompt.md": job.prompt, "setup": job.setup, **{path.name: path.read_bytes() for path in brief_files}}
        for name, content in (files | {f"home/{name}": secret for name, secret in job.home_files.items()}).items():
            if content:
                path = self._folder / name
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
                path.chmod(0o700 if name == "setup" else 0o600)

    def run(self, job: Job, timeout: float, should_stop: Callable[[], bool]) -> tuple[int, Interruption | None]:
        """Run setup and the agent. Returns the exit status, and why the launcher ended it, if it did."""
        with self._log.open("ab") as log:
            return self._script(["run", *job.argv], job.env, log, log, timeout, should_stop)

    def collect(self) -> str | None:
        """Bring the seat's work into the repository, as one commit that descends from base. None if it never began."""
        remove_tree(self._folder / "home")  # What a power cut or a read-only folder kept from its remover.
        if not (self._folder / "started").exists():
            return None
        pack = self._log.with_suffix(".pack")
        with pack.open("w+b", buffering=0) as stream, self._log.open("ab") as log:
            status, _ = self._script(["collect"], {}, stream, log, _COLLECT_SECONDS, lambda: False)
            stream.seek(0)
            line = stream.readline(256)
            if status or not re.fullmatch(rb"[0-9a-f]{40,64}( [0-9a-f]{40,64})*\n", line):
                raise PanelError(f"its work could not be read from git; the files are in {self._folder / 'work'}")
            self._git("index-pack", "--stdin", "--strict", stdin=stream)
        pack.unlink()
        return self._join(line.decode().split())

    def _join(self, tips: Sequence[str]) -> str:
        """An agent that rewrote history may leave several tips. The first that stands gives the files."""
        standing = self._git("merge-base", "--independent", self._base, *tips).split()
        if len(standing) == 1:
            return standing[0]
        parents = [tip for tip in dict.fromkeys([*tips, self._base]) if tip in standing]
        return self._git.commit(f"{parents[0]}^{{tree}}", parents, f"Join the work of {self._name}", self._name)

    def _script(
        self,
        args: Sequence[str],
        env: Mapping[str, str],
        stdout: IO[bytes],
        stderr: IO[bytes],
        timeout: float,
        should_stop: Callable[[], bool],
    ) -> tuple[int, Interruption | None]:
        deadline = time.monotonic() + timeout
        argv = ["/bin/sh", "-c", _SCRIPT, "panel", *args]
        with self._sandbox.start(self._folder, argv, {**env, **self._env}, stdout, stderr) as process:
            while not should_stop():
                try:
                    status = process.wait(0.1)
                except subprocess.TimeoutExpired:
                    if time.monotonic() > deadline:
                        return TIMED_OUT, "timed out"
                else:
                    return (status if status >= 0 else 128 - status), None
            return STOPPED, "stopped"


def remove_tree(path: Path) -> None:
    """Remove what an agent may have made, read-only folders included, and follow no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    pending = [path]
    while pending:
        folder = pending.pop()
        folder.chmod(stat.S_IRWXU)
        pending += [child for child in folder.iterdir() if not child.is_symlink() and child.is_dir()]
    shutil.rmtree(path)
