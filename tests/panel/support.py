"""A real repository with a queue of findings, and agents that are shell scripts."""

import json
import subprocess

from tests.conftest import COMMAND, wait_until

LOCAL = {"name": "judge", "driver": "local"}
QUEUE = [{"id": "Q1", "title": "SQL injection", "status": "open", "location": "app.py:5"}]
ACCEPT = 'sed -i.old \'s/"open"/"accepted"/\' findings/queue.json && rm findings/queue.json.old'
REJECT = ACCEPT.replace("accepted", "rejected")


def agent(name, script, **settings):
    return {"name": name, "driver": "command", "command": ["sh", "-ec", script], **settings}


def reporting(name, *findings, then=":"):
    """An agent that replaces the queue with these findings."""
    script = f'rm findings/queue.json; printf %s "$FOUND" > findings/{name}.json; {then}'
    return agent(name, script, env={"FOUND": json.dumps(findings)})


def outcomes(status):
    return {seat.name: seat.outcome for seat in status.seats}


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--initial-branch=main")
        self.base = self.commit({"findings/queue.json": json.dumps(QUEUE), "app.py": "pass\n", "task.md": "Triage.\n"})
        self.config = path.parent / f"{path.name}.json"

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.path, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "-m", "A change")
        return self.git("rev-parse", "HEAD")

    def commit_on_agent_work(self, files):
        self.git("switch", *(["agent-work"] if self.tip() else ["-c", "agent-work"]))
        commit = self.commit(files)
        self.git("switch", "main")
        return commit

    def configure(self, *agents, judge=LOCAL, **settings):
        section = {"mode": "multi", "agents": agents, "judge": judge, **settings}
        self.config.write_text(json.dumps({"post_process": section}))
        return self.config

    def tip(self, ref="refs/heads/agent-work"):
        return self.git("for-each-ref", "--format=%(objectname)", ref) or None

    def refs(self, prefix="refs/"):
        return self.git("for-each-ref", "--format=%(refname)", prefix).split()

    def files(self, revision):
        return self.git("ls-tree", "-r", "--name-only", revision).split("\n")

    def findings(self, revision="agent-work"):
        return json.loads(self.git("show", f"{revision}:findings/reconciled.json"))

    def spawn(self, *args):
        """Start `hive-judge panel ARGS` in the repository."""
        command = [*COMMAND, "panel", *map(str, args)]
        return subprocess.Popen(command, cwd=self.path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def wait_for_log(panel, run_id, name, text):
    wait_until(lambda: any(run.id == run_id for run in panel.runs()) and text in panel.log(run_id, name))
