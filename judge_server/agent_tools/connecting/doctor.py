"""What is wrong with a set-up. Nothing is changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hive_client.errors import HiveError
from hive_client.judges import DEFAULT_URL
from judge_server.agent_tools.connecting import CONNECTIONS
from judge_server.agent_tools.connecting.connection import Connection, ask


@dataclass(frozen=True)
class Check:
    subject: str
    state: Literal["ok", "off", "problem"]
    text: str


def examine(home: Path, project: Path, hub: str | None = None) -> list[Check]:
    """Checks each tool, and the servers that they name. `hub` is one more to check."""
    checks: list[Check] = []
    hubs = [hub] if hub else []
    for name, kind in CONNECTIONS.items():
        try:
            connection = kind(home, project)
            if named := connection.hub():
                hubs.append(named)
                checks += _tool_checks(connection, named)
            else:
                text = f"not connected in {connection.file.path}; `hive-judge connect {name}` does that"
                checks.append(Check(name, "off", text))
        except (HiveError, OSError) as error:
            checks.append(Check(name, "problem", str(error)))
    return [*map(_server_check, dict.fromkeys(hubs or [DEFAULT_URL])), *checks]


def _tool_checks(connection: Connection, hub: str) -> Iterator[Check]:
    problems = [Check(connection.name, "problem", text) for text in connection.problems()]
    yield from problems or [Check(connection.name, "ok", connection.try_out(hub))]


def _server_check(hub: str) -> Check:
    try:
        health = ask(hub, "/health")
    except HiveError as error:
        return Check("server", "problem", str(error))
    if "bars" not in health:
        return Check("server", "problem", f"{hub} is not a hive-judge server")
    return Check("server", "ok", f"{hub} serves the model {health['model']}")
