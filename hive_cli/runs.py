"""`hive-judge runs`: the runs on a hub."""

from datetime import datetime
from typing import Annotated

import typer

from hive_cli.hub_options import HomeOption, HubOption, hub_token
from hive_cli.output import JsonOption, one_line, print_json, print_table, print_text
from hive_client import HubClient, RunSummary
from hive_client.judges import DEFAULT_URL
from hive_client.text import clip

app = typer.Typer(no_args_is_help=True, help="List, archive and remove the runs on a hub.")

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's id.")]


@app.command("list")
def list_runs(hub: HubOption = DEFAULT_URL, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the runs, the most recently active first.

    \b
    Example:
      hive-judge runs list
    """
    with HubClient(hub, hub_token(home)) as client:
        runs = client.runs()
    if as_json:
        print_json(runs)
    elif runs:
        print_table(["run", "last active", "messages", "notes", "state", "goal"], map(_row, runs))
    else:
        print_text("There are no runs.")


@app.command()
def archive(run: RunArgument, hub: HubOption = DEFAULT_URL, home: HomeOption = None) -> None:
    """Make a run read-only.

    \b
    Example:
      hive-judge runs archive nightly-export
    """
    with HubClient(hub, hub_token(home)) as client:
        client.archive(run)
    print_text(f"Archived {run}.")


@app.command()
def restore(run: RunArgument, hub: HubOption = DEFAULT_URL, home: HomeOption = None) -> None:
    """Let an archived run go on.

    \b
    Example:
      hive-judge runs restore nightly-export
    """
    with HubClient(hub, hub_token(home)) as client:
        client.restore(run)
    print_text(f"Restored {run}.")


@app.command()
def remove(
    run: RunArgument,
    hub: HubOption = DEFAULT_URL,
    home: HomeOption = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a run whole: its messages, notes, answers and marks.

    \b
    Example:
      hive-judge runs remove nightly-export --yes
    """
    if not yes:
        typer.confirm(f"Delete run {one_line(run)} for good?", abort=True)
    with HubClient(hub, hub_token(home)) as client:
        client.remove(run)
    print_text(f"Removed {run}.")


def _row(run: RunSummary) -> list[object]:
    if run.problem:
        return [run.id, "", "", "", "unreadable", one_line(run.problem)]
    active = f"{datetime.fromtimestamp(run.updated):%Y-%m-%d %H:%M}"
    return [
        run.id,
        active,
        run.messages,
        run.notes,
        "archived" if run.archived else "open",
        clip(one_line(run.goal), 80),
    ]
