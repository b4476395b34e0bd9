"""Takes seats from base to a recorded commit. Every step can be repeated after a kill."""

import shutil
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

from hive_client.errors import HiveError
from hive_panel.brief import Brief, Classifier, write_brief
from hive_panel.config import Config, Seat
from hive_panel.drivers import make_job
from hive_panel.errors import PanelError
from hive_panel.local_judge import reconcile
from hive_panel.record import SeatRecord
from hive_panel.sandbox import Sandbox, make_sandbox
from hive_panel.store import Run
from hive_panel.workspace import Workspace

LAUNCHER_FAILED = 125


def pending_seat(config: Config, seat: Seat) -> SeatRecord:
    role = "judge" if seat is config.judge else "agent"
    return SeatRecord.model_validate({**seat.model_dump(include={"name", "driver", "model", "tag"}), "role": role})


class Launcher:
    """Made before anything is changed, so that a missing file, key, program or sandbox is refused at no cost."""

    def __init__(self, run: Run, config: Config, config_path: Path, seats: Sequence[Seat]) -> None:
        self._run, self._config, self._seats = run, config, seats
        self._interrupted = threading.Event()
        folders = list(dict.fromkeys([run.git.top_level or config_path.parent, config_path.parent]))
        self._jobs = {
            seat.name: make_job(seat, folders, is_judge=seat is config.judge)
            for seat in seats
            if seat.driver != "local"
        }
        programs = [job.argv[0] for job in self._jobs.values()]
        self._sandbox = make_sandbox(config, run.git, programs) if programs else Sandbox()
        for seat in seats:
            must_be_here = seat.driver not in ("local", "command") and not seat.setup and not config.image
            if must_be_here and not shutil.which(program := self._jobs[seat.name].argv[0]):
                raise PanelError(f"{seat.name} needs `{program}`, which is not on PATH")

    def launch(self, classifier: Classifier | None) -> None:
        """Run the agents among the seats in parallel, write the brief, and then run the judge if it is among them."""
        agents = [seat for seat in self._seats if seat is not self._config.judge]
        if agents:
            self._run.brief_path.unlink(missing_ok=True)
            self._run.brief_json_path.unlink(missing_ok=True)
        self._in_parallel(agents, None)
        brief = write_brief(self._run, classifier)
        # Asked for alone, the judge may read failed agents too. Its result is still not promoted.
        ready = not agents or not self._run.read().agents_obstacle
        if (judge := self._config.judge) and judge in self._seats and ready and not self._should_stop():
            self._in_parallel([judge], brief)

    def _should_stop(self) -> bool:
        return self._interrupted.is_set() or self._run.stop_path.exists()

    def _in_parallel(self, seats: Sequence[Seat], brief: Brief | None) -> None:
        with ThreadPoolExecutor(max(1, len(seats))) as pool:
            try:
                for attempt in [pool.submit(self._attempt, seat, brief) for seat in seats]:
                    attempt.result()
            except BaseException:
                self._interrupted.set()  # Ctrl-C: the seats stop, and their work is collected before the pool closes.
                raise

    def _attempt(self, seat: Seat, brief: Brief | None) -> None:
        record = self._run.read()
        previous = record.seat(seat.name)
        if previous.state == "running" and seat.driver != "local":
            self._salvage(previous)
        state = pending_seat(self._config, seat)
        state.attempt, state.state, state.started = previous.attempt + 1, "running", datetime.now(UTC)
        state.judged = record.attempts if brief else {}
        log = self._run.log_path(state)
        log.parent.mkdir(parents=True, exist_ok=True)
        self._run.write_seat(state)
        try:
            if brief and seat.driver == "local":
                state.commit, summary = reconcile(self._run.git, brief, seat.name)
                state.exit_code = 0
                log.write_text(summary, encoding="utf-8")
            else:
                self._work(seat, state, brief)
        except (HiveError, OSError) as error:
            state.exit_code, state.reason = state.exit_code or LAUNCHER_FAILED, str(error)
        state.changed = state.commit is not None and bool(self._run.git.changes(record.base, state.commit))
        state.state, state.ended = "exited", datetime.now(UTC)
        self._run.point(state, state.commit)  # First, so that no recorded commit is ever without a ref.
        self._run.write_seat(state)

    def _work(self, seat: Seat, state: SeatRecord, brief: Brief | None) -> None:
        job = self._jobs[seat.name]
        workspace = Workspace(self._run, seat.name, self._sandbox)
        refs = {self._run.base_ref: self._run.read().base}
        if brief:
            refs |= {agent.ref: agent.commit for agent in brief.agents if agent.commit}
        brief_files = [self._run.brief_path, self._run.brief_json_path] if brief else []
        with workspace.temporary_home():
            workspace.prepare(job, refs, brief_files)
            state.exit_code, state.reason = workspace.run(job, seat.timeout, self._should_stop)
        state.commit = workspace.collect()
        if state.commit is None:
            state.exit_code, state.reason = state.exit_code or LAUNCHER_FAILED, state.reason or "failed in setup"

    def _salvage(self, seat: SeatRecord) -> None:
        """Keep what an agent had done when its launcher died. If git cannot read it, its folder stays as it is."""
        try:
            commit = Workspace(self._run, seat.name, self._sandbox).collect()
        except PanelError:
            return
        self._run.point(seat, commit)
