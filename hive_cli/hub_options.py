"""`--hub URL` and `--home DIR`: how a command finds a server, its state and its token."""

import os
from pathlib import Path
from typing import Annotated

import typer

from hive_client import HiveError
from judge_server.home import TOKEN_FILE, default_home

HomeOption = Annotated[
    Path | None,
    typer.Option("--home", metavar="DIR", help="Where state lives.  [default: $HIVE_JUDGE_HOME, or ~/.hive-judge]"),
]
HubOption = Annotated[
    str, typer.Option("--hub", metavar="URL", help="The hub. Its token is in HIVE_JUDGE_TOKEN, or else in --home.")
]


def hub_token(home: Path | None) -> str:
    if token := os.environ.get("HIVE_JUDGE_TOKEN"):
        return token
    path = (home or default_home()) / TOKEN_FILE
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        remedy = "start `hive-judge serve`, give its --home, or set HIVE_JUDGE_TOKEN"
        raise HiveError(f"cannot read the hub's token at {path} ({error.strerror}); {remedy}") from error
