"""Opening a run, joining it, and speaking in it."""

import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, get_args

from hive_client.board.state import State, Transaction
from hive_client.errors import InvalidInput, NotFound
from hive_client.inputs import checked_count, checked_name, checked_seconds, checked_text, shown
from hive_client.records import Event, Member, Receives, Run
from hive_client.star import rules as star
from hive_client.star.visibility import can_see_agent


def checked_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """The fields of `Run` that were given."""
    checks: dict[str, Callable[[object, str], object]] = {
        "id": checked_name,
        "goal": checked_text,
        "shadow": _checked_flag,
        "budget": checked_count,
        "dispute_after": checked_seconds,
        "supervisor": checked_name,
        "allow_peer": _checked_flag,
        "max_assignments": checked_count,
    }
    if unknown := settings.keys() - checks.keys():
        raise InvalidInput(f"{shown(min(unknown))} is not a setting; there are {', '.join(checks)}")
    return {name: checks[name](value, f"`{name}`") for name, value in settings.items() if value is not None}


def open_run(tx: Transaction, settings: dict[str, Any]) -> None:
    """Start the run, or check that the one on the board is the one that the caller means."""
    if tx.state.seq:
        for name, value in settings.items():
            if (stored := getattr(tx.state.run, name)) != value:
                raise InvalidInput(
                    f"this board was made with {name}={shown(stored)}, not {shown(value)}; use a new file for a new run"
                )
        return
    if "goal" not in settings:
        raise InvalidInput("a new board needs a goal")
    run = Run(**{"id": os.urandom(6).hex(), **settings})
    tx.emit("opened", None, **asdict(run))
    if run.supervisor:
        join(tx, run.supervisor, run.goal, receives="all")


def join(
    tx: Transaction,
    name: str,
    focus: str | None,
    *,
    receives: Receives | None = None,
    critic: bool | None = None,
    tools: Sequence[str] | None = None,
) -> Member:
    state, changes = tx.state, dict[str, Any](present=True)
    checked_name(name)
    if focus is not None:
        changes["focus"] = checked_text(focus, f"the focus of {name}").strip()
    if receives is not None:
        if receives not in get_args(Receives):
            raise InvalidInput(f"`receives` must be one of {', '.join(get_args(Receives))}, not {shown(receives)}")
        changes["receives"] = receives
    if critic is not None:
        changes["critic"] = _checked_flag(critic, "`critic`")
    if tools is not None:
        if isinstance(tools, str):
            raise InvalidInput("`tools` must be a list of names")
        changes["tools"] = tuple(checked_name(tool, "a tool's name") for tool in tools)
        star.check_tools(state, name, tools)
    before = state.seat(name).member if focus is None or name in state.seats else None
    if before is None:
        _check_distinct(state, name)
    member = replace(before or Member(name=name, focus=""), **changes)
    if name == state.run.supervisor and (member.critic or member.receives != "all"):
        raise InvalidInput("the supervisor receives all, and cannot be a critic")
    if member != before:
        tx.emit(
            "joined",
            name,
            focus=member.focus,
            receives=member.receives,
            critic=member.critic,
            tools=None if member.tools is None else list(member.tools),
            alike=_alike(state, member),
        )
    return state.seat(name).member


def leave(tx: Transaction, name: str) -> None:
    if tx.state.seat(name).member.present:
        star.fail_open_assignments(tx, name)
        tx.emit("left", name)


def say(tx: Transaction, agent: str, text: str, source: str, replaces: int | None, key: str | None) -> Event:
    state = tx.state
    state.require_present(agent)
    if replaces is not None:
        checked_count(replaces, "`replaces`")
        author = state.notes[replaces].agent if replaces in state.notes else state.speakers.get(replaces)
        if author != agent:
            raise NotFound(f"{agent} can replace only its own notes and messages, and {replaces} is not one")
        if not text:
            raise InvalidInput("a message that replaces a note must say what holds now")
    return tx.emit("said", agent, key=key, text=text, source=source, replaces=replaces, **star.take_step(state, agent))


def _check_distinct(state: State, name: str) -> None:
    def folded(text: str) -> str:
        return unicodedata.normalize("NFKC", text).casefold()

    if twin := next((other for other in state.seats if folded(other) == folded(name)), None):
        raise InvalidInput(f"the name {name} could be mistaken for {twin}")


def _alike(state: State, member: Member) -> list[str]:
    own = _every_word(member.focus)

    def too_close(other: Member) -> bool:
        # Task prompts may share pages of instructions; a few words of difference are enough to tell them apart.
        theirs = _every_word(other.focus)
        return len(own ^ theirs) <= min(4, len(own | theirs) / 5)

    return [
        name
        for name, seat in state.seats.items()
        if name != member.name
        and seat.member.present
        and seat.member.receives == member.receives == "relevant"
        and can_see_agent(state, member.name, name)
        and too_close(seat.member)
    ]


def _every_word(focus: str) -> set[str]:
    return set(re.findall(r"\w+", focus.lower()))


def _checked_flag(value: object, what: str) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(f"{what} must be true or false, not {shown(value)}")
    return value
