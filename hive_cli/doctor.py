"""`hive-judge doctor`: what is wrong with a set-up."""

from pathlib import Path
from typing import Annotated

import typer

from hive_cli.connect import ProjectOption
from hive_cli.output import JsonOption, one_line, print_json, print_text
from judge_server.home import default_home

app = typer.Typer()


@app.command()
def doctor(
    hub: Annotated[str | None, typer.Option(metavar="URL", help="Also check this server.")] = None,
    project: ProjectOption = Path(),
    as_json: JsonOption = False,
) -> None:
    """Check the server and each connected tool, and say how to fix what is wrong. Exits with 1 if anything is.

    \b
    Example:
      hive-judge doctor
    """
    from judge_server.agent_tools.connecting.doctor import examine

    checks = examine(default_home(), project, hub)
    if as_json:
        print_json(checks)
    else:
        for check in checks:
            print_text(f"{check.state:8} {check.subject:12} {one_line(check.text)}")
    if any(check.state == "problem" for check in checks):
        raise typer.Exit(1)
