"""The built-in judge: it settles what rules can settle, and leaves the rest for a person."""

import os
import tempfile
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from hive_panel.brief import Brief, render_markdown
from hive_panel.findings import Finding, read_findings, write_findings
from hive_panel.git import Change, Git
from hive_panel.matching import Topic

SUMMARY = "PANEL_SUMMARY.md"
SEVERITIES = ["info", "low", "medium", "high", "critical"]
_FOR_A_PERSON = {
    "conflict": "Accepted by some and rejected by others.",
    "unresolved": "Left open, or not reported, by at least one agent.",
}


@dataclass(frozen=True)
class Verdict:
    topic: Topic
    finding: Finding
    note: str
    """How the agents differed, if they did."""
    needs_person: bool


def reconcile(git: Git, brief: Brief, name: str) -> tuple[str, str]:
    """Commit, on base, the reconciled findings and a summary. Returns the commit and the summary."""
    verdicts = [settle(topic) for topic in brief.topics]
    inherited = read_findings(git, brief.base, brief.findings_glob)
    reported = {_key(report.finding) for topic in brief.topics for report in topic.reports}
    dropped = [finding for finding in inherited.findings if _key(finding) not in reported]
    agreed_files, disputed_files = _compare_other_files(git, brief)
    target = brief.findings_glob.replace("**/", "").replace("*", "reconciled")
    # A person may have edited an earlier result into something that cannot be read, and so cannot be carried over.
    set_aside = [
        replace(file, path=f"{target}.unread-{file.blob[:8]}")
        for file in git.files(brief.base, target)
        if file.path == target and file not in inherited.files
    ]
    settled = [verdict for verdict in verdicts if not verdict.needs_person]
    summary = render_markdown(
        "summary.md.jinja",
        brief=brief,
        target=target,
        set_aside=set_aside,
        scale=SEVERITIES,
        disputed_files=disputed_files,
        sections=[
            ("Left for a person", [verdict for verdict in verdicts if verdict.needs_person]),
            ("Accepted", [verdict for verdict in settled if verdict.finding.status == "accepted"]),
            ("Rejected", [verdict for verdict in settled if verdict.finding.status == "rejected"]),
        ],
    )
    written = {target: write_findings([verdict.finding for verdict in verdicts] + dropped), SUMMARY: summary.encode()}
    changes = [file.deletion() for file in inherited.files] + set_aside + agreed_files
    changes += [
        Change(path, "100644", git("hash-object", "-w", "--stdin", stdin=text)) for path, text in written.items()
    ]
    message = f"Reconcile the findings of run {brief.run}"
    return git.commit(_tree_with(git, brief.base, changes), [brief.base], message, name), summary


def settle(topic: Topic) -> Verdict:
    """Merge a topic's reports into one finding, which keeps them all under `reports`."""
    findings = [report.finding for report in topic.reports]
    standing = [finding for finding in findings if finding.status != "rejected"] or findings
    severities = sorted({finding.severity for finding in standing} - {""})
    rankable = len(severities) < 2 or set(severities) <= set(SEVERITIES)
    notes = [_FOR_A_PERSON[topic.state]] if topic.state in _FOR_A_PERSON else []
    severity = "".join(severities)
    if len(severities) > 1:
        severity = max(severities, key=SEVERITIES.index) if rankable else ""
        notes.append(
            f"Severity {' or '.join(severities)}: {f'settled as {severity}' if rankable else 'not on the scale'}."
        )
    needs_person = topic.state in _FOR_A_PERSON or (topic.state == "accepted" and not rankable)
    finding = Finding.model_validate(
        {
            "id": topic.id,
            "title": topic.title,
            "status": "open" if topic.state in _FOR_A_PERSON else topic.state,
            "severity": severity,
            "location": topic.location,
            "rationale": "\n".join(f"{r.agent}: {r.finding.rationale}" for r in topic.reports if r.finding.rationale),
            "needs_person": needs_person,
            "reports": [{**report.finding.model_dump(), "agent": report.agent} for report in topic.reports],
        }
    )
    return Verdict(topic, finding, " ".join(notes), needs_person)


def _key(finding: Finding) -> str:
    return finding.id or finding.title


def _compare_other_files(git: Git, brief: Brief) -> tuple[list[Change], dict[str, list[str]]]:
    """The changes outside the findings that every agent made alike, and who changed each remaining path."""
    makers: dict[Change, list[str]] = defaultdict(list)
    for agent in brief.agents:
        for change in git.changes(brief.base, agent.commit or brief.base, f":(exclude,glob){brief.findings_glob}"):
            makers[change].append(agent.name)
    agreed = []
    disputed: dict[str, list[str]] = defaultdict(list)
    for change, agents in makers.items():
        if len(agents) == len(brief.agents):
            agreed.append(change)
        else:
            disputed[change.shown_path] += agents
    return agreed, disputed


def _tree_with(git: Git, base: str, changes: list[Change]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git("read-tree", base, env=index)
        entries = os.fsencode("".join(f"{change.mode} {change.blob}\t{change.path}\0" for change in changes))
        git("update-index", "-z", "--index-info", stdin=entries, env=index)
        return git("write-tree", env=index)
