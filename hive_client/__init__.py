"""A shared board for parallel agents."""

from typing import TYPE_CHECKING

from hive_client.agent import Agent
from hive_client.backend import Backend
from hive_client.board.history import History
from hive_client.errors import (
    Archived,
    BoardError,
    FocusWarning,
    Forbidden,
    HiveError,
    InvalidInput,
    JudgeError,
    JudgeTimeout,
    NotFound,
    OutOfSteps,
    UnknownAgent,
)
from hive_client.hive import Hive
from hive_client.judges import HttpJudge, SystemOneJudge
from hive_client.local import LocalBackend
from hive_client.questions import Judge
from hive_client.records import Dispute, Envelope, Event, Item, Member, Note, Run, RunSummary, Spoke
from hive_client.remote import HubClient, RemoteHive, connect
from hive_client.star.routing import Rule, RuleRouter

if TYPE_CHECKING:
    from hive_client.aio import AsyncAgent, AsyncHive
else:

    def __getattr__(name: str) -> object:
        """asyncio is slow to import, so only those who use it pay for it."""
        if name not in ("AsyncAgent", "AsyncHive"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hive_client import aio

        return getattr(aio, name)


__all__ = [
    "Agent",
    "Archived",
    "AsyncAgent",
    "AsyncHive",
    "Backend",
    "BoardError",
    "Dispute",
    "Envelope",
    "Event",
    "FocusWarning",
    "Forbidden",
    "History",
    "Hive",
    "HiveError",
    "HttpJudge",
    "HubClient",
    "InvalidInput",
    "Item",
    "Judge",
    "JudgeError",
    "JudgeTimeout",
    "LocalBackend",
    "Member",
    "NotFound",
    "Note",
    "OutOfSteps",
    "RemoteHive",
    "Rule",
    "RuleRouter",
    "Run",
    "RunSummary",
    "Spoke",
    "SystemOneJudge",
    "UnknownAgent",
    "connect",
]
