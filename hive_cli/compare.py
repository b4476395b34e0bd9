"""`hive-judge compare`."""

from functools import partial
from typing import TYPE_CHECKING

import typer

from hive_cli.judge_options import JudgeOption, ModelOption, RunsArgument, open_judge
from hive_cli.output import JsonOption, print_json, print_table, print_text, progress
from hive_client.errors import InvalidInput

if TYPE_CHECKING:
    from judge_training.scoring.compare import Outcome

app = typer.Typer()

CAVEAT = "This measures delivery, not task success: recorded agents do not react to what they are handed."


@app.command("compare")
def compare_policies(
    runs: RunsArgument, model: ModelOption = None, judge: JudgeOption = None, as_json: JsonOption = False
) -> None:
    """Play labelled runs under four policies: the judge, broadcast, parent-only, and forwarding what is tagged.

    This measures delivery, not task success.

    \b
    Example:
      hive-judge compare monday.jsonl
    """
    from judge_training.runs import load_runs, run_files
    from judge_training.scoring.compare import CHARS_PER_TOKEN, Outcome, compare, has_labels
    from judge_training.scoring.threads import WORKERS

    files = {str(path): load_runs(path) for path in run_files(runs)}
    if not any(has_labels(run) for loaded in files.values() for run in loaded):
        raise InvalidInput("there are no labels that say who needed a note; single questions cannot be compared")
    with open_judge(model, judge, threads=1) as asked, progress() as report:
        by_file = {
            name: compare(asked, loaded, workers=WORKERS, on_progress=partial(report, name))
            for name, loaded in files.items()
        }
    first = next(iter(by_file.values()))
    pooled = {policy: sum((outcomes[policy] for outcomes in by_file.values()), Outcome()) for policy in first}
    if as_json:
        print_json({"caveat": CAVEAT, "files": by_file, "pooled": pooled})
        return
    for name, outcomes in [*by_file.items(), *[("pooled", pooled)] * (len(files) > 1)]:
        _print_outcomes(name, outcomes)
    print_text(f"{CAVEAT}\nA token is counted as {CHARS_PER_TOKEN} characters.")


def _print_outcomes(title: str, outcomes: dict[str, "Outcome"]) -> None:
    header = ["policy", "needed notes that arrived", "tokens added", "of broadcast's", "retired, uncorrected"]
    rows = (
        [
            policy,
            f"{_percent(outcome.arrived, outcome.needed)} ({outcome.arrived} of {outcome.needed})",
            f"{outcome.tokens:,}",
            _percent(outcome.tokens, outcomes["broadcast"].tokens),
            f"{outcome.uncorrected} of {outcome.retired_held}",
        ]
        for policy, outcome in outcomes.items()
    )
    print_table(header, rows, title=title)
    print_text()


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "-"
