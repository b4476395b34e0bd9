"""The few git operations that the panel needs."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from hive_panel.errors import PanelError

# Hooks and `rebase --exec` export these, and they would point every command at some other repository.
_REDIRECTS = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"}


def identity(name: str) -> dict[str, str]:
    """The environment that makes `name` the author of a commit."""
    parts = {"NAME": name, "EMAIL": f"{name}@hive-panel.invalid"}
    return {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in parts.items()}


@dataclass(frozen=True)
class Change:
    """A file as a commit leaves it. A deleted file has the mode 000000."""

    path: str
    mode: str
    blob: str

    @property
    def shown_path(self) -> str:
        """The path as valid text, which a file's name need not be."""
        return os.fsencode(self.path).decode(errors="replace")

    def deletion(self) -> "Change":
        return Change(self.path, "000000", "0" * len(self.blob))


@dataclass(frozen=True)
class Worktree:
    path: Path
    branch: str | None


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, *args: str, stdin: bytes | IO[bytes] = b"", env: Mapping[str, str] | None = None) -> str:
        """Run git, and return what it printed."""
        return self.output(*args, stdin=stdin, env=env).decode(errors="replace").removesuffix("\n")

    def output(self, *args: str, stdin: bytes | IO[bytes] = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = self._run(args, stdin, env)
        if done.returncode:
            raise PanelError(f"git {args[0]} failed: {(done.stderr or done.stdout).decode(errors='replace').strip()}")
        return done.stdout

    def succeeds(self, *args: str) -> bool:
        return self._run(args).returncode == 0

    def _run(
        self, args: Sequence[str], stdin: bytes | IO[bytes] = b"", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
        return subprocess.run(
            ["git", "-C", str(self.folder), "-c", "protocol.version=2", *args],
            input=stdin if isinstance(stdin, bytes) else None,
            stdin=None if isinstance(stdin, bytes) else stdin,
            env={**inherited, **(env or {})},
            capture_output=True,
            start_new_session=True,  # A signal meant for the launcher must not strand git's lock files.
        )

    @cached_property
    def common_dir(self) -> Path:
        return Path(self("rev-parse", "--path-format=absolute", "--git-common-dir")).resolve()

    @cached_property
    def top_level(self) -> Path | None:
        """The root of the work tree, or None in a bare repository."""
        inside = self("rev-parse", "--is-inside-work-tree") == "true"
        return Path(self("rev-parse", "--show-toplevel")) if inside else None

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names, if any."""
        done = self._run(["rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"])
        commit = done.stdout.decode().strip()
        return commit if done.returncode == 0 and commit.isalnum() else None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.succeeds("merge-base", "--is-ancestor", older, newer)

    def refs(self, prefix: str) -> dict[str, str]:
        lines = self("for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
        return dict(line.split(" ") for line in lines)

    def update_refs(self, commands: Iterable[str]) -> None:
        """Apply `git update-ref --stdin` commands: all of them, or none."""
        script = "\n".join(["start", *commands, "commit\n"])
        self("update-ref", "--no-deref", "-m", "hive-judge panel", "--stdin", stdin=script.encode())

    def worktrees(self) -> list[Worktree]:
        blocks = self("worktree", "list", "--porcelain").strip().split("\n\n")
        entries = [dict(line.partition(" ")[::2] for line in block.split("\n")) for block in blocks]
        return [Worktree(Path(entry["worktree"]), entry.get("branch")) for entry in entries]

    def changes(self, old: str, new: str, *pathspecs: str) -> list[Change]:
        fields = self.output("diff-tree", "-r", "-z", "--no-renames", old, new, "--", *pathspecs).split(b"\0")
        changes = []
        for summary, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, mode, _, blob, _ = summary.decode().split()
            changes.append(Change(os.fsdecode(path), mode, blob))
        return changes

    def files(self, commit: str, glob: str) -> list[Change]:
        """The files of a commit that match a glob."""
        return self.changes(self("hash-object", "-t", "tree", "--stdin"), commit, f":(glob){glob}")

    def commit(self, tree: str, parents: Iterable[str], message: str, author: str) -> str:
        flags = [word for parent in parents for word in ("-p", parent)]
        return self("commit-tree", "--no-gpg-sign", *flags, "-m", message, tree, env=identity(author))
