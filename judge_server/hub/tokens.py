"""The owner's token, and those derived from it. None but the owner's is stored, and changing it voids them all."""

import hmac
from dataclasses import dataclass
from pathlib import Path

from hive_client.errors import Forbidden, HiveError, InvalidInput
from judge_server.home import TOKEN_FILE, Home
from judge_server.hub.folders import RunFolder


@dataclass(frozen=True)
class Caller:
    """An agent of one run or, with neither field set, the hub's owner."""

    run: str | None = None
    agent: str | None = None

    def require_owner(self, to: str) -> None:
        if self.agent is not None:
            raise Forbidden(f"only the hub's own token may {to}, and this one is the agent {self.agent}'s")

    def viewer(self, run: str, agent: str | None = None) -> str | None:
        """Whose view of a run this call gets. Only the owner may choose, and only the owner ever gets None."""
        if self.agent is None:
            return agent
        if run != self.run or agent not in (None, self.agent):
            raise Forbidden(f"this token is only for the agent {self.agent} of run {self.run}")
        return self.agent

    def speaker(self, run: str, agent: str | None = None) -> str:
        if name := self.viewer(run, agent):
            return name
        raise InvalidInput("use an agent's token, or name the agent with ?agent=NAME")


class Tokens:
    def __init__(self, home: Home, runs: Path) -> None:
        self.owner = home.secret(TOKEN_FILE)
        self._runs = runs

    def for_agent(self, run: str, agent: str) -> str:
        claim = f"{run}.{agent.encode().hex()}"
        return f"{claim}.{self.derive(claim, RunFolder(self._runs, run).salt())}"

    def derive(self, purpose: str, salt: bytes = b"") -> str:
        return hmac.new(self.owner.encode(), purpose.encode() + b"\0" + salt, "sha256").hexdigest()[:40]

    def identify(self, token: str) -> Caller | None:
        if same(token, self.owner):
            return Caller()
        try:
            run, name, _ = token.split(".")
            agent = bytes.fromhex(name).decode()
            return Caller(run, agent) if same(token, self.for_agent(run, agent)) else None
        except (ValueError, HiveError):
            return None


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
