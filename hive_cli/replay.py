"""`hive-judge replay`."""

from collections import Counter
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from hive_cli.judge_options import JudgeOption, ModelOption, open_judge
from hive_cli.output import JsonOption, one_line, print_json, print_text
from hive_client.errors import InvalidInput
from hive_client.questions import SAID
from hive_client.text import clip, mask

if TYPE_CHECKING:
    from judge_training.runs import Run
    from judge_training.runs.playback import Turn

app = typer.Typer()


@app.command()
def replay(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RUNS]...", help="Files of runs, or folders of them. With none, a built-in example."),
    ] = None,
    model: ModelOption = None,
    judge: JudgeOption = None,
    board: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep the board in this new file. Several runs give FILE-1, FILE-2, ..."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Play recorded runs through the gates, and show what each agent received.

    \b
    Examples:
      hive-judge replay
      hive-judge replay monday.jsonl --judge http://127.0.0.1:8700 --board monday.db
    """
    from judge_training.runs import load_runs
    from judge_training.runs.playback import EXAMPLE, play

    loaded, reports = [run for run in load_runs(runs or EXAMPLE) if run.question is None], []
    if not loaded:
        raise InvalidInput("there are no runs to play; single questions from an answer log cannot be replayed")
    with open_judge(model, judge) as asked:
        for number, run in enumerate(loaded, 1):
            file = board.parent / f"{board.stem}-{number}{board.suffix}" if board and len(loaded) > 1 else board
            turns = play(run, asked, file)
            if as_json:
                reports.append({"run": mask(run.id), "board": file, "messages": list(map(_as_json, turns))})
            else:
                _print_run(run, turns, file)
    if as_json:
        print_json(reports)


def _as_json(turn: "Turn") -> dict[str, object]:
    message = turn.message
    return {
        "id": message.id,
        "agent": message.agent,
        "source": mask(message.source),
        "text": mask(message.text),
        "notes": turn.notes,
        "received": [{"agent": name, "item": item, "text": str(item)} for name, item in turn.received],
    }


def _print_run(run: "Run", turns: list["Turn"], board: Path | None) -> None:
    print_text(f"== {_brief(run.id)}: {_brief(run.goal)}")
    for name, focus in run.agents.items():
        print_text(f"{name}: {_brief(focus)}")
    print_text()
    for turn in turns:
        message = turn.message
        speaker = message.agent if message.source == SAID else f"{message.agent}'s {_brief(message.source)}"
        fate = ", ".join(f"{note.kind} #{note.id}" for note in turn.notes) or "private"
        print_text(f"{speaker} ({fate}): {_brief(message.text)}")
        readers: dict[str, list[str]] = {}
        for name, item in turn.received:
            readers.setdefault(str(item), []).append(name)
        for text, names in readers.items():
            print_text(f"  -> {', '.join(names)}\n{indent(text, '     ')}")
    print_text()
    for name in run.agents:
        counts = Counter(item.type for turn in turns for reader, item in turn.received if reader == name)
        listed = ", ".join(f"{count} {type}{'s' * (count > 1)}" for type, count in counts.items())
        print_text(f"{name} received {listed or 'nothing'}.")
    print_text(f"The board is in {board}\n" if board else "")


def _brief(text: str) -> str:
    return clip(one_line(mask(text)), 100)
