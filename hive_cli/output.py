"""How every command prints. Agents' text goes through here, so that it reaches a terminal as plain text."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Control characters but tab and line feed, the marks that reorder a line, and lone surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out, as escapes, the characters that a terminal would act on."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def print_text(text: str = "") -> None:
    typer.echo(printable(text))


def print_json(value: object) -> None:
    """Print JSON. Dataclasses become objects, and whatever else JSON lacks becomes a string."""
    typer.echo(json.dumps(value, indent=2, default=_jsonable))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    head, *body = ([printable(str(cell)) for cell in row] for row in (header, *rows))
    if title:
        print_text(title)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        typer.echo("\n".join(_unwrapped(head, body)))
        return
    columns = (Column(name, overflow="fold") for name in head)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in body:
        table.add_row(*row)
    console.print(table)


def _unwrapped(head: list[str], body: list[list[str]]) -> list[str]:
    """A line a row, for a pipe. Rich would pad every row to the longest, which may hold a whole report."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(head, *body, strict=True)]
    top, *rest = ("   ".join([*map(set_cell_size, row[:-1], widths), row[-1]]).rstrip() for row in (head, *body))
    return [top, "-" * cell_len(top), *rest]


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `report(what, done, total)`, which draws a passing bar if standard error is a terminal."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("")
        yield lambda what, done, total: bar.update(
            task, description=escape(one_line(what)), completed=done, total=total
        )


def short_names(paths: Sequence[str]) -> list[str]:
    """The files' own names, or their whole paths if two names are the same."""
    names = [Path(path).name for path in paths]
    return names if len(set(names)) == len(names) else list(paths)


def _jsonable(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value) if isinstance(value, Mapping) else str(value)
