import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

# A Serve replica listens on every interface, whatever it is told. And no process of the cluster outlives this sandbox.
ISOLATED = ["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap, to keep Ray on loopback")
@pytest.mark.timeout(700)
def test_replicas_answer_as_one_process_does_and_a_killed_one_loses_no_question(tmp_path):
    scenario = [Path(__file__).with_name("on_a_cluster.py"), "--basetemp", tmp_path / "inner", "--tb=short"]
    command = ["bwrap", *ISOLATED, sys.executable, "-m", "pytest", *scenario]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("address", ["local", "ray://127.0.0.1:10001", "127.0.0.1:99999"])
def test_only_a_running_cluster_is_accepted(hive_judge, address):
    assert "HOST:PORT" in hive_judge("serve", "--port", 0, "--ray", address, status=1).stderr


def test_a_cluster_that_is_down_is_reported(hive_judge):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        done = hive_judge("serve", "--port", 0, "--ray", address, status=1, timeout=120)
    assert f"error: cannot join the Ray cluster at {address}" in done.stderr


def test_replicas_need_a_cluster(hive_judge):
    assert "--replicas needs --ray" in hive_judge("serve", "--replicas", 2, status=1, timeout=60).stderr


@pytest.mark.parametrize(
    ("before", "printed"),
    [("pass", "0 False"), ("sys.modules['ray'] = None", "pip install 'hive-judge[ray]'")],
    ids=["usage statistics and uploads are off", "a missing extra is named"],
)
def test_importing(before, printed):
    settings = "os.environ['RAY_USAGE_STATS_ENABLED'], ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV"
    script = f"import os, sys; {before}; import judge_server.cluster, ray; print({settings})"
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "1"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert (done.stdout or done.stderr).strip().endswith(printed)
