"""`hive-judge model use|rollback`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from hive_cli.hub_options import HomeOption
from hive_cli.output import JsonOption, print_json, print_text
from hive_client.judges import DEFAULT_URL

app = typer.Typer(no_args_is_help=True, help="Switch the model of a running server.")

ServerOption = Annotated[str, typer.Option("--judge", metavar="URL", help="The server, on this machine.")]

_TIMEOUT = 120.0


@app.command()
def use(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="A model folder.")],
    judge: ServerOption = DEFAULT_URL,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Switch to a model, without dropping a request. The server keeps a copy, and uses it after a restart too.

    \b
    Example:
      hive-judge model use my-judge
    """
    _switch("use", {"path": str(model.resolve())}, judge, home, as_json)


@app.command()
def rollback(judge: ServerOption = DEFAULT_URL, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Go back to the model that was in use before this one.

    \b
    Example:
      hive-judge model rollback
    """
    _switch("rollback", {}, judge, home, as_json)


def _switch(action: str, body: dict[str, str], url: str, home: Path | None, as_json: bool) -> None:
    from hive_client.judges.transport import JsonEndpoint
    from judge_server.home import TOKEN_FILE, Home

    with closing(JsonEndpoint(url, Home(home).secret(TOKEN_FILE), _TIMEOUT)) as server:
        switched = server.post(f"/v1/model/{action}", body)
    if as_json:
        print_json(switched)
    else:
        print_text(f"Now serving {switched['model']}, in place of {switched['previous']}.")
