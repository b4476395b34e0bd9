"""A run as people see it, in the terminal and on the page."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from hive_panel.promotion import branch_tip
from hive_panel.record import RunRecord, SeatRecord
from hive_panel.store import Run


@dataclass(frozen=True)
class SeatStatus:
    name: str
    role: str
    driver: str
    model: str
    tag: str
    state: str
    """`pending`, `running`, `exited`, or `interrupted` if its launcher died."""
    exit_code: int | None
    changed: bool
    stale: bool
    outcome: str
    """All of the above in words, such as `exited 0, changed nothing`."""
    attempt: int
    seconds: int | None
    ref: str
    commit: str | None

    @property
    def label(self) -> str:
        return f"{self.name} ({self.tag})" if self.tag else self.name

    @property
    def duration(self) -> str:
        return "" if self.seconds is None else str(timedelta(seconds=self.seconds))


@dataclass(frozen=True)
class RunStatus:
    id: str
    mode: str
    created: datetime
    base: str
    live: bool
    seats: list[SeatStatus]
    result: str | None
    promoted: bool
    complete: bool
    """All that the config asks for has happened."""
    summary: str
    brief: str | None

    COLUMNS: ClassVar = ("name", "role", "driver", "model", "state", "time")

    def rows(self) -> list[list[str]]:
        return [[seat.label, seat.role, seat.driver, seat.model, seat.outcome, seat.duration] for seat in self.seats]


def describe(seat: SeatRecord) -> str:
    if seat.state != "exited":
        return seat.state
    detail = seat.reason or ("changed nothing" if seat.succeeded and not seat.changed else None)
    return f"exited {seat.exit_code}, {detail}" if detail else f"exited {seat.exit_code}"


def run_status(run: Run) -> RunStatus:
    record = run.read()
    live = run.is_live()
    if not live:
        record = run.read()  # It may have ended, or begun, between the two looks.
    tip = branch_tip(run.git)
    promoted = bool(record.result and tip and run.git.is_ancestor(record.result, tip))
    compared = record.mode == "multi" and not record.judge and not record.agents_obstacle and run.brief_path.exists()
    if live:
        summary = "running"
    elif promoted:
        summary = "promoted to agent-work"
    elif record.result:
        summary = "has a result that is not on agent-work"
    elif compared:
        summary = "finished with no judge: read the brief"
    elif any(seat.state == "running" for seat in record.seats):
        summary = f"interrupted: `hive-judge panel run --run-id {run.id} --resume`"
    else:
        summary = str(record.obstacle)
    return RunStatus(
        id=run.id,
        mode=record.mode,
        created=record.created,
        base=record.base,
        live=live,
        seats=[_seat_status(run, record, seat, live) for seat in record.seats],
        result=record.result,
        promoted=promoted,
        complete=not live and (promoted or compared),
        summary=summary,
        brief=str(run.brief_path) if run.brief_path.exists() else None,
    )


def _seat_status(run: Run, record: RunRecord, seat: SeatRecord, live: bool) -> SeatStatus:
    interrupted = seat.state == "running" and not live
    stale = seat.role == "judge" and record.judge_is_stale
    end = seat.ended or datetime.now(UTC)
    return SeatStatus(
        **seat.model_dump(
            include={"name", "role", "driver", "model", "tag", "exit_code", "changed", "attempt", "commit"}
        ),
        state="interrupted" if interrupted else seat.state,
        stale=stale,
        outcome=("interrupted" if interrupted else describe(seat)) + (", stale" if stale else ""),
        seconds=round((end - seat.started).total_seconds()) if seat.started and not interrupted else None,
        ref=run.ref(seat),
    )
