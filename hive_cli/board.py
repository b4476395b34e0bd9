"""`hive-judge board`: read a board, at any moment of its run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hive_cli.output import JsonOption, one_line, print_json, print_table, print_text
from hive_client import Event, History, InvalidInput, Note, UnknownAgent
from hive_client.board.audit import audit
from hive_client.board.history import Moment
from hive_client.board.narration import describe
from hive_client.board.redact import redact

app = typer.Typer(no_args_is_help=True, help="Read a board, at any moment of its run.")

BoardArgument = Annotated[Path, typer.Argument(metavar="BOARD", help="A board file.")]


@app.command()
def show(
    board: BoardArgument,
    at: Annotated[int | None, typer.Option(metavar="EVENT", help="Go back to just after this event.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Show what this agent knew.")] = None,
    log: Annotated[bool, typer.Option("--log", help="List the events themselves.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show a board's agents and notes, what one agent knew, or the log.

    Example: hive-judge board show run.db --agent repro --at 40
    """
    history = History.open(board)
    moment = history.at(at)
    if agent is not None and agent not in moment.held:
        raise UnknownAgent(f"{agent} had not joined by event {moment.seq}; there were: {', '.join(moment.held)}")
    events = history.events[: moment.seq]
    if log:
        _print_events(history, [event for event in events if agent in (None, event.agent)], as_json)
    elif as_json:
        print_json(moment.held[agent] if agent else asdict(moment) | {"failures": _failures(events)})
    elif agent:
        rows = [
            (held.since, held.how, *_note_row(held.note, " (not told)" if held.uncorrected else ""))
            for held in moment.held[agent]
        ]
        print_table(["since", "how", *_NOTE_HEADER], rows, title=f"What {agent} held at event {moment.seq}")
    else:
        _print_overview(moment, events)


@app.command()
def why(
    board: BoardArgument,
    id: Annotated[int, typer.Argument(metavar="ID", help="A message, note or item, from `board show --log`.")],
    as_json: JsonOption = False,
) -> None:
    """Show every answer and rule that decided where a message went.

    Example: hive-judge board why run.db 12
    """
    history = History.open(board)
    _print_events(history, history.why(id), as_json)


@app.command("audit")
def audit_edges(
    board: BoardArgument,
    supervisor: Annotated[str | None, typer.Option(metavar="NAME", help="For a board that is no star.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Check that every edge had the supervisor at one end. Exits with 1 if any did not.

    Example: hive-judge board audit run.db
    """
    found = audit(History.open(board), supervisor)
    if as_json:
        print_json(found)
    elif found.ok:
        print_text(f"No edge between workers, of {found.edges} in all. Dropped on the way: {len(found.dropped)}.")
    else:
        rows = [(edge.seq, edge.sender, edge.receiver, edge.how, edge.note or "") for edge in found.peer_edges]
        title = f"{len(rows)} of {found.edges} edges did not have {found.supervisor or 'a supervisor'} at one end"
        print_table(["event", "from", "to", "as", "note"], rows, title=title)
    raise typer.Exit(0 if found.ok else 1)


@app.command("redact")
def redact_copy(
    board: BoardArgument,
    copy: Annotated[Path, typer.Argument(metavar="COPY", help="The new board file to write.")],
    secrets: Annotated[
        typer.FileText | None,
        typer.Option(encoding="utf-8-sig", metavar="FILE", help="More to mask, one a line; - reads standard input."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a copy with credentials masked. The board itself is left as it is.

    Example: printenv DB_PASSWORD | hive-judge board redact run.db clean.db --secrets -
    """
    try:
        lines = [line.strip() for line in secrets or () if line.strip()]
    except UnicodeDecodeError as error:
        raise InvalidInput("the secrets are not UTF-8 text") from error
    if secrets and not lines:
        raise InvalidInput("--secrets gave no secret, so nothing was written")
    changed = redact(board, copy, lines)
    if as_json:
        print_json({"copy": copy, "events_changed": changed})
    else:
        print_text(f"Wrote {copy}. Events changed: {changed}. {board} is as it was, so delete it if it holds a secret.")


_NOTE_HEADER = ("note", "by", "kind", "state", "text")


def _note_row(note: Note, remark: str = "") -> tuple[object, ...]:
    state = f"retired by {note.retired_by}" if note.retired else "disputed" if note.disputed else "standing"
    return note.id, note.agent, note.kind, state + remark, one_line(note.text)


def _print_overview(moment: Moment, events: list[Event]) -> None:
    run, said = moment.run, Counter(event.agent for event in events if event.type == "said")
    handed = Counter(event.agent for event in events if event.type == "item")
    modes = (f", a star around {run.supervisor}" if run.supervisor else "") + (", in shadow" if run.shadow else "")
    print_text(f"{one_line(run.goal)}\nRun {run.id} at event {moment.seq}{modes}\n")
    print_table(
        ["agent", "receives", "said", "was handed", "focus"],
        [
            (m.name, m.receives if m.present else "(left)", said[m.name], handed[m.name], one_line(m.focus))
            for m in moment.agents
        ],
    )
    print_text()
    print_table(_NOTE_HEADER, map(_note_row, moment.notes))
    if moment.spokes:
        print_text()
        print_table(
            ["assignment", "worker", "state", "steps", "task"],
            [(s.id, s.worker, s.state, s.steps_used, one_line(s.assignment.text)) for s in moment.spokes],
        )
    if failures := _failures(events):
        print_text()
        print_table(["questions", "went unanswered because"], [(n, one_line(why)) for why, n in failures.items()])


def _failures(events: Iterable[Event]) -> dict[str, int]:
    return dict(Counter(event.data["reason"] for event in events if event.type == "failed").most_common())


def _print_events(history: History, events: list[Event], as_json: bool) -> None:
    if as_json:
        print_json(events)
        return
    start = history.events[0].at
    rows = [(e.seq, f"{e.at - start:.2f}", e.agent or "", one_line(describe(e))) for e in events]
    print_table(["event", "seconds", "agent", "what happened"], rows)
