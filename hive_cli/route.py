"""`hive-judge route`: score a supervisor's router."""

import pkgutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from hive_cli.output import JsonOption, one_line, print_json, print_table, print_text
from hive_client import InvalidInput, RuleRouter
from hive_client.star.routing import Router, evaluate, read_golden

app = typer.Typer(no_args_is_help=True)


@app.callback()
def route() -> None:
    """Score a supervisor's router."""


@app.command("eval")
def evaluate_router(
    golden: Annotated[Path, typer.Argument(metavar="GOLDEN", help="JSON Lines of task, worker and perhaps category.")],
    rules: Annotated[Path | None, typer.Option(metavar="FILE", help="Rules, in TOML or JSON.")] = None,
    router: Annotated[str | None, typer.Option(metavar="MODULE:NAME", help="A callable(task, category).")] = None,
    min_accuracy: Annotated[float, typer.Option(min=0, max=1, help="Exit with 1 below this.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """Score rules or a callable on tasks whose right worker is known.

    Example: hive-judge route eval golden.jsonl --rules routes.toml --min-accuracy 0.9
    """
    if bool(rules) == bool(router):
        raise InvalidInput("give either --rules or --router")
    score = evaluate(RuleRouter.load(rules) if rules else _imported(router or ""), read_golden(golden))
    if as_json:
        print_json(score)
    else:
        print_table(
            ["worker", "should get", "got", "rightly"],
            [(each.worker, each.expected, each.routed, each.right) for each in score.workers],
            title=f"Routed rightly: {score.cases - len(score.misses)} of {score.cases} ({score.accuracy:.1%})",
        )
        if score.misses:
            print_text()
            print_table(
                ["should go to", "went to", "task"], [(m.expected, m.got, one_line(m.task)) for m in score.misses]
            )
    raise typer.Exit(0 if score.accuracy >= min_accuracy else 1)


def _imported(name: str) -> Router:
    sys.path.insert(0, str(Path.cwd()))
    try:
        router: Router = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidInput(f"cannot import the router {name}: {error}") from error
    return router
