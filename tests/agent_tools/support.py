"""A hub with hooks, and stand-ins that send what the real programs were seen to send."""

import json
from contextlib import closing, contextmanager

import httpx

from judge_server.access import Access
from judge_server.agent_tools.routes import mount_hooks
from judge_server.app import guarded_app
from judge_server.home import Home
from judge_server.hub import Hub, mount_hub
from tests.client.support import TagJudge
from tests.conftest import _running

GOAL = "Find why the nightly export is empty"


class Server:
    def __init__(self, url, app, judge):
        self.url, self.app, self.hub, self.judge = url, app, app.state.hub, judge
        headers = {"Authorization": f"Bearer {app.state.hook_token}"}
        self.http = httpx.Client(base_url=f"{url}/v1/hooks", headers=headers, trust_env=False, timeout=30)

    def read(self, look, run=None):
        """Look at a board, by default the newest, once all that was said has been judged."""
        with self.hub.open(run or max(self.hub.runs(), key=lambda run: run.started).id) as board:
            assert board.settle(30)
            return look(board)

    def said(self):
        events = self.read(lambda board: board.events())
        return [(event.agent, event.data["source"], event.data["text"]) for event in events if event.type == "said"]

    def members(self):
        return {member.name: member for member in self.read(lambda board: board.agents())}


@contextmanager
def serving():
    app, home, judge = guarded_app(Access()), Home(), TagJudge()
    with closing(Hub(home, judge)) as hub:
        mount_hub(app, hub)
        mount_hooks(app, home)
        with _running(app) as url, (server := Server(url, app, judge)).http:
            yield server


def append(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(line) + "\n")


class Claude:
    """An agent is named by its id, and the lead by None. Each call returns the context that the hook gave."""

    def __init__(self, server, folder, session="s1", **options):
        self.server, self.session, self.options = server, session, options
        self.transcript, self.types = folder / "projects" / "p" / f"{session}.jsonl", {}

    def hook(self, event, agent=None, **fields):
        if self.server.hub.runs():
            self.server.read(lambda _: None)
        body = {"hook_event_name": event, "session_id": self.session, "transcript_path": str(self.transcript), **fields}
        if agent:
            body |= {"agent_id": agent, "agent_type": self.types[agent]}
        answer = self.server.http.post("/claude-code", params=self.options, content=json.dumps(body))
        output = answer.raise_for_status().json().get("hookSpecificOutput", {"hookEventName": event})
        assert output["hookEventName"] == event
        return output.get("additionalContext", "")

    def path(self, agent):
        return self.transcript.with_suffix("") / "subagents" / f"agent-{agent}.jsonl" if agent else self.transcript

    def write(self, agent, text, role="assistant"):
        append(self.path(agent), {"type": role, "message": {"content": text}})

    def prompt(self, text=GOAL):
        return self.hook("UserPromptSubmit", prompt=text)

    def spawn(self, agent, type="worker", parent=None):
        self.types[agent] = type
        task = {"description": f"{agent} work", "prompt": "Report back."}
        self.hook("PreToolUse", parent, tool_name="Agent", tool_input=task, tool_use_id=f"call-{agent}")
        self.write(agent, task["prompt"], "user")
        self.path(agent).with_suffix(".meta.json").write_text(json.dumps({"toolUseId": f"call-{agent}"}))
        self.hook("SubagentStart", agent)

    def team(self, *agents):
        self.prompt()
        for agent in agents:
            self.spawn(agent)

    def step(self, agent, prose=None, result="", tool="Bash"):
        if prose:
            self.write(agent, prose)
        call = {"tool_name": tool, "tool_use_id": "call-0", "tool_response": result}
        return self.hook("PostToolBatch", agent, tool_calls=[call])

    def stop(self, agent, report, again=False):
        context = self.hook("SubagentStop", agent, last_assistant_message=report, stop_hook_active=again)
        self.write(agent, report)
        return context
