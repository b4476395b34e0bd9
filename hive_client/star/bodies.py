"""The typed bodies of direct messages, and the actions that have no receiver."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, get_args

from hive_client.errors import InvalidInput
from hive_client.inputs import MAX_FOCUS_CHARS, checked_text, shown
from hive_client.text import mask

if TYPE_CHECKING:
    from pydantic import TypeAdapter

DEFAULT_STEPS = 50
MAX_ARTIFACT_CHARS = 1_000_000
MAX_REFERENCES = 100

_ARTIFACT_ID = re.compile(r"(?:[\w.][\w .:@+-]*/)*[\w.][\w .:@+-]*")


@dataclass(frozen=True)
class _Typed:
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid"}


@dataclass(frozen=True)
class Message(_Typed):
    text: str
    type: Literal["message"] = "message"


@dataclass(frozen=True)
class Assignment(_Typed):
    text: str
    notes: list[int] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    steps: int = DEFAULT_STEPS
    replaces: int | None = None
    """The assignment that this one takes over."""
    type: Literal["assignment"] = "assignment"


@dataclass(frozen=True)
class Result(_Typed):
    text: str
    artifacts: list[str] = field(default_factory=list)
    status: Literal["done", "failed", "out_of_steps"] = "done"
    assignment: int | None = None
    """By default the sender's oldest open one."""
    type: Literal["result"] = "result"


@dataclass(frozen=True)
class Review(_Typed):
    text: str
    verdict: Literal["approve", "revise", "reject"]
    assignment: int | None = None
    type: Literal["review"] = "review"


@dataclass(frozen=True)
class Stop(_Typed):
    text: str
    type: Literal["stop"] = "stop"


@dataclass(frozen=True)
class Step(_Typed):
    tool: str | None = None
    type: Literal["step"] = "step"


@dataclass(frozen=True)
class Write(_Typed):
    id: str
    content: str
    type: Literal["write"] = "write"


@dataclass(frozen=True)
class Reduce(_Typed):
    text: str
    assignments: list[int] = field(default_factory=list)
    type: Literal["reduce"] = "reduce"


@dataclass(frozen=True)
class Handoff(_Typed):
    text: str
    type: Literal["handoff_human"] = "handoff_human"


@dataclass(frozen=True)
class Finish(_Typed):
    text: str
    type: Literal["finish"] = "finish"


Body = Message | Assignment | Result | Review | Stop
Action = Step | Write | Reduce | Handoff | Finish

BODIES: dict[str, type[Body]] = {shape.type: shape for shape in get_args(Body)}
ACTIONS: dict[str, type[Action]] = {shape.type: shape for shape in get_args(Action)}

Parsed = TypeVar("Parsed", bound=Body | Action)


def parse(data: Mapping[str, Any], shapes: Mapping[str, type[Parsed]]) -> Parsed:
    """One of `shapes`, checked and masked. An unknown field, such as a forged sender, is an error."""
    from pydantic import ValidationError

    name = data.get("type") if isinstance(data, Mapping) else None
    if not isinstance(name, str) or name not in shapes:
        raise InvalidInput(f"the body needs a `type` of {', '.join(shapes)}, not {shown(name)}")
    for each in fields(shapes[name]):  # before validation, which makes an error for every bad entry
        _check_length(each.name, data.get(each.name))
    try:
        parsed: Parsed = _adapter(name).validate_python(dict(data))
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{name}: {shown('.'.join(map(str, first['loc'])))}: {first['msg']}") from None
    return replace(parsed, **{each.name: _checked(each.name, getattr(parsed, each.name)) for each in fields(parsed)})


def checked_artifact_id(id: object) -> str:
    if isinstance(id, str) and len(id) <= 300 and _ARTIFACT_ID.fullmatch(id) and mask(id) == id:
        dots_only = any(not part.strip(". ") for part in id.split("/"))
        if not dots_only:
            return id
    raise InvalidInput(
        f"{shown(id)} is not an artifact id: use a relative path with no `..`, like artifacts/me/plan.md"
    )


def _check_length(name: str, value: object) -> None:
    if isinstance(value, list) and len(value) > MAX_REFERENCES:
        raise InvalidInput(f"`{name}` has {len(value):,} entries; the limit is {MAX_REFERENCES}")


def _checked(name: str, value: Any) -> Any:
    _check_length(name, value)
    if name in ("reads", "writes", "artifacts"):
        return [checked_artifact_id(id) for id in value]
    if name == "id":
        return checked_artifact_id(value)
    if name == "content":
        return checked_text(value, "the artifact", MAX_ARTIFACT_CHARS, required=False)
    return checked_text(value, f"`{name}`", MAX_FOCUS_CHARS) if isinstance(value, str) else value


@cache
def _adapter(name: str) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter  # slow to import, and only direct messages need it

    return TypeAdapter({**BODIES, **ACTIONS}[name])
