"""`--model DIR` or `--judge URL`: how a command is told which judge to ask."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from hive_client import HttpJudge, InvalidInput, Judge, SystemOneJudge

ModelOption = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A model folder, in place of the built-in model.")
]
JudgeOption = Annotated[
    str | None,
    typer.Option(
        "--judge",
        metavar="URL",
        help="Ask a running server. HIVE_JUDGE_KEY holds its key. A URL that ends in /v1/systemone is asked in "
        "System One, and --model then names one of its models.",
    ),
]
RunsArgument = Annotated[
    list[Path], typer.Argument(metavar="RUNS...", help="Files of labelled runs, or folders of them.")
]


@contextmanager
def open_judge(model: Path | None, url: str | None, *, threads: int | None = None) -> Iterator[Judge]:
    if url is None:
        from judge_server import LocalJudge

        yield LocalJudge(model, threads=threads)
    else:
        with _judge_at(url, model) as judge:
            yield judge


def _judge_at(url: str, model: Path | None) -> HttpJudge | SystemOneJudge:
    from judge_training.runs.playback import TIMEOUT

    key = os.environ.get("HIVE_JUDGE_KEY", "").strip()
    if url.rstrip("/").endswith("/v1/systemone"):
        named: dict[str, Any] = {"model": model.as_posix()} if model else {}
        return SystemOneJudge(url, key=key, timeout=TIMEOUT, **named)
    if model:
        raise InvalidInput("give --model or --judge, not both")
    return HttpJudge(url, key=key, timeout=TIMEOUT)
