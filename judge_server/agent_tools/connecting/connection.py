"""What `connect` and `doctor` need of each tool."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

from hive_client.errors import HiveError
from hive_client.judges.transport import http_client
from judge_server.agent_tools.connecting.files import SettingsFile
from judge_server.agent_tools.hook import Options

_ASKING_SECONDS = 10


class Connection(ABC):
    """`add` and `remove` change `file` in memory, and `save` writes it."""

    name: str
    advice: str
    """What the user should know once it is connected."""

    def __init__(self, home: Path, project: Path) -> None:
        self.home = home.resolve()
        self.file = SettingsFile(self.settings_path(project))

    @abstractmethod
    def settings_path(self, project: Path) -> Path: ...

    @abstractmethod
    def add(self, hub: str, options: Options) -> None:
        """Safe to repeat: it replaces what an earlier call wrote."""

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def hub(self) -> str | None:
        """The URL of the server that the settings name. None if the tool is not connected."""

    @abstractmethod
    def problems(self) -> Iterator[str]:
        """What is wrong with the settings, each with its remedy."""

    @abstractmethod
    def try_out(self, hub: str) -> str:
        """Call the server as the tool would. Says how things stand, or raises a `HiveError`."""

    def save(self) -> None:
        self.file.save()

    @property
    def again(self) -> str:
        return f"run `hive-judge connect {self.name}` again"


def ask(hub: str, path: str, key: str | None = None, body: object = None) -> dict[str, Any]:
    """One call to the server. Every failure is a `HiveError` that says what to do."""
    try:
        with http_client(hub, key, _ASKING_SECONDS) as client:
            response = client.request("GET" if body is None else "POST", path, json=body)
        answer = response.json()
    except httpx.HTTPError as error:
        raise HiveError(f"nothing answers at {hub}; start `hive-judge serve`") from error
    except ValueError as error:
        raise HiveError(f"{hub} is not a hive-judge server") from error
    match answer:
        case {"error": {"message": message}}:
            raise HiveError(f"{hub} answers {response.status_code}: {message}")
        case dict() if response.is_success:
            return answer
    raise HiveError(f"{hub} is not a hive-judge server")
