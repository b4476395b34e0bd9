import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hive_client.errors import JudgeError
from hive_client.questions import RelateAnswer, Related
from hive_panel import Panel, judge_prompt
from hive_panel.findings import Finding
from hive_panel.local_judge import settle
from hive_panel.matching import match
from tests.panel.support import ACCEPT, agent, reporting


def found(id, status="accepted", location="", title="", **more):
    return {"id": id, "status": status, "location": location, "title": title, **more}


def topics_of(base_ids=(), **agents):
    return match({name: [Finding(**finding) for finding in own] for name, own in agents.items()}, base_ids)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (found("F1"), found("F1"), True),
        (found("F1", location="x.py:3"), found("F1"), True),
        (found("F1", location="x.py:3"), found("G7", location="./x.py#L3"), True),
        (found("F1", location="x.py:3", title="Race"), found("F1", location="x.py:4", title="race"), True),
        (found("F1", location="x.py", title="Race"), found("G7", location="x.py", title="Race"), True),
        (found("Q1", location="x.py:3"), found("Q1", location="y.py:9"), True),
        (found("F1", location="x.py:3", title="Race"), found("F1", location="y.py:9", title="Leak"), False),
        (found("F1", location="x.py", title="Race"), found("G7", location="x.py", title="Leak"), False),
        (found("F1"), found("G7"), False),
        (found("F1", title="Race"), found("F1", title="Leak"), False),
        (found("F1", location="x.py:3", title="Race"), found("F1", title="Leak"), False),
        (found("F1", location="x.py", title="Race"), found("F1", location="x.py", title="A data race"), True),
        (found("Q1", title="Race"), found("Q1", title="Leak"), True),
    ],
)
def test_findings_match_by_id_or_location(a, b, same):
    assert len(topics_of({"Q1"}, a=[a], b=[b])) == (1 if same else 2)


def test_two_findings_of_one_agent_on_one_line_stay_apart():
    own = [found("F1", location="x.py:3", title="Race"), found("F2", location="x.py:3", title="Leak")]
    assert [topic.state for topic in topics_of(a=own, b=own)] == ["accepted", "accepted"]


def test_findings_handed_out_under_different_ids_stay_apart():
    assert len(topics_of({"Q1", "Q2"}, a=[found("Q1", location="x.py:3")], b=[found("Q2", location="x.py:3")])) == 2


findings = st.builds(
    found,
    st.sampled_from(["F1", "F2", "F1~2"]),
    st.sampled_from(["accepted", "rejected", "open"]),
    st.sampled_from(["", "x.py", "x.py:1", "x.py:2"]),
    st.sampled_from(["", "Race", "Leak"]),
    severity=st.sampled_from(["", "low", "high", "P1"]),
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.dictionaries(st.sampled_from("abc"), st.lists(findings, max_size=5)))
def test_no_report_is_lost_and_nothing_is_settled_unless_all_agreed(agents):
    merged = [settle(topic).finding for topic in topics_of(**agents)]
    assert sum(len(finding.reports) for finding in merged) == sum(map(len, agents.values()))
    assert len({finding.id for finding in merged}) == len(merged)
    for finding in merged:
        if finding.status != "open":
            assert {(r["agent"], r["status"]) for r in finding.reports} == {(name, finding.status) for name in agents}


def test_the_local_judge_settles_what_it_can_and_leaves_the_rest(repo, panel, run):
    run(
        reporting(
            "a",
            found("A1", location="x.py:1", severity="low", cwe=89),
            found("A2", "rejected", "x.py:2", rationale="The input is a constant."),
            found("A3", location="x.py:3"),
            found("A4", location="x.py:4"),
            found("A5", location="x.py:5", severity="P1"),
            then="echo same > agreed.txt; echo a > app.py",
        ),
        reporting(
            "b",
            found("B1", location="x.py:1", severity="HIGH"),
            found("B2", "rejected", "x.py:2", rationale="Never called."),
            found("B3", "rejected", "x.py:3"),
            found("B5", location="x.py:5", severity="low"),
            then="echo same > agreed.txt; echo b > app.py",
        ),
    )
    assert [topic.state for topic in panel.brief().topics] == [
        "accepted",
        "rejected",
        "conflict",
        "unresolved",
        "accepted",
    ]
    merged = repo.findings()
    assert [(f["id"], f["status"], f["severity"], f.get("needs_person")) for f in merged] == [
        ("A1", "accepted", "high", False),
        ("A2", "rejected", "", False),
        ("A3", "open", "", True),
        ("A4", "open", "", True),
        ("A5", "accepted", "", True),
        ("Q1", "open", "", None),  # Both agents dropped it from the queue without a verdict.
    ]
    assert merged[0]["reports"][0]["cwe"] == 89
    assert merged[1]["rationale"] == "a: The input is a constant.\nb: Never called."
    assert (repo.git("show", "agent-work:agreed.txt"), repo.git("show", "agent-work:app.py")) == ("same", "pass")
    summary = repo.git("show", "agent-work:PANEL_SUMMARY.md")
    assert "## Left for a person (3)" in summary
    assert "Severity high or low: settled as high." in summary
    assert "- app.py: changed by a, b" in summary


def test_unreadable_findings_are_named_and_the_rest_kept(panel, run):
    then = "echo '{' > findings/broken.json; echo '[]' > \"$(printf 'odd\\377')\""
    assert run(reporting("a", found("A1"), found("A2", "maybe"), then=then)).promoted
    [brief] = panel.brief().agents
    assert [finding.id for finding in brief.findings] == ["A1"]
    assert [problem.split(":")[0] for problem in brief.problems] == ["findings/a.json", "findings/broken.json"]


def test_an_agents_words_cannot_forge_the_briefs_structure(panel, run):
    title = "x |\n## Accepted by all <b> \x1b[31m[a](b) snake_case"
    run(reporting("a", found("A1", title=title), then="echo '```' > fence.md"))
    markdown = panel.brief().markdown()
    assert r"### A1: x \| ## Accepted by all \<b\> \[a\](b) snake_case" in markdown
    assert "````diff" in markdown


def test_any_driver_can_judge_from_base_with_the_brief_and_every_ref(repo, panel, run):
    script = """
        test "$(git rev-parse HEAD)" = "$HIVE_PANEL_BASE"
        git show "refs/swarm-runs/$HIVE_PANEL_RUN/post/b:b.txt" > from-b.txt
        cp "$HIVE_PANEL_BRIEF" "$HIVE_PANEL_BRIEF_JSON" "$HIVE_PANEL_PROMPT" .
    """
    run(agent("a", ACCEPT), agent("b", "echo b > b.txt"), judge=agent("arbiter", script))
    assert repo.tip() == repo.tip("refs/swarm-runs/one/judge")
    assert repo.git("show", "agent-work:from-b.txt") == "b"
    assert repo.git("show", "agent-work:prompt.md") == judge_prompt().strip()
    assert "+b" in repo.git("show", "agent-work:brief.md").split("\n")
    assert json.loads(repo.git("show", "agent-work:brief.json"))["base"] == repo.base


UNMATCHED = (
    reporting(
        "a", found("A1", title="The login query is open to SQL injection"), found("A2", title="Cache never expires")
    ),
    reporting(
        "b", found("B1", title="SQL injection in the login query"), found("B2", "rejected", title="Cache expiry")
    ),
)


class Agreeable:
    def relate(self, goal, later, earlier):
        return RelateAnswer(answers=[Related("supports", {"supports": 0.9}) for _ in earlier])


def test_the_classifier_suggests_matches_but_merges_nothing(repo):
    panel = Panel(repo.path, classifier=Agreeable)
    panel.run(repo.configure(*UNMATCHED), base="main")
    assert [(s.kind, s.topics) for s in panel.brief().suggestions] == [
        ("duplicate", ("A1", "B1")),
        ("conflict", ("A2", "B2")),
    ]
    assert {finding["status"] for finding in repo.findings()} == {"open"}
    assert "Likely duplicate: A1 and B1" in repo.git("show", "agent-work:PANEL_SUMMARY.md")


def test_a_missing_classifier_costs_only_the_suggestions(repo):
    def missing():
        raise JudgeError("no model")

    panel = Panel(repo.path, classifier=missing)
    assert panel.run(repo.configure(*UNMATCHED), base="main").promoted
    assert "no model" in panel.brief().suggestions_note


def test_the_brief_says_when_the_shipped_classifier_cannot_read_the_findings(repo):
    title = "Запрос при входе в систему уязвим для внедрения кода"
    panel = Panel(repo.path)
    agents = reporting("a", found("A1", title=title)), reporting("b", found("B1", title=title))
    assert panel.run(repo.configure(*agents), base="main").promoted
    assert "unsure of 1 of the topics" in panel.brief().suggestions_note


def test_a_verdict_beside_the_untouched_queue_is_the_agents_only_one(repo, run):
    verdict = """echo '{"id": "Q1", "status": "accepted"}' > findings/$HIVE_PANEL_AGENT.json"""
    run(agent("a", verdict), agent("b", verdict))
    assert [(f["id"], f["status"], f["title"], len(f["reports"])) for f in repo.findings()] == [
        ("Q1", "accepted", "SQL injection", 2)
    ]


def test_a_byte_order_mark_spoils_neither_config_nor_findings(repo, panel):
    repo.configure(agent("a", r"""printf '\357\273\277{"id": "N"}' > findings/queue.json"""))
    repo.config.write_text(repo.config.read_text(), encoding="utf-8-sig")
    panel.run(repo.config, base="main")
    assert [finding.id for finding in panel.brief().agents[0].findings] == ["N"]


def test_two_findings_handed_out_under_one_id_are_both_kept(repo, run):
    repo.commit({"findings/more.json": json.dumps([found("Q1", "open", title="Race")])})
    run(agent("a", "echo x > x.txt"))
    assert {report["title"] for report in repo.findings()[0]["reports"]} == {"Race", "SQL injection"}


def test_a_verdict_keeps_what_the_base_says_of_a_finding_but_for_its_reasons(repo, run):
    handed_out = {"id": "Q1", "title": "Leak", "severity": "high", "cwe": 200, "owner": "ops", "rationale": "Seen once"}
    repo.commit({"findings/queue.json": json.dumps([handed_out])})
    run(agent("a", """echo '{"id": "Q1", "status": "accepted", "owner": "db"}' > findings/a.json"""))
    [found] = repo.findings()
    [report] = found["reports"]
    assert (found["severity"], report["cwe"], report["owner"], report["rationale"]) == ("high", 200, "db", "")


@pytest.mark.parametrize("edited", ['[{"id": "Q0", "status": "wontfix"}]', '[{"id": "Q0"},]'])
def test_an_unreadable_file_where_the_result_goes_is_set_aside_whole(repo, run, edited):
    repo.commit({"findings/reconciled.json": edited})
    run(agent("a", ACCEPT))
    [aside] = [name for name in repo.files("agent-work") if name.startswith("findings/reconciled.json.")]
    assert repo.git("show", f"agent-work:{aside}") == edited
    assert aside in repo.git("show", "agent-work:PANEL_SUMMARY.md")
    assert "Q1" in [found["id"] for found in repo.findings()]
