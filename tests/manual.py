"""The examples on the pages under docs/, and a shell to run them in."""

import re
import shlex
import subprocess
from pathlib import Path

from tests.conftest import COMMAND

ROOT = Path(__file__).parents[1]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def shell(script, status=0):
    """Stops at the first command that fails. Returns what was printed."""
    command = f'hive-judge() {{ {shlex.join(COMMAND)} "$@"; }}\n{script}'
    done = subprocess.run(["bash", "-ec", command], capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
    return done.stdout
