"""Groups the agents' findings into topics, by id or location."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import combinations
from typing import Literal

from pydantic import BaseModel

from hive_panel.findings import Finding

State = Literal["accepted", "rejected", "conflict", "unresolved"]


class Report(BaseModel):
    agent: str
    finding: Finding


class Topic(BaseModel):
    """One matter, and what each agent said about it."""

    id: str
    state: State
    """`accepted` and `rejected` mean by every agent. `unresolved` means that one left it open or did not report it."""
    severities: list[str]
    silent: list[str]
    """The agents that did not report it."""
    reports: list[Report]

    @property
    def title(self) -> str:
        return next(filter(None, (report.finding.title for report in self.reports)), self.id)

    @property
    def location(self) -> str:
        return next(filter(None, (report.finding.location for report in self.reports)), "")


def match(findings: Mapping[str, Sequence[Finding]], base_ids: Collection[str] = ()) -> list[Topic]:
    """Match the findings of each agent. Ids in `base_ids` were handed to all, so they always match."""
    reports = [Report(agent=agent, finding=finding) for agent, own in findings.items() for finding in own]
    groups = _Groups(reports)
    for same_id in groups.sharing(_id):
        # Agents number their own findings, so two called F1 may be different things.
        alike = [reports[index].finding for index in same_id]
        if alike[0].id in base_ids or all(len(set(map(field, alike)) - {""}) <= 1 for field in (_place, _title)):
            groups.join(same_id)
    for fields in combinations([_id, _title, _place], 2):
        for same_twice in groups.sharing(*fields):
            groups.join(same_twice)
    # A whole file is too wide to identify a finding, and so is a line on which the base or one agent sees two things.
    for same_place in groups.sharing(_exact_place):
        owners = {(reports[index].agent, groups.find(index)) for index in same_place}
        handed_out = {id for index in same_place if (id := reports[index].finding.id) in base_ids}
        if len(owners) == len({agent for agent, _ in owners}) and len(handed_out) <= 1:
            groups.join(same_place)

    topics = [_topic(members, list(findings)) for members in groups.members()]
    _number_repeated_ids(topics)
    return topics


class _Groups:
    """Union-find over reports."""

    def __init__(self, reports: Sequence[Report]) -> None:
        self._reports = reports
        self._parent = list(range(len(reports)))

    def find(self, index: int) -> int:
        while self._parent[index] != index:
            self._parent[index] = index = self._parent[self._parent[index]]
        return index

    def join(self, indexes: Sequence[int]) -> None:
        for index in indexes[1:]:
            self._parent[self.find(index)] = self.find(indexes[0])

    def sharing(self, *fields: Callable[[Finding], str]) -> list[list[int]]:
        """The sets of reports that have all of these fields, and agree on them."""
        indexes = defaultdict(list)
        for index, report in enumerate(self._reports):
            if all(key := tuple(field(report.finding) for field in fields)):
                indexes[key].append(index)
        return list(indexes.values())

    def members(self) -> list[list[Report]]:
        members = defaultdict(list)
        for index, report in enumerate(self._reports):
            members[self.find(index)].append(report)
        return list(members.values())


def _id(finding: Finding) -> str:
    return finding.id


def _title(finding: Finding) -> str:
    return " ".join(finding.title.casefold().split())


def _place(finding: Finding) -> str:
    return re.sub(r"[:#]L(?=\d)", ":", finding.location.removeprefix("./"))


def _exact_place(finding: Finding) -> str:
    return _place(finding) if re.search(r"[:#]", finding.location) else ""


def _topic(reports: list[Report], agents: Sequence[str]) -> Topic:
    statuses = {report.finding.status for report in reports}
    speakers = {report.agent for report in reports}
    silent = [agent for agent in agents if agent not in speakers]
    state: State = "accepted" if "accepted" in statuses else "rejected"
    if {"accepted", "rejected"} <= statuses:
        state = "conflict"
    elif silent or "open" in statuses:
        state = "unresolved"
    return Topic(
        id=next(filter(None, (report.finding.id for report in reports)), "finding"),
        state=state,
        severities=sorted({report.finding.severity for report in reports} - {""}),
        silent=silent,
        reports=reports,
    )


def _number_repeated_ids(topics: Sequence[Topic]) -> None:
    taken = {topic.id for topic in topics}
    uses: dict[str, int] = defaultdict(int)
    for topic in topics:
        stem = topic.id
        uses[stem] += 1
        if uses[stem] > 1:
            while f"{stem}~{uses[stem]}" in taken:
                uses[stem] += 1
            topic.id = f"{stem}~{uses[stem]}"
