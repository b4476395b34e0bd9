"""`hive-judge panel`."""

import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hive_cli.output import JsonOption, print_json, print_table, print_text
from hive_client.errors import InvalidInput

if TYPE_CHECKING:
    from hive_panel import Landing, Panel, RunStatus

app = typer.Typer(no_args_is_help=True, help="Run independent agents, then a judge that reconciles them.")

RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")]
NewestRun = Annotated[str | None, typer.Argument(metavar="[RUN]", help="The run's id.  [default: the newest]")]
Repo = Annotated[Path, typer.Option(metavar="DIR", help="The git repository.")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The config.  [default: the run's own, or the repo's swarm.json]")
]
Suggest = Annotated[bool, typer.Option(help="Have the local classifier suggest duplicates and conflicts.")]


@app.command()
def run(
    config: Config = None,
    repo: Repo = Path(),
    base: Annotated[str | None, typer.Option(metavar="REV", help="The commit that every agent starts from.")] = None,
    base_of: Annotated[str | None, typer.Option(metavar="RUN", help="Start from this run's base.")] = None,
    run_id: Annotated[str | None, typer.Option(metavar="ID", help="The run's id.  [default: a new one]")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run, keeping finished agents.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Set the run aside, and start over.")] = False,
    suggest: Suggest = True,
    as_json: JsonOption = False,
) -> None:
    """Run the agents and the judge, and promote the result.

    Exits 1 unless all that the config asks for has happened.

    \b
    Examples:
      hive-judge panel run --base main --run-id triage
      hive-judge panel run --base-of triage --config second-opinion.json
    """
    status = _launching(repo, suggest).run(
        config, base=base, base_of=base_of, run_id=run_id, resume=resume, replace=replace, on_start=_announce
    )
    _show(status, as_json)
    raise typer.Exit(0 if status.complete else 1)


@app.command()
def rerun(
    run_id: RunId,
    agent: Annotated[str | None, typer.Argument(metavar="[AGENT]", help="The agent to run again.")] = None,
    judge: Annotated[bool, typer.Option("--judge", help="Run only the judge.")] = False,
    config: Config = None,
    repo: Repo = Path(),
    suggest: Suggest = True,
    as_json: JsonOption = False,
) -> None:
    """Run one agent again from base, or only the judge.

    \b
    Examples:
      hive-judge panel rerun triage codex
      hive-judge panel rerun triage --judge
    """
    if judge == (agent is not None):
        raise InvalidInput("name one agent, or give --judge")
    status = _launching(repo, suggest).rerun(run_id, agent, config=config, on_start=_announce)
    _show(status, as_json)
    seat = next(seat for seat in status.seats if seat.name == agent or (judge and seat.role == "judge"))
    feeds_judge = seat.role == "agent" and status.mode == "multi"
    raise typer.Exit(0 if status.complete or (feeds_judge and seat.exit_code == 0 and seat.changed) else 1)


@app.command()
def status(
    run_id: NewestRun = None,
    watch: Annotated[bool, typer.Option("--watch", help="Follow the run, with keys that control it.")] = False,
    every: Annotated[bool, typer.Option("--all", help="List every run.")] = False,
    repo: Repo = Path(),
    as_json: JsonOption = False,
) -> None:
    """Show each agent and the judge.

    \b
    Example:
      hive-judge panel status triage --watch
    """
    panel = _panel(repo)
    if every and (watch or run_id):
        raise InvalidInput("--all takes no run and no --watch")
    if every and as_json:
        print_json(panel.runs())
    elif every:
        print_table(["run", "base", "state"], [(run.id, run.base[:12], run.summary) for run in panel.runs()])
    elif watch and not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        from hive_panel.watch import Watch

        Watch(panel, panel.status(run_id).id).run()
    else:
        _show(shown := panel.status(run_id), as_json)
        while watch and shown.live:
            time.sleep(0.5)
            last, shown = shown, panel.status(shown.id)
            if not shown.live or [seat.outcome for seat in shown.seats] != [seat.outcome for seat in last.seats]:
                _show(shown, as_json)


@app.command()
def logs(
    run_id: RunId,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="An agent or the judge.  [default: all]")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until it exits.")] = False,
    repo: Repo = Path(),
) -> None:
    """Print what the agents and the judge wrote to their terminals.

    \b
    Example:
      hive-judge panel logs triage claude --follow
    """
    for seat, line in _panel(repo).log_lines(run_id, name, follow=follow):
        print_text(line if name else f"{seat} | {line}")


@app.command()
def brief(run_id: NewestRun = None, repo: Repo = Path(), as_json: JsonOption = False) -> None:
    """Print the brief: where the agents agree and differ.

    \b
    Example:
      hive-judge panel brief triage
    """
    found = _panel(repo).brief(run_id)
    if as_json:
        print_json(found.model_dump())
    else:
        print_text(found.markdown().rstrip())


@app.command()
def stop(run_id: RunId, repo: Repo = Path(), as_json: JsonOption = False) -> None:
    """Stop every agent and the judge, and keep their work so far.

    \b
    Example:
      hive-judge panel stop triage
    """
    _show(_panel(repo).stop(run_id), as_json)


@app.command()
def promote(
    run_id: RunId,
    replace: Annotated[bool, typer.Option("--replace", help="Displace an earlier result, and keep it.")] = False,
    repo: Repo = Path(),
    as_json: JsonOption = False,
) -> None:
    """Move agent-work to the judged result.

    \b
    Example:
      hive-judge panel promote second-opinion --replace
    """
    _show_landing(_panel(repo).promote(run_id, replace=replace), as_json)


@app.command()
def harvest(run_id: RunId, repo: Repo = Path(), as_json: JsonOption = False) -> None:
    """Merge the judged result into the branch that is checked out.

    \b
    Example:
      hive-judge panel harvest triage
    """
    _show_landing(_panel(repo).harvest(run_id), as_json)


@app.command()
def clean(
    run_ids: Annotated[list[str] | None, typer.Argument(metavar="[RUN]...", help="[default: every run]")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove them.")] = False,
    repo: Repo = Path(),
    as_json: JsonOption = False,
) -> None:
    """List the refs and folders of runs; with --yes, remove them. Live runs are spared.

    \b
    Example:
      hive-judge panel clean triage --yes
    """
    removals = _panel(repo).clean(run_ids or (), remove=yes)
    if as_json:
        print_json(removals)
        return
    for removal in removals:
        print_text("\n  ".join([f"{removal.run}: {removal.outcome}", *removal.refs, removal.folder]))
    if not removals or not yes:
        print_text("Nothing was removed. Add --yes to remove these." if removals else "There are no runs.")


def _panel(repo: Path, *, suggest: bool = False) -> "Panel":
    from hive_panel.panel import Panel, shipped_classifier

    return Panel(repo, classifier=shipped_classifier if suggest else None)


def _launching(repo: Path, suggest: bool) -> "Panel":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop as Ctrl-C does, keeping the agents' work.
    return _panel(repo, suggest=suggest)


def _announce(run_id: str) -> None:
    typer.echo(f"Started {run_id}. To follow it: hive-judge panel status {run_id} --watch", err=True)


def _show(status: "RunStatus", as_json: bool) -> None:
    if as_json:
        print_json(status)
        return
    print_table(status.COLUMNS, status.rows(), title=f"Run {status.id}, from {status.base[:12]}")
    print_text(f"\n{status.summary}")


def _show_landing(landing: "Landing", as_json: bool) -> None:
    if as_json:
        print_json(landing)
    else:
        print_text(str(landing))
