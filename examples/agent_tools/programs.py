"""For each real program: how to start it against a scripted model, and how that model calls its tools."""

import json
import sys
from pathlib import Path


class ClaudeCode:
    connects = "claude-code"
    background = True

    def start(self, goal: str, home: Path, model: str, hub: str) -> tuple[list[str], dict[str, str]]:
        return ["claude", "-p", goal, "--permission-mode", "default"], self.variables(model)

    def variables(self, model: str) -> dict[str, str]:
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": model, "ANTHROPIC_API_KEY": "made-up", **quiet}

    def spawn(self, name: str, task: str) -> dict:
        given = {"description": name, "prompt": task, "subagent_type": "general-purpose"}
        return {"name": "Agent", "input": {**given, "run_in_background": self.background}}

    def shell(self, command: str) -> dict:
        return {"name": "Bash", "input": {"command": command}}


class AgentSdk(ClaudeCode):
    connects = None
    background = False

    def start(self, goal: str, home: Path, model: str, hub: str) -> tuple[list[str], dict[str, str]]:
        return [sys.executable, str(Path(__file__).with_name("sdk_agent.py")), goal, hub], self.variables(model)


class Codex:
    """With its default model, which runs tools from JavaScript and names its sub-agents."""

    connects = "codex"
    settings = ""

    def start(self, goal: str, home: Path, model: str, hub: str) -> tuple[list[str], dict[str, str]]:
        provider = f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{model}/v1"\nenv_key = "KEY"\n'
        (home / ".codex" / "config.toml").write_text(f'{self.settings}model_provider = "scripted"\n{provider}')
        # The only hooks are ours and the only command is `echo`, so this run needs neither review nor sandbox.
        unattended = ["--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access", "--skip-git-repo-check"]
        return ["codex", "exec", *unattended, goal], {"KEY": "made-up"}

    def spawn(self, name: str, task: str) -> dict:
        arguments = json.dumps({"task_name": name.replace(" ", "_"), "message": task})
        return {"namespace": "collaboration", "name": "spawn_agent", "arguments": arguments}

    def shell(self, command: str) -> dict:
        script = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return {"type": "custom_tool_call", "name": "exec", "input": script}


class CodexOtherModel(Codex):
    """With a model that it does not know, Codex offers its older tools."""

    settings = 'model = "scripted"\n'

    def spawn(self, name: str, task: str) -> dict:
        return {"namespace": "multi_agent_v1", "name": "spawn_agent", "arguments": json.dumps({"message": task})}

    def shell(self, command: str) -> dict:
        return {"name": "exec_command", "arguments": json.dumps({"cmd": command})}


PROGRAMS = {"claude-code": ClaudeCode(), "sdk": AgentSdk(), "codex": Codex(), "codex-other-model": CodexOtherModel()}
