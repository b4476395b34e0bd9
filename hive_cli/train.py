"""`hive-judge train`."""

from pathlib import Path
from typing import Annotated

import typer

from hive_cli.judge_options import RunsArgument
from hive_cli.output import print_text, progress

app = typer.Typer()


@app.command()
def train(
    runs: RunsArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the model folder.")],
    base: Annotated[str | None, typer.Option(help="A model folder, or an encoder's hub name or folder.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Train every weight, not a LoRA adapter.")] = False,
    epochs: Annotated[int, typer.Option(min=1)] = 3,
    seed: int = 0,
) -> None:
    """Train a judge on labelled runs.

    \b
    Example:
      hive-judge train monday.jsonl --out my-judge
    """
    import hive_model
    from judge_training.corpus import split_runs
    from judge_training.fit.pipeline import Recipe, make_model
    from judge_training.runs import load_runs

    splits = split_runs(load_runs(runs))
    recipe = Recipe(
        name=out.name, base=base or str(hive_model.FOLDER), lora=not full, encoder_rate=1e-4, head_rate=1e-3, seed=seed
    )
    with progress() as report:
        warnings = make_model([splits.train] * epochs, splits.calibration, recipe, out, report)
    for warning in warnings:
        print_text(f"warning: {warning}")
    print_text(f"Wrote {out}.")
