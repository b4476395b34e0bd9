"""The `hive-judge` command. A command's module is imported only when that command runs."""

import importlib
import io
import sys
import warnings
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

# name: (the Typer app, as "module:attribute" under hive_cli; one line of help)
COMMANDS = {
    "serve": ("serve:app", "Serve the judge, the hub and its dashboard."),
    "runs": ("runs:app", "List, archive and remove the runs on a hub."),
    "ask": ("ask:app", "Ask the judge one question."),
    "replay": ("replay:app", "Play recorded runs through the gates."),
    "compare": ("compare:app", "Compare the judge with simpler ways of sharing."),
    "eval": ("eval:app", "Score a judge on labelled runs."),
    "import": ("logs:import_app", "Turn Claude Code and mu logs into runs."),
    "export": ("logs:export_app", "Turn boards and answer logs into runs."),
    "label": ("label:app", "Label runs on a page, in a sheet or with a model."),
    "train": ("train:app", "Train a judge on labelled runs."),
    "model": ("model:app", "Switch the model of a running server."),
    "connect": ("connect:app", "Plug into Claude Code, Codex or mu."),
    "doctor": ("doctor:app", "Say what is wrong with a set-up."),
    "board": ("board:app", "Read a board, at any moment of its run."),
    "route": ("route:app", "Score a supervisor's router."),
    "mcp": ("mcp:app", "Offer the hub's boards to an MCP client, over stdio."),
    "panel": ("panel:app", "Run independent agents, then a judge that reconciles them."),
}


class LazyGroup(TyperGroup):
    """Lists `COMMANDS` from the table alone, and loads the one that is called."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in COMMANDS:
            module, attribute = COMMANDS[args[0]][0].split(":")
            loaded: typer.Typer = getattr(importlib.import_module(f"hive_cli.{module}"), attribute)
            loaded.rich_markup_mode = None
            command = typer.main.get_command(loaded)
            command.params = [param for param in command.params if not str(param.name).endswith("_completion")]
            self.add_command(command, args[0])
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=LazyGroup, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)


def show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"hive-judge {version('hive-judge')}")
        raise typer.Exit


@app.callback()
def root(
    version: bool = typer.Option(False, "--version", callback=show_version, is_eager=True, help="Show the version."),
) -> None:
    """A shared board for parallel agents, gated by a small local classifier."""


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Its encoding may lack what agents wrote, as on Windows.
    try:
        app(prog_name="hive-judge")
    except Exception as error:
        # Imported late, so that `--help` does not pay for the library.
        from hive_cli.output import one_line
        from hive_client.errors import HiveError

        if not isinstance(error, HiveError | OSError):
            raise
        typer.echo(f"error: {one_line(str(error))}", err=True)
        sys.exit(1)
