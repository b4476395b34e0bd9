"""`hive-judge mcp`: a hub's boards as MCP tools, over stdio."""

import os
from pathlib import Path

import typer

from hive_cli.runs import HubOption
from hive_cli.serve import HomeOption
from hive_client import HiveError
from hive_client.judges import DEFAULT_URL
from judge_server.home import TOKEN_FILE, default_home

app = typer.Typer()


@app.command()
def mcp(hub: HubOption = DEFAULT_URL, home: HomeOption = None) -> None:
    """Offer a hub's boards to an MCP client, over stdio: join, say, inbox and search.

    An MCP client starts this command. With an agent's token in HIVE_JUDGE_TOKEN, it speaks only as that agent.

    \b
    Example:
      hive-judge mcp --hub http://127.0.0.1:8700
    """
    from judge_server.mcp.stdio import serve_stdio

    serve_stdio(hub, lambda: os.environ.get("HIVE_JUDGE_TOKEN") or _stored_token(home or default_home()))


def _stored_token(home: Path) -> str:
    try:
        return (home / TOKEN_FILE).read_text(encoding="utf-8-sig")
    except OSError as error:
        remedy = "start `hive-judge serve`, give its --home, or set HIVE_JUDGE_TOKEN"
        raise HiveError(f"cannot read the hub's token at {error.filename} ({error.strerror}); {remedy}") from error
