"""`hive-judge label`."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hive_cli.judge_options import ModelOption, open_judge
from hive_cli.output import JsonOption, print_json, print_text, progress
from hive_client.errors import InvalidInput

if TYPE_CHECKING:
    from judge_training.labelling.files import LabelFiles
    from judge_training.runs.slots import Slot

app = typer.Typer()

KEY_VARIABLE = "HIVE_LABEL_KEY"


@app.command()
def label(
    runs: Annotated[list[Path], typer.Argument(metavar="RUNS...", help="Run files. Labels are saved into them.")],
    to_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the questions to a sheet.")] = None,
    from_csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Read labels back from a sheet.")] = None,
    endpoint: Annotated[
        str | None,
        typer.Option(
            "--with",
            metavar="URL",
            help=f"Send the questions to this OpenAI-compatible API for labels. {KEY_VARIABLE} holds its key.",
        ),
    ] = None,
    with_model: Annotated[str | None, typer.Option(metavar="NAME", help="Which of its models to ask.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most questions for --to-csv or --with.")] = 1000,
    by: Annotated[str, typer.Option(metavar="NAME", help="Who is labelling, on the page or in the sheet.")] = "person",
    model: ModelOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The page's port. 0 takes any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Label runs on a page worked from the keyboard, in a spreadsheet, or with a language model.

    \b
    Example:
      hive-judge label monday.jsonl
      hive-judge label monday.jsonl --to-csv monday.csv
      hive-judge label monday.jsonl --from-csv monday.csv
      hive-judge label monday.jsonl --with http://127.0.0.1:8080/v1
    """
    from judge_training.labelling import proposals, queue, sheets
    from judge_training.labelling.files import LabelFiles
    from judge_training.scoring.threads import WORKERS

    if sum(way is not None for way in (to_csv, from_csv, endpoint)) > 1:
        raise InvalidInput("give only one of --to-csv, --from-csv and --with")
    if with_model and endpoint is None:
        raise InvalidInput("--with-model needs --with, the URL of the API that serves it")
    files = LabelFiles(runs)
    if from_csv:
        return _report(sheets.read_sheet(from_csv, files, by), as_json)
    with open_judge(model, None, threads=1) as judge, progress() as report:
        files.save(queue.add_guesses(files.runs, judge, WORKERS, partial(report, "ranking the questions")))
    if to_csv:
        slots = queue.queue(files.runs)[:limit]
        sheets.write_sheet(to_csv, slots)
        said = f"Wrote {len(slots)} questions to {to_csv}. Fill in the column `label`, then pass it to --from-csv."
        return print_json({"questions": len(slots)}) if as_json else print_text(said)
    if endpoint is not None:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        with closing(proposals.Labeller(endpoint, key, with_model)) as labeller, progress() as report:
            slots = proposals.propose_labels(files, labeller, limit, partial(report, labeller.model))
        return _report(slots, as_json)
    return _serve_page(files, by, port, browser)


def _serve_page(files: "LabelFiles", by: str, port: int, browser: bool) -> None:
    import threading
    import webbrowser

    from judge_server import serving
    from judge_training.labelling.page import label_app
    from judge_training.labelling.session import Session

    web_app, path = label_app(Session(files, by))
    with serving.listen("127.0.0.1", port) as listener:
        url = serving.url_of(listener) + path
        print_text(f"Label at {url}\nEach answer is saved at once. Stop with Ctrl-C.")
        if browser:
            # A text browser would not return until it is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        serving.http_server(web_app).run([listener])


def _report(slots: list["Slot"], as_json: bool) -> None:
    from collections import Counter

    from judge_training.runs.slots import spelt

    counts = dict(sorted(Counter(f"{slot.question}: {spelt(slot.label)}" for slot in slots).items()))
    if as_json:
        print_json({"saved": len(slots), "labels": counts})
    else:
        print_text("\n".join([f"Labels saved: {len(slots)}", *(f"{n:6}  {name}" for name, n in counts.items())]))
