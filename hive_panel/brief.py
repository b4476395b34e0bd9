"""The brief: what each agent did, and where they agree and differ."""

import re
from collections import Counter
from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel

from hive_client.errors import HiveError
from hive_client.questions import Judge
from hive_client.text import plain
from hive_panel.findings import Finding, read_findings
from hive_panel.matching import Topic, match
from hive_panel.record import SeatRecord
from hive_panel.status import describe
from hive_panel.store import Run, write_atomically
from hive_panel.suggestions import Suggestion, suggest

MAX_DIFF_CHARACTERS = 20_000

Classifier = Callable[[], Judge]
"""Makes the judge that suggests matches. It is called only when there is something to ask."""


class AgentBrief(BaseModel):
    name: str
    driver: str
    model: str
    ref: str
    commit: str | None
    outcome: str
    files: list[str] = []
    diff: str = ""
    diff_truncated: bool = False
    findings: list[Finding] = []
    problems: list[str] = []
    """Findings that could not be read."""


class Brief(BaseModel):
    format: int = 1
    run: str
    base: str
    base_ref: str
    findings_glob: str
    agents: list[AgentBrief]
    topics: list[Topic]
    suggestions: list[Suggestion] = []
    suggestions_note: str | None = None
    """Why suggestions may be missing."""

    def markdown(self) -> str:
        return render_markdown("brief.md.jinja", brief=self)


def write_brief(run: Run, classifier: Classifier | None) -> Brief:
    record = run.read()
    handed_out = read_findings(run.git, record.base, record.findings).findings
    agents = [_agent_brief(run, agent, record.base, record.findings, handed_out) for agent in record.agents]
    base_ids = {finding.id for finding in handed_out} - {""}
    topics = match({agent.name: agent.findings for agent in agents}, base_ids)
    brief = Brief(
        run=run.id, base=record.base, base_ref=run.base_ref, findings_glob=record.findings, agents=agents, topics=topics
    )
    _add_suggestions(brief, classifier)
    write_atomically(run.brief_json_path, brief.model_dump_json(indent=2))
    write_atomically(run.brief_path, brief.markdown())
    return brief


def _agent_brief(run: Run, seat: SeatRecord, base: str, glob: str, handed_out: list[Finding]) -> AgentBrief:
    brief = AgentBrief(
        name=seat.name,
        driver=seat.driver,
        model=seat.model,
        ref=run.ref(seat),
        commit=seat.commit,
        outcome=describe(seat),
    )
    if seat.commit:
        diff = run.git("diff-tree", "-r", "--patch", "--find-renames", base, seat.commit)
        brief.diff, brief.diff_truncated = diff[:MAX_DIFF_CHARACTERS], len(diff) > MAX_DIFF_CHARACTERS
        brief.files = [change.shown_path for change in run.git.changes(base, seat.commit)]
        found = read_findings(run.git, seat.commit, glob)
        brief.findings, brief.problems = _without_answered(found.findings, handed_out), found.problems
    return brief


def _without_answered(findings: list[Finding], handed_out: list[Finding]) -> list[Finding]:
    """An agent may give its verdict in a file of its own. The entry that it left as it was is then not its opinion."""
    uses = Counter(finding.id for finding in handed_out)
    originals = {finding.id: finding for finding in handed_out if finding.id and uses[finding.id] == 1}
    answered = {finding.id for finding in findings if finding != originals.get(finding.id)}
    return [
        _completed(finding, originals.get(finding.id))
        for finding in findings
        if finding.id not in answered or finding != originals.get(finding.id)
    ]


def _completed(verdict: Finding, original: Finding | None) -> Finding:
    """A verdict need not repeat what the base says of the finding. Its status and reasons are its own."""
    if original is None:
        return verdict
    said = {name: value for name, value in verdict.model_dump().items() if value != ""}
    return Finding.model_validate(original.model_dump(exclude={"status", "rationale"}) | said)


def _add_suggestions(brief: Brief, classifier: Classifier | None) -> None:
    unmatched = [topic for topic in brief.topics if topic.silent]
    if len(unmatched) < 2:
        return
    if classifier is None:
        brief.suggestions_note = "No classifier was asked."
        return
    try:
        brief.suggestions, brief.suggestions_note = suggest(classifier(), unmatched)
    except HiveError as error:
        brief.suggestions_note = f"The classifier was not available: {error}"


def _inline(text: object) -> str:
    """An agent's words as one line that Markdown shows as written."""
    line = " ".join(plain(str(text)).split())
    return re.sub(r"([\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])|^[#+-])", r"\\\1", line)


def _fenced(diff: str) -> str:
    shown = plain(diff)
    fence = "`" * max(3, 1 + max(map(len, re.findall(r"`+", shown)), default=0))
    return f"{fence}diff\n{shown}\n{fence}"


def render_markdown(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader("hive_panel"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"inline": _inline, "fenced": _fenced}
    return environment.get_template(template).render(values).strip() + "\n"
