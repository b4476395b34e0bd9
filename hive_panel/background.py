"""Starts a rerun that outlives the page or terminal that asked for it."""

import os
import subprocess
import sys
import threading
from pathlib import Path

from hive_client.errors import HiveError
from hive_panel.errors import PanelError
from hive_panel.panel import Panel

_STARTED = "started"


def start_rerun(repo: Path, run_id: str, name: str) -> None:
    """Rerun an agent or the judge in a process of its own. Returns once it has begun, or raises its refusal."""
    launcher = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(repo), run_id, name],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert launcher.stdout
    with launcher.stdout:
        answer = launcher.stdout.read().decode(errors="replace")
    threading.Thread(target=launcher.wait, daemon=True).start()
    if answer != _STARTED:
        raise PanelError(answer or f"the launcher failed: try `hive-judge panel rerun {run_id} {name}`")


def _answer(text: str) -> None:
    """Tell the parent, and let go of the pipe that it is waiting on."""
    os.write(1, text.encode(errors="replace"))
    os.dup2(2, 1)


if __name__ == "__main__":
    try:
        Panel(sys.argv[1]).rerun(sys.argv[2], sys.argv[3], on_start=lambda run_id: _answer(_STARTED))
    except (HiveError, OSError) as error:
        _answer(str(error))
