"""Changing a JSON settings file that belongs to another program."""

import copy
import difflib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, TypeVar

from hive_client.errors import HiveError, InvalidInput
from hive_client.text import mask

Part = TypeVar("Part", dict[str, Any], list[Any])

_PATTERN_SYNTAX = re.compile(r"[\\*?\[]")


class SettingsFile:
    """Change `settings`, then `save`. A file that is not there is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()  # a link into a dotfiles folder stays a link
        try:
            text = self.path.read_text(encoding="utf-8-sig") if self.path.exists() else ""
            self.settings: dict[str, Any] = json.loads(text.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{path} is not valid JSON ({error}); it was left as it is") from error
        if not isinstance(self.settings, dict):
            raise InvalidInput(f"{path} does not hold a JSON object; it was left as it is")
        self._saved = copy.deepcopy(self.settings)

    def part(self, empty: Part, *keys: str) -> Part:
        """The object or list at these keys, which is made if it is missing."""
        parent = self.part({}, *keys[:-1]) if keys[1:] else self.settings
        found = parent.setdefault(keys[-1], empty)
        if not isinstance(found, type(empty)):
            kind = "an object" if isinstance(empty, dict) else "a list"
            raise InvalidInput(f"`{'.'.join(keys)}` in {self.path} is not {kind}; the file was left as it is")
        return found

    def get(self, *keys: str) -> Any:
        found: Any = self.settings
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def discard(self, *keys: str) -> None:
        """Remove a value, and the objects that this leaves empty."""
        parent = self.get(*keys[:-1])
        if isinstance(parent, dict) and keys[-1] in parent:
            del parent[keys[-1]]
            if not parent and keys[1:]:
                self.discard(*keys[:-1])

    def diff(self) -> str:
        """Empty if nothing has changed. Other sections may hold the user's keys, so they are not shown."""
        changed = [key for key in self._saved | self.settings if self._saved.get(key) != self.settings.get(key)]
        before, after = (
            _text({key: side[key] for key in changed if key in side}).splitlines()
            for side in (self._saved, self.settings)
        )
        return mask("\n".join(difflib.unified_diff(before, after, str(self.path), str(self.path), lineterm="")))

    def save(self, *, private: bool = False) -> None:
        """Replace the file in one step. A new or `private` one can be read only by its owner."""
        if self.settings == self._saved:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.path.parent) as folder:
            draft = Path(folder, self.path.name)
            draft.touch(0o600)
            draft.write_text(_text(self.settings), encoding="utf-8", errors="backslashreplace")
            if self.path.exists() and not private:
                shutil.copymode(self.path, draft)
            draft.replace(self.path)


def is_tracked(path: Path) -> bool:
    return _git(path, "ls-files", "--error-unmatch", "--", str(path)) is not None


def could_be_committed(path: Path) -> bool:
    return _git(path, "rev-parse", "--show-toplevel") is not None and _git(path, "check-ignore", str(path)) is None


def keep_out_of_git(path: Path) -> None:
    """Have git ignore a file, in this clone alone."""
    if is_tracked(path):
        raise HiveError(f"git tracks {path}, so no token can go there; `git rm --cached` it first")
    if could_be_committed(path):
        exclude = Path(_git(path, "rev-parse", "--path-format=absolute", "--git-path", "info/exclude") or "")
        exclude.parent.mkdir(exist_ok=True)
        inside = path.relative_to(_git(path, "rev-parse", "--show-toplevel") or "").as_posix()
        with exclude.open("ab") as file:
            file.write(b"\n/" + os.fsencode(_PATTERN_SYNTAX.sub(r"\\\g<0>", inside)) + b"\n")
    if could_be_committed(path):
        raise HiveError(f"a rule in .gitignore keeps git from ignoring {path}, so no token can go there")


def _git(near: Path, *arguments: str) -> str | None:
    """What git prints, in the nearest folder that exists. None if it fails or is not installed."""
    if not shutil.which("git"):
        return None
    folder = next(parent for parent in near.parents if parent.is_dir())
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    return os.fsdecode(done.stdout).strip() if done.returncode == 0 else None


def _text(settings: dict[str, Any]) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
