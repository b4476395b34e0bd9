"""The real command, in a process of its own, and the examples."""

import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from hive_client import connect
from judge_server.home import default_home
from tests.client.support import team
from tests.conftest import serving

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_run_and_its_agents_survive_a_kill_and_it_can_then_be_archived_and_removed(hive_judge):
    with serving() as (url, token, _), connect(url, token, run="night", goal="Export", timeout=90) as hive:
        a, _ = team(hive, "a", "b")
        a.say("The zebra column is null in every exported row.")
        hive.settle()
        a.send("b", "hello")
        reader = connect(url, hive.token("b"), timeout=90)
        b = reader.agent("b")
        unacknowledged = b.inbox(ack=False)
    with reader, ThreadPoolExecutor() as pool:
        while_down = pool.submit(b.inbox)
        with serving("--port", httpx.URL(url).port) as again:
            assert (again[:2], while_down.result()) == ((url, token), unacknowledged)
            assert "hello" in [item.note.text for item in unacknowledged]
            hive_judge("runs", "archive", "night", "--hub", url)
            [listed] = json.loads(hive_judge("runs", "list", "--json", "--hub", url).stdout)
            assert (listed["id"], listed["archived"], listed["messages"]) == ("night", True, 1)
            hive_judge("runs", "remove", "night", "--hub", url, input="y\n")
    assert not [path for path in default_home().rglob("*") if path.is_file() and b"zebra" in path.read_bytes()]


def test_the_printed_link_opens_the_dashboard_and_the_panel(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    with serving("--panel", tmp_path) as (url, token, _), httpx.Client(trust_env=False, timeout=60) as http:
        assert http.get(f"{url}/panel").status_code == 401
        play = [sys.executable, EXAMPLES / "dashboard/play.py", "--hub", url, "--home", default_home(), "--pause", "0"]
        subprocess.run(play, check=True, capture_output=True)
        assert "checkout times out" in http.get(f"{url}/?token={token}", follow_redirects=True).text
        assert http.get(f"{url}/panel").status_code == 200


def test_a_shell_script_with_only_curl_takes_part_beside_python_agents(hosted, hive, tmp_path):
    (tmp_path / "curl").symlink_to(shutil.which("curl"))
    environment = {"PATH": str(tmp_path), "HIVE_JUDGE_URL": hosted.url, "HIVE_JUDGE_TOKEN": hosted.token}
    python, bystander = team(hive, "python", "bystander")
    said = '! "C:\\tmp" is $(full) & read-only\n@python'
    command = [shutil.which("bash"), EXAMPLES / "curl/agent.sh", hive.run.id, "shell", "shell work", said]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as script:
        assert [(item.note.agent, item.note.text) for item in python.inbox(wait=30)] == [("shell", said)]
        python.say("! use [/var/tmp] @shell")
        printed = script.stdout.read()
    [item] = [item for event, item in hive.history().items() if event.agent == "shell"]
    assert (script.returncode, printed) == (0, f"{item}\n")
    assert hive.agent("shell").inbox() == bystander.inbox() == []


def test_the_python_example_in_the_manual_runs(hosted):
    [example] = re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / "docs/hub.md").read_text("utf-8"), re.DOTALL)
    default_home().joinpath("token").write_text(f"{hosted.token}\n")
    exec(example.replace("http://127.0.0.1:8700", hosted.url).replace("~/.hive-judge", str(default_home())), {})
    assert [run.messages for run in hosted.hub.runs() if "test_sync" in run.goal] == [1]
