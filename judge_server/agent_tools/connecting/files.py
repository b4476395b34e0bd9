"""Changing a JSON settings file that belongs to another program."""

import copy
import difflib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any, TypeVar

from hive_client.errors import InvalidInput
from hive_client.text import mask

Part = TypeVar("Part", dict[str, Any], list[Any])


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


def _text(settings: dict[str, Any]) -> str:
    return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
