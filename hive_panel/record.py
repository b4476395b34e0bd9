"""What is stored about a run, and what follows from it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from hive_panel.errors import PanelError

FORMAT = 1


class SeatRecord(BaseModel):
    """The latest attempt of an agent or the judge."""

    name: str
    role: Literal["agent", "judge"]
    driver: str
    model: str = ""
    tag: str = ""
    attempt: int = 0
    state: Literal["pending", "running", "exited"] = "pending"
    exit_code: int | None = None
    reason: str | None = None
    """Why the attempt ended, when the agent did not choose to."""
    commit: str | None = None
    changed: bool = False
    judged: dict[str, int] = {}
    """For the judge, the attempt of each agent that it was shown."""
    started: datetime | None = None
    ended: datetime | None = None

    @property
    def succeeded(self) -> bool:
        return self.exit_code == 0


class RunRecord(BaseModel):
    format: int = FORMAT
    mode: Literal["single", "multi"]
    created: datetime
    config: str
    base: str
    branch_at_start: str | None
    findings: str
    seats: list[SeatRecord]

    @property
    def agents(self) -> list[SeatRecord]:
        return [seat for seat in self.seats if seat.role == "agent"]

    @property
    def judge(self) -> SeatRecord | None:
        return next((seat for seat in self.seats if seat.role == "judge"), None)

    @property
    def attempts(self) -> dict[str, int]:
        return {agent.name: agent.attempt for agent in self.agents}

    @property
    def judge_is_stale(self) -> bool:
        return self.judge is not None and self.judge.attempt > 0 and self.judge.judged != self.attempts

    def seat(self, name: str) -> SeatRecord:
        for seat in self.seats:
            if seat.name == name:
                return seat
        raise PanelError(f"the run has no {name!r}, only {', '.join(seat.name for seat in self.seats)}")

    @property
    def agents_obstacle(self) -> str | None:
        """Why the agents' work is not ready to be judged."""
        if unfinished := [agent.name for agent in self.agents if not agent.succeeded]:
            return f"{', '.join(unfinished)} did not succeed: see the logs, then rerun or resume"
        if not any(agent.changed for agent in self.agents):
            return "no agent changed anything: check that the base still holds the work to do"
        return None

    @property
    def obstacle(self) -> str | None:
        """Why the run has no result to promote or harvest."""
        if self.agents_obstacle or self.mode == "single":
            return self.agents_obstacle
        if self.judge is None:
            return "the run has no judge, and only a judged result is promoted or harvested"
        if self.judge_is_stale:
            return "an agent was rerun, so the judge's result is stale: rerun the judge"
        if self.judge.state == "pending":
            return "the judge has not run: rerun the judge, or resume"
        if not self.judge.succeeded:
            return "the judge has not succeeded: see its log, then rerun the judge"
        return None if self.judge.changed else "the judge changed nothing: see its log, then rerun the judge"

    @property
    def result(self) -> str | None:
        """The commit of the judge, or of the only agent in the single-object form, if it stands."""
        return None if self.obstacle else self.seats[-1].commit
