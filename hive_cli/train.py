"""`hive-judge train`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hive_cli.judge_options import RunsArgument
from hive_cli.output import JsonOption, print_json, print_table, print_text, printable, progress

if TYPE_CHECKING:
    from judge_training.retraining.plan import Plan
    from judge_training.scoring.proof import Proof

app = typer.Typer()

NOT_RECOMMENDED = 3


@app.command()
def train(
    runs: RunsArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, for the model and its report.")],
    base: Annotated[
        str | None,
        typer.Option(help="A model folder, or an encoder's hub name or folder.  [default: the shipped judge]"),
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Train whole layers, not a LoRA adapter.")] = False,
    epochs: Annotated[int | None, typer.Option(min=1, help="[default: 1 to 4, by the amount of text]")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    as_json: JsonOption = False,
) -> None:
    """Train a judge on labelled runs, and set it against the old one on runs that were held out.

    Exits with 3 if the new judge is not recommended. After a kill, the same command carries on.

    \b
    Example:
      hive-judge train monday.jsonl --out my-judge && hive-judge model use my-judge
    """
    from judge_training.corpus import load_corpus
    from judge_training.retraining.plan import make_plan
    from judge_training.retraining.retrain import REPORT, is_judge, retrain
    from judge_training.runs import load_runs

    plan = make_plan(load_runs(runs), load_corpus(), new_base=not is_judge(base), epochs=epochs, seed=seed)
    _announce(plan)
    with progress() as report:
        result = retrain(plan, out, report, base=base, full=full, seed=seed)
    proof = result.proof
    _warn(result.warnings[len(plan.warnings) :])
    if as_json:
        print_json(
            {"old": proof.old, "new": proof.new, "recommended": proof.recommended, "objections": proof.objections}
            | {"warnings": result.warnings, "report": out / REPORT}
            | {"trials": {trial.name: trial.changes for trial in proof.trials}}
        )
    else:
        _print_proof(proof, out, out / REPORT)
    if not proof.recommended:
        raise typer.Exit(NOT_RECOMMENDED)


def _announce(plan: "Plan") -> None:
    learn, bars, prove = map(len, plan.own)
    typer.echo(f"Your runs: {learn} to learn from, {bars} to fit the bars, {prove} held out as proof.", err=True)
    typer.echo(f"Epochs: {len(plan.epochs)}, of about {plan.tokens:,} tokens in all, corpus runs included.", err=True)
    _warn(plan.warnings)


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        typer.echo(printable(f"warning: {warning}"), err=True)


def _print_proof(proof: "Proof", out: Path, report: Path) -> None:
    from judge_training.scoring.report import SHOWN

    for trial in proof.trials:
        rows = [
            [
                change.title,
                f"{change.old:.3f}",
                f"{change.new:.3f}",
                f"{change.gain:+.3f}",
                "[{:+.3f}, {:+.3f}]".format(*change.interval) if change.interval else "-",
            ]
            for name in SHOWN
            if (change := trial.changes[name]).gain is not None
        ]
        print_table(["figure", "old", "new", "gain", "95% interval"], rows, title=f"\nOn {trial.name} ({trial.runs}):")
    print_text(f"\nWrote {out}. The report is {report}.")
    if proof.recommended:
        print_text(f"{proof.new} is recommended over {proof.old}: hive-judge model use {shlex.quote(str(out))}")
    else:
        print_text("\n- ".join([f"{proof.new} is not recommended over {proof.old}:", *proof.objections]))
