"""The example, with the makers' own builds, in a network namespace that has only loopback."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

PLAY = Path(__file__).parents[2] / "examples" / "agent_tools" / "play.py"
ISOLATED = ["--unshare-net", "--unshare-pid", "--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc"]

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap, to keep the programs offline")


def play(*arguments):
    programs = [("claude_agent_sdk", "_bundled"), ("codex_cli_bin", "bin")]
    path = [str(Path(find_spec(package).origin).parent / folder) for package, folder in programs]
    command = [shutil.which("bwrap"), *ISOLATED, sys.executable, PLAY, *arguments]
    done = subprocess.run(command, env={"PATH": os.pathsep.join([*path, os.defpath])}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [line.endswith(": True") for line in done.stdout.splitlines()]


@pytest.mark.parametrize("program", ["claude-code", "sdk", "codex", "codex-other-model"])
def test_a_finding_reaches_only_the_sibling_who_needs_it_and_a_last_call_costs_no_report(program):
    needs_it, does_not, called_back, tool_ran, lead_has_report = play(program)
    assert (needs_it, does_not) == (True, False)
    assert (called_back, tool_ran, lead_has_report) == (True, True, True)


def test_claude_code_works_on_while_the_hub_is_down():
    assert play("claude-code", "--hub-down") == [False, False, False, True, True]
