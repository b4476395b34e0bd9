"""Inputs of any size for growth.py. Each is one long run, which shows growth that many short ones would hide."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from measuring import GOAL, TEAM, findings

from hive_client import Hive
from hive_client.questions import KINDS, RELATIONS, DeliverAnswer, Delivery, PublishAnswer, RelateAnswer, Related

ROUTINE = "Next I will read"
PANEL_AGENTS = 3


class InstantJudge:
    """Shares all but routine talk, with one sibling."""

    def publish(self, goal: str, focus: str, text: str, source: str) -> PublishAnswer:
        kind = "other" if text.startswith(ROUTINE) else "finding"
        kinds = {each: float(each == kind) for each in KINDS}
        return PublishAnswer(yes=kind == "finding", p=kinds["finding"], kind=kind, kinds=kinds)

    def deliver(self, note: str, kind: str, focuses: Sequence[str]) -> DeliverAnswer:
        return DeliverAnswer(answers=[Delivery(not index, float(not index)) for index in range(len(focuses))])

    def relate(self, goal: str, later: str, earlier: Sequence[object]) -> RelateAnswer:
        return RelateAnswer(answers=[Related("none", {r: float(r == "none") for r in RELATIONS})] * len(earlier))


def talk(messages: int) -> Iterator[tuple[str, str]]:
    """One message in five is a finding."""
    for number, (name, finding) in enumerate(findings(messages)):
        yield name, f"{ROUTINE} module {number} and its tests." if number % 5 else finding


def write_rows(path: Path, rows: Iterable[object]) -> Path:
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def session(folder: Path, messages: int) -> Path:
    """A Claude Code transcript: prose, a tool call and its result, over and over."""

    def lines() -> Iterator[tuple[str, object]]:
        yield "user", GOAL
        for id, (_, text) in enumerate(talk((messages + 1) // 2)):
            call = {"type": "tool_use", "id": str(id), "name": "Bash", "input": {"command": "pytest"}}
            yield "assistant", [{"type": "text", "text": text}, call]
            yield "user", [{"type": "tool_result", "tool_use_id": str(id), "content": f"test_{id}.py passed\n" * 100}]

    rows = ({"type": type, "uuid": str(n), "message": {"content": said}} for n, (type, said) in enumerate(lines()))
    return write_rows(folder / "session.jsonl", rows)


def board(folder: Path, messages: int) -> Path:
    """Played through the real gates, in the place where a hub whose home is `folder` keeps a run named `run`."""
    path = folder / "runs" / "run" / "board.db"
    if not path.exists():
        with Hive(GOAL, judge=InstantJudge(), board=path, budget=messages) as hive:
            agents = {name: hive.agent(name, focus) for name, (focus, _) in TEAM.items()}
            for name, text in talk(messages):
                agents[name].say(text)
                hive.settle()
                agents[name].inbox()
    return path


def labelled_run(folder: Path, messages: int) -> Path:
    def message(id: int, name: str, text: str) -> dict[str, object]:
        said = {"id": id, "agent": name, "text": text}
        if text.startswith(ROUTINE):
            return said | {"share": False, "kind": "other"}
        deliver = {other: not (id + index) % 3 for index, other in enumerate(TEAM) if other != name}
        return said | {"share": True, "kind": "finding", "deliver": deliver, "relate": {}}

    run = {"id": "run", "goal": GOAL, "agents": {name: focus for name, (focus, _) in TEAM.items()}}
    run["messages"] = [message(id, *said) for id, said in enumerate(talk(messages))]
    return write_rows(folder / "labelled.jsonl", [run])


def panel(folder: Path, count: int) -> Path:
    """Makes `folder` a repository. Its agents report `count` findings each, of which one in ten is theirs alone."""
    agents = []
    for agent in range(PANEL_AGENTS):
        found = [
            {"title": text, "status": "accepted", "location": f"app{0 if n % 10 else agent}.py:{n}", "rationale": text}
            for n, (_, text) in enumerate(findings(count))
        ]
        command = ["cp", write_rows(folder / f"{agent}.txt", [found]).name, "found.json"]
        agents.append({"name": f"agent{agent}", "driver": "command", "command": command})
    git = ["git", "-C", folder, "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org"]
    for arguments in (["init", "--initial-branch=main"], ["add", "?.txt"], ["commit", "-m", "Start"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)
    section = {"mode": "multi", "findings": "found*.json", "agents": agents, "judge": {"name": "j", "driver": "local"}}
    return write_rows(folder / "swarm.json", [{"post_process": section}])
