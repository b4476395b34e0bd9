"""The panel of one repository: all that the command line and the page can do."""

import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from hive_client.errors import InvalidInput
from hive_client.questions import Judge
from hive_panel import logs, promotion
from hive_panel.brief import Brief, Classifier
from hive_panel.config import Config, load_config
from hive_panel.errors import PanelError, PromotionRefused, RunExists, RunIsLive, RunNotFound
from hive_panel.git import Git
from hive_panel.launcher import Launcher, pending_seat
from hive_panel.promotion import Landing, branch_tip
from hive_panel.record import RunRecord
from hive_panel.status import RunStatus, run_status
from hive_panel.store import Run
from hive_panel.workspace import remove_tree

_STOP_SECONDS = 60

StrPath = str | os.PathLike[str]
OnStart = Callable[[str], object]


def shipped_classifier() -> Judge:
    from judge_server import LocalJudge

    return LocalJudge()


@dataclass(frozen=True)
class Removal:
    """What `clean` takes from one run, or would."""

    run: str
    refs: list[str]
    folder: str
    outcome: str
    """`would remove`, `removed` or `spared: live`."""


class Panel:
    """`classifier` makes the judge that suggests matches between findings; None asks for no suggestions."""

    def __init__(self, repo: StrPath = ".", *, classifier: Classifier | None = shipped_classifier) -> None:
        git = Git(Path(repo).resolve())
        if not git.succeeds("rev-parse", "--git-dir"):
            raise InvalidInput(f"{git.folder} is not in a git repository that you own")
        self._git = Git(git.top_level or git.common_dir)
        self._classifier = classifier

    @property
    def repo(self) -> Path:
        return self._git.folder

    def run(
        self,
        config: StrPath | None = None,
        *,
        base: str | None = None,
        base_of: str | None = None,
        run_id: str | None = None,
        resume: bool = False,
        replace: bool = False,
        on_start: OnStart = lambda run_id: None,
    ) -> RunStatus:
        """Run the agents, write the brief, run the judge and promote. Returns when all have exited."""
        if resume and replace:
            raise InvalidInput("choose one of --resume and --replace")
        if (resume or replace) and run_id is None:
            raise InvalidInput("--resume and --replace need --run-id")
        fresh_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        run = Run(self._git, fresh_id if run_id is None else run_id)
        commit = self._resolve_base(base, base_of)
        with run.hold():
            if resume and run.record_path.exists():
                launcher = self._resume(run, config, commit)
            elif run.exists() and not replace:
                raise RunExists(
                    f"run {run.id} exists. --resume keeps its finished agents, --replace sets it aside and starts "
                    f"over, and a new id with --base-of {run.id} gives a second opinion."
                )
            elif resume and commit is None and self._load(config)[0].mode == "multi":
                raise RunNotFound(f"there is no run {run.id} to resume")
            else:
                launcher = self._create(run, config, commit)
            refusal = self._launch(run, launcher, on_start)
        return _final_status(run, refusal)

    def rerun(
        self,
        run_id: str,
        agent: str | None = None,
        *,
        config: StrPath | None = None,
        on_start: OnStart = lambda run_id: None,
    ) -> RunStatus:
        """Run one agent again from base, which makes the judge's result stale. With no agent, run only the judge."""
        run = Run(self._git, run_id)
        with run.hold():
            record = run.read()
            if not (seat := record.judge if agent is None else record.seat(agent)):
                raise PanelError(f"run {run.id} has no judge")
            if seat.role == "judge" and any(other.state != "exited" for other in record.agents):
                raise PanelError(f"not every agent has exited: `hive-judge panel run --run-id {run.id} --resume`")
            refusal = self._launch(run, self._relauncher(run, config, [seat.name]), on_start)
        return _final_status(run, refusal)

    def status(self, run_id: str | None = None) -> RunStatus:
        """One run; by default the newest."""
        return run_status(self._find(run_id))

    def runs(self) -> list[RunStatus]:
        """Every run, newest first."""
        return [run_status(run) for run in self._newest_first()]

    def log(self, run_id: str, name: str) -> str:
        """The end of the latest log of an agent or the judge."""
        return logs.tail(Run(self._git, run_id), name)

    def log_lines(self, run_id: str, name: str | None = None, *, follow: bool = False) -> Iterator[tuple[str, str]]:
        """Every line of one log, or of all, with its writer's name. With `follow`, until the writers exit."""
        return logs.lines(Run(self._git, run_id), name, follow)

    def brief(self, run_id: str | None = None) -> Brief:
        run = self._find(run_id)
        try:
            return Brief.model_validate_json(run.brief_json_path.read_bytes())
        except FileNotFoundError:
            raise PanelError(f"run {run.id} has no brief: it is written when every agent has exited") from None

    def stop(self, run_id: str) -> RunStatus:
        """End every agent and the judge, keep their work so far, and wait for the launcher to finish."""
        run = self._find(run_id)
        if run.is_live():
            run.stop_path.touch()
        with run.hold(wait=_STOP_SECONDS):
            run.stop_path.unlink(missing_ok=True)
        return run_status(run)

    def promote(self, run_id: str, *, replace: bool = False) -> Landing:
        """Move `agent-work` to the judged result."""
        run = Run(self._git, run_id)
        with run.hold():
            return promotion.promote(run, replace=replace)

    def harvest(self, run_id: str) -> Landing:
        """Merge the judged result into the branch that is checked out."""
        run = Run(self._git, run_id)
        with run.hold():
            return promotion.harvest(run)

    def clean(self, run_ids: Sequence[str] = (), *, remove: bool = False) -> list[Removal]:
        """List the refs and folders of these runs, or of all. With `remove`, delete them. Live runs are spared."""
        runs = [Run(self._git, run_id) for run_id in run_ids] or Run.all(self._git)
        if unknown := [run.id for run in runs if not run.exists() and not run.folder.exists()]:
            raise RunNotFound(f"there is no run {', '.join(unknown)} in {self.repo}")
        return [_clean(run, remove) for run in runs]

    def _newest_first(self) -> list[Run]:
        created = {}
        for run in Run.all(self._git):
            with suppress(RunNotFound):  # It is being made or removed.
                created[run] = run.read().created
        return sorted(created, key=created.__getitem__, reverse=True)

    def _find(self, run_id: str | None) -> Run:
        if run_id is not None:
            run = Run(self._git, run_id)
            run.read()
            return run
        if runs := self._newest_first():
            return runs[0]
        raise RunNotFound(f"there are no runs in {self.repo}")

    def _resolve_base(self, base: str | None, base_of: str | None) -> str | None:
        if base is not None and base_of is not None:
            raise InvalidInput("choose one of --base and --base-of")
        if base_of is not None:
            other = Run(self._git, base_of)
            if not other.record_path.exists() and (commit := other.refs().get(other.base_ref)):
                return commit  # Its refs were fetched from elsewhere.
            return other.read().base
        if base is None:
            return None
        if not (commit := self._git.resolve(base)):
            raise InvalidInput(f"--base {base!r} names no commit in {self.repo}")
        return commit

    def _load(self, config: StrPath | None) -> tuple[Config, Path]:
        path = Path(config or self.repo / "swarm.json").resolve()
        return load_config(path), path

    def _create(self, run: Run, config_path: StrPath | None, base: str | None) -> Launcher:
        config, path = self._load(config_path)
        tip = branch_tip(self._git)
        if base is None and config.mode == "multi":
            raise InvalidInput(
                "say where the agents start, with --base REV or --base-of RUN. There is no default, "
                "because agent-work may already hold a result."
            )
        if not (base := base or tip):
            raise InvalidInput("there is no agent-work branch to start from: make one, or give --base REV")
        launcher = Launcher(run, config, path, config.seats)
        if run.exists():
            run.set_aside()
        remove_tree(run.folder)  # What a killed `clean` left.
        run.write(
            RunRecord(
                mode=config.mode,
                created=datetime.now(UTC),
                config=str(path),
                base=base,
                branch_at_start=tip,
                findings=config.findings,
                seats=[pending_seat(config, seat) for seat in config.seats],
            )
        )
        return launcher

    def _resume(self, run: Run, config_path: StrPath | None, base: str | None) -> Launcher:
        record = run.read()
        if base not in (None, record.base):
            raise InvalidInput(f"the base of run {run.id} is {record.base[:12]}, and never moves: leave --base out")
        names = [agent.name for agent in record.agents if not agent.succeeded]
        if judge := record.judge:
            unjudged = not judge.succeeded or record.judge_is_stale
            if names or (unjudged and not record.agents_obstacle):
                names.append(judge.name)
        return self._relauncher(run, config_path, names)

    def _relauncher(self, run: Run, config_path: StrPath | None, names: Sequence[str]) -> Launcher:
        record = run.read()
        config, path = self._load(config_path or record.config)
        seats = config.seats
        if {(s.name, s is config.judge) for s in seats} != {(s.name, s.role == "judge") for s in record.seats}:
            raise InvalidInput(f"{path} no longer names the agents and judge of run {run.id}: use --base-of {run.id}")
        return Launcher(run, config, path, [seat for seat in seats if seat.name in names])

    def _launch(self, run: Run, launcher: Launcher, on_start: OnStart) -> str | None:
        """Launch, and promote the result if there is one. Returns why it could not be promoted."""
        run.stop_path.unlink(missing_ok=True)
        run.restore_refs()
        on_start(run.id)
        launcher.launch(self._classifier)
        try:
            if run.read().result and not run.stop_path.exists():
                promotion.promote(run)
        except PromotionRefused as refusal:
            return str(refusal)
        return None


def _final_status(run: Run, refusal: str | None) -> RunStatus:
    status = run_status(run)
    return replace(status, summary=refusal) if refusal else status


def _clean(run: Run, remove: bool) -> Removal:
    try:
        with run.hold(wait=0.2):
            refs = run.refs()
            if remove:
                run.record_path.unlink(missing_ok=True)
                run.git.update_refs(f"delete {ref} {commit}" for ref, commit in refs.items())
                remove_tree(run.folder)
    except RunIsLive:
        return Removal(run.id, [], str(run.folder), "spared: live")
    return Removal(run.id, list(refs), str(run.folder), "removed" if remove else "would remove")
