"""`hive-judge connect`: plug into an agent tool."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hive_cli.hub_options import HomeOption
from hive_cli.output import print_text
from hive_client.judges import DEFAULT_URL
from judge_server.home import default_home

app = typer.Typer()

ProjectOption = Annotated[
    Path, typer.Option("--project", metavar="DIR", help="The folder in which Claude Code is started.")
]


@app.command()
def connect(
    tool: Annotated[Literal["claude-code", "codex", "mu"], typer.Argument(help="The agent tool.")],
    hub: Annotated[str, typer.Option(metavar="URL", help="Where `hive-judge serve` listens.")] = DEFAULT_URL,
    home: HomeOption = None,
    project: ProjectOption = Path(),
    shadow: Annotated[bool, typer.Option("--shadow", help="Judge and log, but deliver nothing.")] = False,
    independent: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="An agent type that is sent nothing. May be repeated.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take out what `connect` put in.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change, and do not make it.")] = False,
) -> None:
    """Merge hive-judge into an agent tool's settings, and show the change. Safe to repeat.

    \b
    Examples:
      hive-judge connect claude-code --independent code-reviewer
      hive-judge connect codex --shadow
      hive-judge connect mu --remove
    """
    from judge_server.agent_tools.connecting import CONNECTIONS
    from judge_server.agent_tools.hook import Options

    connection = CONNECTIONS[tool](home or default_home(), project)
    if remove:
        connection.remove()
    else:
        connection.add(hub, Options(shadow, tuple(independent or ())))
    if not dry_run:
        connection.save()
    print_text(connection.file.diff() or f"{connection.file.path} needs no change.")
    if dry_run:
        print_text("\nNothing was written.")
    elif not remove:
        print_text(f"\n{connection.advice}\n`hive-judge doctor` checks the set-up.")
        for problem in connection.problems():
            print_text(f"warning: {problem}")
