"""The folder in which a server keeps its state. Everything in it is private to its owner."""

import os
import secrets
import tempfile
from pathlib import Path

from hive_client.errors import HiveError

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
TOKEN_FILE = "token"


def default_home() -> Path:
    return Path(os.environ.get("HIVE_JUDGE_HOME") or Path.home() / ".hive-judge")


class Home:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or default_home()
        try:
            self.path.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()
        except OSError as error:
            raise HiveError(f"cannot write in {self.path} ({error.strerror}); choose a folder with --home") from error

    def secret(self, name: str) -> str:
        """The secret in the file of this name, which is made on first use."""
        path = self.path / name
        path.touch(PRIVATE_FILE)
        if path.stat().st_mode & 0o077:
            path.chmod(PRIVATE_FILE)
        if not path.read_text(encoding="utf-8-sig").strip():
            path.write_text(secrets.token_urlsafe(32) + "\n", encoding="utf-8")
        return path.read_text(encoding="utf-8-sig").strip()
