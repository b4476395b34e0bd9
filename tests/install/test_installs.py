"""Fresh installs outside the checkout. They need a package index, so only `pytest -m install` runs them.

With no extras, pip is free to pick newer releases than it does for the other tests.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.install, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("HIVE_TEST_PYTHON", sys.executable)


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


class Venv:
    def __init__(self, folder):
        self.path, self.home = folder / "venv", folder / "home"
        self.home.mkdir()
        run(PYTHON, "-m", "venv", self.path)

    def offline(self, *command, writable=False, status=0, **variables):
        """With no network but loopback, none of this machine's settings, and only a new home to write in."""
        sandbox = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"]
        sandbox += ["--dev", "/dev", "--proc", "/proc", "--bind", self.home, self.home, "--chdir", self.home]
        sandbox += ["--bind", self.path, self.path] if writable else []
        variables |= {"PATH": f"{self.path}/bin:{os.defpath}", "HOME": self.home, "PIP_CONFIG_FILE": os.devnull}
        return run(*sandbox, *command, status=status, env=variables)

    def passes_first_use(self):
        return self.offline("python", "-I", Path(__file__).with_name("first_use.py")).stderr == ""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files that git would commit, as they are now."""
    folder = tmp_path_factory.mktemp("clone")
    for name in run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "core.compression=0"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Snapshot")
    return folder


def bundle(clone, extras=""):
    run("make", "-C", clone, "bundle", f"EXTRAS={extras}", f"PYTHON={PYTHON}")
    return clone / "dist/bundle"


def test_from_a_git_url_it_works_read_only_with_no_torch_and_no_network(clone, tmp_path):
    venv = Venv(tmp_path)
    run(venv.path / "bin/pip", "install", f"git+{clone.as_uri()}")
    assert venv.passes_first_use()
    refused = venv.offline("hive-judge", "serve", "--home", venv.path / "state", status=1).stderr
    assert re.fullmatch(r"error: cannot write in .*; choose a folder with --home\n", refused)


def test_the_wheel_installs_from_a_bundle_alone_and_a_missing_extra_names_a_command_that_works(clone, tmp_path):
    venv = Venv(tmp_path)
    venv.offline("pip", "install", "--no-index", "--find-links", bundle(clone), "hive-judge", writable=True)
    assert venv.passes_first_use()

    example = clone / "tests/formats/format1/runs.jsonl"
    for extra, command in [
        ("train", ["hive-judge", "train", example, "--out", "judge"]),
        ("ray", ["hive-judge", "serve", "--ray", "auto"]),
        ("langchain", ["python", "-c", "import hive_client.adapters.langchain"]),
        ("langchain", ["python", "-c", "import hive_client.adapters.langgraph"]),
        ("openai-agents", ["python", "-c", "import hive_client.adapters.openai_agents"]),
        ("pydantic-ai", ["python", "-c", "import hive_client.adapters.pydantic_ai"]),
        ("claude-agent-sdk", ["python", "-c", "import judge_server.agent_tools.sdk"]),
        ("mcp", ["hive-judge", "mcp"]),
    ]:
        said = venv.offline(*command, status=1).stderr
        assert said.endswith(f"pip install 'hive-judge[{extra}]'\n")
        assert command[0] == "python" or "Traceback" not in said

    advice = shlex.split(said[said.index("pip install") :])
    venv.offline(*advice, writable=True, PIP_NO_INDEX="1", PIP_FIND_LINKS=bundle(clone, "mcp"))
    venv.offline("python", "-c", "import judge_server.mcp.stdio")
