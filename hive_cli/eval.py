"""`hive-judge eval`."""

import shutil
from functools import partial
from typing import TYPE_CHECKING

import typer

from hive_cli.judge_options import JudgeOption, ModelOption, RunsArgument, open_judge
from hive_cli.output import JsonOption, print_json, print_table, print_text, progress, short_names
from hive_client.errors import InvalidInput

if TYPE_CHECKING:
    from judge_training.scoring import Figure

app = typer.Typer()

POOLED, RANDOM = "pooled", "random"
_TITLE_WIDTH, _COLUMN_WIDTH, _PIPE_WIDTH = 38, 29, 160


@app.command("eval")
def evaluate(
    runs: RunsArgument,
    model: ModelOption = None,
    judge: JudgeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a judge on labelled runs, per file and pooled, with 95% intervals by run.

    \b
    Example:
      hive-judge eval monday.jsonl tuesday.jsonl --model my-judge
    """
    from judge_training.runs import load_runs, run_files
    from judge_training.runs.slots import random_share
    from judge_training.scoring import Answers, collect_answers, compute_figures
    from judge_training.scoring.threads import WORKERS

    files = {str(path): load_runs(path) for path in run_files(runs)}
    with open_judge(model, judge, threads=1) as asked, progress() as report:
        answers = {
            name: collect_answers(asked, loaded, workers=WORKERS, on_progress=partial(report, name))
            for name, loaded in files.items()
        }
        unbiased = random_share([run for loaded in files.values() for run in loaded])
        drawn = collect_answers(asked, unbiased, workers=WORKERS, on_progress=partial(report, RANDOM))
    pooled = sum(answers.values(), Answers())
    if not pooled:
        raise InvalidInput("these runs have no labels to score against")
    by_file = {name: compute_figures(answered) for name, answered in answers.items()}
    overall = compute_figures(pooled) if len(files) > 1 else next(iter(by_file.values()))
    sample = {RANDOM: compute_figures(drawn)} if drawn else {}
    if as_json:
        print_json({"model": pooled.model, "files": by_file, POOLED: overall} | sample)
        return
    print_text(f"{pooled.model} on {sum(map(len, files.values()))} runs. In brackets: 95% interval, resampling runs.")
    if sample:
        print_text(f"Some labels were picked for being hard. The column `{RANDOM}` leaves those out, and is unbiased.")
    columns = [*zip(short_names(list(files)), by_file.values(), strict=True)]
    _print_figures(columns + [(POOLED, overall)] * (len(files) > 1) + list(sample.items()))


def _print_figures(columns: list[tuple[str, dict[str, "Figure"]]]) -> None:
    fit = max(1, (shutil.get_terminal_size((_PIPE_WIDTH, 0)).columns - _TITLE_WIDTH) // _COLUMN_WIDTH)
    for start in range(0, len(columns), fit):
        names, figures = zip(*columns[start : start + fit], strict=True)
        print_text()
        print_table(
            ["figure", *names],
            ([figure.title, *(_cell(key, column[key]) for column in figures)] for key, figure in figures[0].items()),
        )


def _cell(name: str, figure: "Figure") -> str:
    tally = f" {figure.hits}/{figure.count}" if name.startswith("retirements") else ""
    interval = " [{:.2f}, {:.2f}]".format(*figure.interval) if figure.interval else ""
    return ("-" if figure.value is None else f"{figure.value:.3f}") + interval + tally
