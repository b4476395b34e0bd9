"""Picks the worker for a task, by rules or by any callable, and scores such a router on a golden set."""

import json
import os
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hive_client.errors import InvalidInput
from hive_client.inputs import checked_name, checked_text, shown

Router = Callable[[str, str | None], str | None]
"""From a task and its category, if it has one, to a worker's name, or None for a person."""

HUMAN = "(a person)"


@dataclass(frozen=True)
class Rule:
    """Matches a task of this category, or one in which this regular expression is found; both, if both are given."""

    worker: str
    category: str | None = None
    pattern: str | None = None

    def __post_init__(self) -> None:
        checked_name(self.worker, "a rule's worker")
        if self.category is None and self.pattern is None:
            raise InvalidInput(f"the rule for {self.worker} needs a category or a pattern")
        if self.category is not None:
            checked_text(self.category, f"the category for {self.worker}")
        try:
            re.compile(self.pattern or "")
        except (re.error, TypeError, OverflowError, RecursionError) as error:
            raise InvalidInput(f"the pattern for {self.worker} is not a regular expression: {error}") from error

    def matches(self, task: str, category: str | None) -> bool:
        if self.category is not None and self.category.casefold() != (category or "").casefold():
            return False
        return self.pattern is None or re.search(self.pattern, task, re.IGNORECASE) is not None


class RuleRouter:
    """The first rule that matches wins. Case is ignored."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = list(rules)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read `rules`, a list of tables, from a TOML or JSON file."""
        parse = tomllib.loads if Path(path).suffix.lower() == ".toml" else json.loads
        try:
            return cls(Rule(**rule) for rule in parse(_read(path))["rules"])
        except (KeyError, TypeError) as error:
            raise InvalidInput(f"{path} needs `rules`, each with a worker and a category or pattern") from error
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{path}: {error}") from error

    def __call__(self, task: str, category: str | None = None) -> str | None:
        return next((rule.worker for rule in self.rules if rule.matches(task, category)), None)


@dataclass(frozen=True)
class Case:
    task: str
    worker: str | None
    """None if a person should get it."""
    category: str | None = None


@dataclass(frozen=True)
class Miss:
    task: str
    expected: str
    got: str


@dataclass(frozen=True)
class WorkerScore:
    worker: str
    expected: int
    routed: int
    right: int


@dataclass(frozen=True)
class RouteScore:
    cases: int
    accuracy: float
    workers: list[WorkerScore]
    misses: list[Miss]


def read_golden(path: str | os.PathLike[str]) -> list[Case]:
    """One JSON object a line, with `task`, `worker` (null for a person) and perhaps `category`."""
    cases = []
    for number, line in enumerate(_read(path).split("\n"), start=1):
        if line.strip():
            try:
                cases.append(_case(json.loads(line)))
            except (ValueError, RecursionError) as error:
                raise InvalidInput(f"{path}, line {number}: {error}") from error
    return cases


def evaluate(router: Router, cases: Sequence[Case]) -> RouteScore:
    if not cases:
        raise InvalidInput("the golden set has no cases")
    outcomes = [Miss(case.task, case.worker or HUMAN, _routed(router, case)) for case in cases]
    expected, routed = Counter(each.expected for each in outcomes), Counter(each.got for each in outcomes)
    right = Counter(each.got for each in outcomes if each.got == each.expected)
    return RouteScore(
        cases=len(cases),
        accuracy=right.total() / len(cases),
        workers=[WorkerScore(name, expected[name], routed[name], right[name]) for name in sorted(expected | routed)],
        misses=[each for each in outcomes if each.got != each.expected],
    )


def _routed(router: Router, case: Case) -> str:
    try:
        worker = router(case.task, case.category)
    except Exception as error:
        raise InvalidInput(f"the router failed on {shown(case.task)}: {error!r}") from error
    return checked_name(worker, "what the router returns") if worker else HUMAN


def _case(data: Any) -> Case:
    match data:
        case {"task": str(task), "worker": str() | None as worker} if isinstance(data.get("category"), str | None):
            return Case(task, worker, data.get("category"))
    raise InvalidInput("a case needs `task` (text), `worker` (text, or null for a person) and perhaps `category`")


def _read(path: str | os.PathLike[str]) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InvalidInput(f"cannot read {path}: {error}") from error
