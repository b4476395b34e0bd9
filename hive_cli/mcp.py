"""`hive-judge mcp`: a hub's boards as MCP tools, over stdio."""

import typer

from hive_cli.hub_options import HomeOption, HubOption, hub_token
from hive_client.judges import DEFAULT_URL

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

    serve_stdio(hub, lambda: hub_token(home))
