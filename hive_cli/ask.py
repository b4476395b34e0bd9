"""`hive-judge ask`."""

import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

from hive_cli.judge_options import JudgeOption, ModelOption, open_judge
from hive_cli.output import JsonOption, one_line, print_json, print_table, print_text
from hive_client.errors import InvalidInput
from hive_client.questions import SAID, Answer, Earlier, Kind
from hive_client.text import clip

app = typer.Typer(help="Ask the judge one question.", no_args_is_help=True)

TextArgument = Annotated[str, typer.Argument(metavar="TEXT", help="The text, or - to read standard input.")]
GoalOption = Annotated[str, typer.Option(help="The team's goal. The built-in model does not read it.")]


@app.command()
def publish(
    text: TextArgument,
    goal: GoalOption = "",
    focus: Annotated[str, typer.Option(help="The sender's focus. The built-in model does not read it.")] = "",
    source: Annotated[str, typer.Option(help="The name of the tool, if the text is a tool's result.")] = SAID,
    model: ModelOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Is this message worth sharing, and of what kind?

    \b
    Example:
      hive-judge ask publish "The cache key leaves out the locale."
    """
    with open_judge(model, judge) as asked:
        answer = asked.publish(goal, focus, _read(text), source)
    row = [_yes_or_no(answer.yes), f"{answer.p:.2f}", answer.kind, f"{answer.kinds.get(answer.kind, 0):.2f}"]
    _show(answer, as_json, ["share", "p", "kind", "p"], [row])


@app.command()
def deliver(
    text: TextArgument,
    focus: Annotated[list[str], typer.Option(help="A receiver's focus. Repeat it for each sibling.")],
    kind: Annotated[Kind, typer.Option(help="The kind of the note.")] = "finding",
    model: ModelOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Does this note matter to the agents with these focuses?

    \b
    Example:
      hive-judge ask deliver "The cache key leaves out the locale." --focus "Fix the cache" --focus "Edit the FAQ"
    """
    with open_judge(model, judge) as asked:
        answer = asked.deliver(_read(text), kind, focus)
    rows = (
        [_yes_or_no(one.yes), f"{one.p:.2f}", _brief(theirs)] for one, theirs in zip(answer.answers, focus, strict=True)
    )
    _show(answer, as_json, ["deliver", "p", "focus"], rows)


@app.command()
def relate(
    text: TextArgument,
    earlier: Annotated[list[str], typer.Option(help="An earlier note. May be repeated.")],
    same_agent: Annotated[
        bool, typer.Option("--same-agent", help="One agent wrote them all: use the lower bar.")
    ] = False,
    goal: GoalOption = "",
    model: ModelOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
) -> None:
    """What does this note do to each earlier one?

    \b
    Example:
      hive-judge ask relate "Staging is back after a restart." --earlier "Staging is down." --same-agent
    """
    with open_judge(model, judge) as asked:
        answer = asked.relate(goal, _read(text), [Earlier(note, same_agent) for note in earlier])
    rows = (
        [one.relation, ", ".join(f"{name} {p:.2f}" for name, p in one.probabilities.items()), _brief(note)]
        for one, note in zip(answer.answers, earlier, strict=True)
    )
    _show(answer, as_json, ["relation", "probabilities", "earlier note"], rows)


def _read(text: str) -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig") if text == "-" else text
    except UnicodeDecodeError as error:
        raise InvalidInput("standard input is not UTF-8 text") from error


def _yes_or_no(yes: bool) -> str:
    return "yes" if yes else "no"


def _brief(text: str) -> str:
    return clip(one_line(text), 80)


def _show(answer: Answer, as_json: bool, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if as_json:
        print_json(answer)
        return
    print_table(header, rows)
    if answer.unsure:
        print_text(f"Unsure: {answer.unsure}")
    if answer.truncated:
        print_text("Truncated: the model read only part of the text.")
