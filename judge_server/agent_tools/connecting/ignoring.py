"""Keeping a file that holds a token out of git."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from hive_client.errors import HiveError

_PATTERN_SYNTAX = re.compile(r"[\\*?\[]")


def could_be_committed(path: Path) -> bool:
    return _git(path, "rev-parse", "--show-toplevel") is not None and _git(path, "check-ignore", str(path)) is None


def keep_out_of_git(path: Path) -> None:
    """Have git ignore a file, in this clone alone."""
    if _git(path, "ls-files", "--error-unmatch", "--", str(path)) is not None:
        raise HiveError(f"git tracks {path}, so no token can go there; `git rm --cached` it first")
    if could_be_committed(path):
        exclude = Path(_git(path, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude") or "")
        exclude.parent.mkdir(exist_ok=True)
        inside = (_git(path, "rev-parse", "--show-prefix") or "") + path.relative_to(_existing(path)).as_posix()
        with exclude.open("ab") as file:
            file.write(b"\n/" + os.fsencode(_PATTERN_SYNTAX.sub(r"\\\g<0>", inside)) + b"\n")
    if could_be_committed(path):
        raise HiveError(f"a rule in .gitignore keeps git from ignoring {path}, so no token can go there")


def _git(near: Path, *arguments: str) -> str | None:
    """What git prints, in the nearest folder that exists. None if it fails or is not installed."""
    if not shutil.which("git"):
        return None
    done = subprocess.run(["git", *arguments], cwd=_existing(near), capture_output=True, check=False)
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None


def _existing(path: Path) -> Path:
    return next(parent for parent in path.parents if parent.is_dir())
