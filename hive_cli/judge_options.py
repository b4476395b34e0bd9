"""`--model DIR` or `--judge URL`: how a command is told which judge to ask."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hive_client import HttpJudge, InvalidInput, Judge

ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A model folder, in place of the built-in model.")
]
JudgeOption = Annotated[
    str | None, typer.Option("--judge", metavar="URL", help="Ask a running server. HIVE_JUDGE_KEY holds its key.")
]
RunsArgument = Annotated[
    list[Path], typer.Argument(metavar="RUNS...", help="Files of labelled runs, or folders of them.")
]


@contextmanager
def open_judge(model: Path | None, url: str | None, *, threads: int | None = None) -> Iterator[Judge]:
    if url is None:
        from judge_server import LocalJudge

        yield LocalJudge(model, threads=threads)
    elif model is None:
        from judge_training.runs.playback import TIMEOUT

        with HttpJudge(url, key=os.environ.get("HIVE_JUDGE_KEY", "").strip(), timeout=TIMEOUT) as judge:
            yield judge
    else:
        raise InvalidInput("give --model or --judge, not both")
