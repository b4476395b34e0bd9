"""Three sub-agents of the real Claude Code, Codex or Claude Agent SDK share a finding through a hub.

The model and the judge follow a script, so it needs no account. It runs in a temporary home folder.

    python examples/agent_tools/play.py claude-code|sdk|codex|codex-other-model [--hub-down]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import closing
from pathlib import Path

from programs import PROGRAMS
from scripted_model import ScriptedModel, Turn

from hive_client.questions import KINDS, RELATIONS, DeliverAnswer, Delivery, PublishAnswer, RelateAnswer, Related
from judge_server import serving
from judge_server.access import Access
from judge_server.agent_tools.routes import mount_hooks
from judge_server.app import guarded_app
from judge_server.home import Home
from judge_server.hub import Hub, mount_hub

GOAL = "Find why test_sync fails only on CI."
TASKS = {
    "read runner config": "Read the CI config and the runner image.",
    "reproduce locally": "Reproduce the failure locally with pytest.",
    "proofread docs": "Proofread the contributor docs.",
}
CI, REPRO, DOCS = TASKS.values()
FINDING = "The runner image sets TZ=UTC; laptops use local time."
LATE_FINDING = "With that time zone it fails here too, so the image version is not the cause."
REPORT = "The workflow pins ubuntu-24.04 and exports nothing else."
WANTED_BY = {FINDING: "locally", LATE_FINDING: "runner"}


class ScriptedJudge:
    def publish(self, goal, focus, text, source="said"):
        kinds = {kind: float(kind == "finding") for kind in KINDS}
        return PublishAnswer(yes=text in WANTED_BY, p=float(text in WANTED_BY), kind="finding", kinds=kinds, model="")

    def deliver(self, note, kind, focuses):
        wanted = [WANTED_BY[note] in focus for focus in focuses]
        return DeliverAnswer(answers=[Delivery(yes, float(yes)) for yes in wanted], model="")

    def relate(self, goal, later, earlier):
        unrelated = Related("none", {relation: float(relation == "none") for relation in RELATIONS})
        return RelateAnswer(answers=[unrelated] * len(earlier), model="")


def script(program, hub: Hub | None) -> dict[str, list[Turn]]:
    def logged(type: str, times: int):
        def check() -> bool:
            for run in hub.runs():
                with hub.open(run.id) as board:
                    return board.settling()() and sum(event.type == type for event in board.events()) >= times
            return False

        return check if hub else lambda: True

    step = (program.shell("echo checked"),)
    return {
        CI: [Turn(FINDING, step, logged("joined", 4)), Turn(REPORT, after=logged("note", 2)), Turn("No change.")],
        REPRO: [Turn("Running the test.", step, logged("note", 1)), Turn(LATE_FINDING)],
        DOCS: [Turn("Reading the docs.", step, logged("note", 1)), Turn("The docs are fine.")],
        GOAL: [
            Turn("I will split this in three.", tuple(program.spawn(*task) for task in TASKS.items())),
            Turn("Collecting the reports.", step, logged("left", 3)),
        ],
    }


def play(program, folder: Path, hub_down: bool) -> dict[str, list[str]]:
    """Each agent's requests to the model, by its prompt."""
    environment = {"HOME": str(folder), "PATH": os.environ["PATH"]}
    os.environ.update(CLAUDE_CONFIG_DIR=str(folder / ".claude"), CODEX_HOME=str(folder / ".codex"))
    home, app, project = Home(folder / ".hive-judge"), guarded_app(Access()), folder / "project"
    project.mkdir()

    def run(command: list[str], **variables: str) -> None:
        options = {"cwd": project, "env": environment | variables, "stdin": subprocess.DEVNULL, "stdout": sys.stderr}
        subprocess.run(command, check=True, timeout=240, **options)

    with closing(Hub(home, ScriptedJudge())) as hub, serving.listen("127.0.0.1", 0) as port, ScriptedModel() as model:
        mount_hub(app, hub)
        mount_hooks(app, home)
        url, model.script = serving.url_of(port), script(program, None if hub_down else hub)
        threading.Thread(target=model.serve_forever, daemon=True).start()
        if hub_down:
            port.close()
        else:
            threading.Thread(target=serving.http_server(app).run, args=([port],), daemon=True).start()
        if program.connects:
            run([sys.executable, "-m", "hive_cli", "connect", program.connects, "--hub", url])
        command, variables = program.start(GOAL, folder, model.url, url)
        run(command, **variables)
        model.shutdown()
        return model.requests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--hub-down", action="store_true", help="see that the agents work on without it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        requests = play(PROGRAMS[arguments.program], Path(folder), arguments.hub_down)
    print("The agent that reproduces has the finding in its next request:", FINDING in requests[REPRO][1])
    print("The agent that proofreads has it in any:", FINDING in "".join(requests[DOCS]))
    print("The CI agent is called back with a late finding:", LATE_FINDING in requests[CI][-1])
    print("Its own tool call ran:", "checked" in requests[CI][1].replace("echo checked", ""))
    print("The lead has its report:", REPORT in requests[GOAL][-1])


if __name__ == "__main__":
    main()
