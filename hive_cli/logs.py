"""`hive-judge import` and `hive-judge export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hive_cli.output import printable
from hive_client.errors import InvalidInput

import_app = typer.Typer()
export_app = typer.Typer()

OutOption = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="A new run file.  [default: standard output]")
]


@import_app.command("import")
def import_logs(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Logs, or folders to search for them.")],
    out: OutOption = None,
) -> None:
    """Turn Claude Code sessions, with their sub-agents, and mu run folders into runs to label.

    \b
    Example:
      hive-judge import ~/.claude/projects/my-project --out monday.jsonl
    """
    _convert(paths, out)


@export_app.command()
def export(
    paths: Annotated[list[Path], typer.Argument(metavar="BOARD...", help="Boards, answer logs, or a server's home.")],
    out: OutOption = None,
) -> None:
    """Turn boards and a server's answer log into runs to label. Answers marked as wrong become labels.

    \b
    Example:
      hive-judge export run.db ~/.hive-judge --out monday.jsonl
    """
    _convert(paths, out)


def _convert(paths: list[Path], out: Path | None) -> None:
    from judge_training.runs.files import run_line, write_lines
    from judge_training.runs.logs import runs_from_logs
    from judge_training.runs.slots import labelled_slots

    if out and out.exists():
        raise InvalidInput(f"{out} exists already, and may hold labels; choose another --out")
    runs = runs_from_logs(paths)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_lines(out, map(run_line, runs))
    else:
        sys.stdout.buffer.writelines(run_line(run, ascii_only=True) + b"\n" for run in runs)
    counts = (
        f"runs: {len(runs)}, messages: {sum(len(run.messages) for run in runs)}, labels: {len(labelled_slots(runs))}"
    )
    typer.echo(printable(f"Wrote {out or 'to standard output'} ({counts})."), err=True)
