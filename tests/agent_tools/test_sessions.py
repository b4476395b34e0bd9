import time

import httpx
import pytest

from judge_server.agent_tools.hook import Hook, Options
from tests.agent_tools.support import GOAL, Claude, append, serving
from tests.conftest import wait_until

REPORT = "The cron job runs before the replica has caught up."


def test_the_prompt_is_the_goal_and_each_task_a_focus(claude, server):
    claude.team("db")
    assert [run.goal for run in server.hub.runs()] == [GOAL]
    assert {name: member.focus for name, member in server.members().items()} == {
        "lead": GOAL,
        "worker-db": "db work\nReport back.",
    }


def test_a_session_without_sub_agents_stores_nothing(claude, server):
    claude.prompt()
    claude.step(None, "! a private matter", "! its output")
    claude.hook("Stop", last_assistant_message="! done")
    assert (server.hub.runs(), server.judge.calls) == ([], [])


def test_what_the_lead_found_for_this_prompt_reaches_a_sub_agent_started_later(claude):
    claude.write(None, "! from last week @db")
    claude.prompt()
    claude.step(None, "! the replica lags @db", "! connection refused @db")
    claude.spawn("db")
    context = claude.step("db")
    assert "by lead]\n> ! the replica lags" in context
    assert "connection refused" in context
    assert "last week" not in context
    assert claude.step("db") == ""


def test_prose_is_shared_while_its_agent_is_still_in_a_tool_call(claude, server):
    claude.team("db", "api")
    claude.write("db", "! the table is locked @api")
    wait_until(server.said)
    assert "the table is locked" in claude.step("api")


def test_a_hook_that_is_too_large_loses_only_its_tool_results(claude, server):
    claude.team("db", "api")
    claude.step("api", "! the port is closed @db")
    with pytest.raises(httpx.HTTPStatusError, match="413"):
        claude.step("db", "! the table is locked @api", "x" * 2**20)
    assert "the port is closed" in claude.step("db")
    assert "the table is locked" in claude.step("api")


def test_each_prompt_starts_a_run_but_a_notice_does_not(claude, server):
    claude.team("db", "api")
    claude.prompt("<task-notification>\n<task-id>x</task-id>")
    claude.prompt('<cross-session-message from="other">Are you done with the schema?')
    claude.spawn("ui")
    [first] = server.hub.runs()
    claude.prompt("go on")
    claude.spawn("docs")
    assert set(server.members()) == {"lead", "worker-docs"}
    assert {run.goal for run in server.hub.runs()} == {GOAL, f"go on\n\nBefore that: {GOAL}"}
    claude.step("db", "! still going @api @docs")
    server.read(lambda _: None, first.id)
    assert ("still going" in claude.step("api"), claude.step("docs")) == (True, "")


def test_two_sessions_share_nothing(claude, server, user):
    other = Claude(server, user / ".claude", "s2")
    other.team("api")
    claude.team("db")
    claude.step("db", "!decision use UTC @api")
    assert other.step("api") == ""


def test_the_lead_is_not_sent_a_report_which_it_gets_anyway(claude, server):
    claude.team("db", "api")
    claude.step("db", "! found on the way")
    claude.stop("db", "! in the report @api")
    context = claude.step(None, result="! in the report @api", tool="Agent")
    assert ("found on the way" in context, "in the report" in context) == (True, False)
    assert "in the report" in claude.step("api")
    assert [text for *_, text in server.said()] == ["! found on the way", "! in the report @api"]


def test_an_independent_type_and_its_helpers_are_sent_nothing(server, user):
    claude = Claude(server, user / ".claude", independent=["my-plugin:reviewer"])
    claude.team("db", "api")
    claude.spawn("review", "my-plugin:reviewer")
    claude.spawn("helper", parent="review")
    claude.step("db", "!decision drop the index")
    assert "drop the index" in claude.step("api")
    assert (claude.step("review"), claude.step("helper"), claude.stop("review", "Fine.")) == ("", "", "")


def test_shadow_judges_and_delivers_nothing(server, user):
    claude = Claude(server, user / ".claude", shadow=True)
    claude.team("db", "api")
    claude.step("db", "! locked @api")
    assert (claude.step("api"), claude.stop("api", REPORT), claude.step(None)) == ("", "", "")
    assert len(server.read(lambda board: board.notes())) == 1


def called_back(claude, parent=None):
    claude.team("api")
    claude.spawn("db", parent=parent)
    claude.step("api", "! late news @db")
    assert "late news" in claude.stop("db", REPORT)


@pytest.mark.parametrize(("second", "lost"), [("No change.", True), ("", True), (f"{REPORT} News confirms it.", False)])
@pytest.mark.parametrize("parent", [None, "api"])
def test_the_parent_is_given_a_report_that_a_last_call_displaced(claude, parent, second, lost):
    called_back(claude, parent)
    claude.step("api", "! later still @db")
    assert claude.stop("db", second, again=True) == ""
    assert (f"> {REPORT}" in claude.step(parent)) == lost
    assert REPORT not in claude.step(parent)


@pytest.mark.parametrize(
    ("event", "fields"),
    [
        ("PostToolBatch", {"tool_calls": [{"tool_name": "Agent", "tool_use_id": "call-db"}]}),
        ("UserPromptSubmit", {"prompt": "<task-notification><task-id>db</task-id>"}),
        ("Stop", {}),
    ],
)
def test_the_report_survives_an_agent_that_fails_in_its_last_call(claude, event, fields):
    called_back(claude)
    assert REPORT not in claude.step(None)
    assert REPORT in claude.hook(event, **fields)


def test_there_is_no_last_call_once_the_report_has_been_handed_back(claude, server):
    claude.team("db", "api")
    claude.step("api", "! late news @db")
    claude.hook("PreToolUse", "db", tool_name="SubagentHandback", tool_input={"message": REPORT})
    assert claude.stop("db", REPORT) == ""
    assert ("worker-db", "said", REPORT) in server.said()


def test_a_resumed_agent_joins_again(claude, server):
    claude.team("db", "api")
    claude.stop("db", REPORT)
    assert not server.members()["worker-db"].present
    claude.step("api", "! meanwhile @db")
    claude.hook("SubagentStart", "db")
    assert "meanwhile" in claude.step("db")


def test_a_run_goes_on_after_a_restart_and_nothing_is_said_twice(user):
    with serving() as server:
        claude = Claude(server, user / ".claude")
        claude.team("db", "api")
        claude.step("db", "! before @api")
    with serving() as claude.server:
        claude.step("db", "! after @api")
        assert [text for *_, text in claude.server.said()] == ["! before @api", "! after @api"]
        assert len(claude.server.hub.runs()) == 1


@pytest.mark.parametrize("way", ["outside", "dots", "link"])
def test_no_transcript_is_read_outside_the_tools_folder(claude, server, user, way):
    claude.team("db")
    elsewhere, link = user / "agent-api.jsonl", claude.path("api")
    append(elsewhere, {"type": "user", "message": {"content": "a task"}})
    append(elsewhere, {"type": "assistant", "message": {"content": "! private"}})
    link.symlink_to(elsewhere)
    named = {"outside": elsewhere, "dots": user / ".claude" / ".." / elsewhere.name, "link": claude.transcript}[way]
    claude.types["api"] = "worker"
    claude.hook("SubagentStart", "api", transcript_path=str(named))
    assert server.said() == []
    assert "CLAUDE_CONFIG_DIR" in server.http.get("/claude-code").json()["problem"]


def test_odd_and_long_text_is_cut_and_masked(claude, server):
    key = "ghp_" + "a1B2" * 9
    claude.prompt(f"{key} " + "goal " * 5000)
    claude.spawn("db", "[odd] type\n")
    claude.step("db", f"half \ud83d {key}", [{"type": "image"}, {"type": "text", "text": "x " * 50_000}])
    [(name, _, prose), (_, tool, result)] = server.said()
    assert (name, tool, len(result) <= 700) == ("odd-type-db", "Bash", True)
    assert key not in prose + server.hub.runs()[0].goal
    assert server.http.get("/claude-code").json()["problem"] is None


def test_a_judge_that_is_down_or_a_run_that_is_gone_fails_no_hook(claude, server):
    claude.team("db", "api")
    server.judge.go_down()
    assert (claude.step("db", "! locked @api"), claude.step("api")) == ("", "")
    server.hub.remove(server.hub.runs()[0].id)
    assert (claude.step("db", "! more"), claude.stop("api", REPORT)) == ("", "")
    claude.team("ui")
    assert set(server.members()) == {"lead", "worker-ui"}


def test_items_are_kept_when_the_tool_has_stopped_waiting(claude, server):
    claude.team("db", "api")
    claude.step("db", "! locked @api")
    server.said()
    hook = Hook(hook_event_name="PostToolBatch", session_id=claude.session, agent_id="api")
    assert server.app.state.sessions["claude-code"].answer(hook, Options(), time.monotonic() - 1) == {}
    assert "locked" in claude.step("api")


def test_the_hook_token_opens_the_hooks_and_nothing_else(server):
    hook = {"hook_event_name": "Stop", "session_id": "s"}
    assert server.http.post("/codex", json=hook).json() == {}
    assert server.http.post("/codex", json=hook, headers={"Authorization": ""}).status_code == 401
    assert server.http.get(f"{server.url}/v1/runs").status_code == 401
    assert server.http.post("/other", json=hook).status_code == 404
    assert "session_id" in server.http.post("/codex", json={"hook_event_name": "Stop"}).json()["error"]["message"]


def test_a_forked_codex_agent_does_not_repeat_its_parent(server, user):
    rollout = user / ".codex" / "sessions" / "rollout.jsonl"
    header = {"agent_path": "/root/read_schema", "subagent_history_start_ordinal": 2}
    append(rollout, {"ordinal": 0, "type": "session_meta", "payload": header})
    for ordinal, text in enumerate(["inherited", "its own"], 1):
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        append(rollout, {"ordinal": ordinal, "type": "response_item", "payload": message})
    hook = {"session_id": "s", "agent_id": "a1", "agent_type": "default", "transcript_path": str(rollout)}
    call = {"tool_name": "mcp__db__query", "tool_response": {"content": [{"type": "text", "text": "0 rows"}]}}
    server.http.post("/codex", json={"hook_event_name": "PostToolUse", **hook, **call})
    assert server.said() == [("default-a1", "said", "its own"), ("default-a1", "mcp__db__query", "0 rows")]
    assert server.members()["default-a1"].focus == "read schema"


def test_a_forked_session_does_not_say_its_history_again(claude, server):
    claude.prompt()  # the fork's file is written only after this, with a copy of all that went before
    append(
        claude.transcript, {"type": "assistant", "timestamp": "2020-01-01T00:00:00.000Z", "message": {"content": "old"}}
    )
    claude.write(None, "new")
    claude.spawn("db")
    assert server.said() == [("lead", "said", "new")]


def test_hooks_that_are_installed_twice_cost_no_report(claude, server):
    """As in a connected project whose SDK program also passes `hive_hooks()`."""
    called_back(claude)
    assert claude.stop("db", REPORT) == ""
    assert claude.stop("db", "No change.", again=True) == claude.stop("db", "No change.", again=True) == ""
    assert REPORT in claude.step(None)
    assert [event.agent for event in server.read(lambda board: board.events()) if event.type == "left"] == ["worker-db"]


def test_a_long_report_does_not_push_items_out_of_a_hook(claude):
    """The tools move a context of over about 10,000 characters to a file, and show only its start."""
    claude.team("db", "api")
    claude.step("api", "! late news @db")
    claude.stop("db", REPORT * 200)
    claude.stop("db", "No change.", again=True)
    with_report, after = claude.step(None), claude.step(None)
    assert (REPORT in with_report, "late news" in with_report, "late news" in after) == (True, False, True)
