"""The two ways a judged result leaves its run: onto `agent-work`, or into the branch that is checked out."""

import os
from dataclasses import dataclass
from pathlib import Path

from hive_panel.errors import PanelError, PromotionRefused
from hive_panel.git import Git
from hive_panel.store import BRANCH, Run, file_lock

KEPT = "refs/swarm-kept/agent-work/"
"""Outside every run, so that `clean` never takes what `promote --replace` displaced."""


@dataclass(frozen=True)
class Landing:
    """Where a result went."""

    branch: str
    commit: str
    moved: bool
    """False if the branch had it already."""
    kept: str | None = None
    """The ref that holds the branch's old tip."""

    def __str__(self) -> str:
        said = f"{self.branch} {'now holds' if self.moved else 'already holds'} the result, {self.commit[:12]}."
        return f"{said} Its old tip is kept as {self.kept}." if self.kept else said


def branch_tip(git: Git) -> str | None:
    return git.refs(BRANCH).get(BRANCH)


def promote(run: Run, *, replace: bool = False) -> Landing:
    git, record = run.git, run.read()
    if not (result := record.result):
        raise PromotionRefused(f"run {run.id} has nothing to promote: {record.obstacle}")
    again = f"hive-judge panel promote {run.id}"
    with file_lock(git, "branches"):
        tip = branch_tip(git)
        if tip and git.is_ancestor(result, tip):
            return Landing("agent-work", result, moved=False)
        if place := _checked_out_in(git):
            raise PromotionRefused(f"agent-work is checked out in {place}. Switch branch there, then run `{again}`.")
        displaces = tip is not None and not git.is_ancestor(tip, record.base)
        moved = tip not in (None, record.branch_at_start, record.base)
        if (displaces or moved) and not replace:
            why = "has moved since the run began" if moved else "holds an earlier result that the run's base lacks"
            raise PromotionRefused(
                f"agent-work {why}, so it was left alone. Compare with `git diff agent-work {result[:12]}`. "
                f"`{again} --replace` moves it and keeps the old tip under a ref."
            )
        kept = f"{KEPT}{tip}" if displaces or moved else None
        swap = f"update {BRANCH} {result} {tip}" if tip else f"create {BRANCH} {result}"
        try:
            git.update_refs([swap, *([f"update {kept} {tip}"] if kept else [])])
        except PanelError as error:
            raise PromotionRefused(f"agent-work was left alone ({error}). Look at it, then run `{again}`.") from error
    return Landing("agent-work", result, moved=True, kept=kept)


def harvest(run: Run) -> Landing:
    git, record = run.git, run.read()
    if not (result := record.result):
        raise PanelError(f"run {run.id} has nothing to harvest: {record.obstacle}")
    if git.top_level is None:
        raise PanelError("a bare repository has no work tree to harvest into")
    with file_lock(git, "branches"):
        branch = git("branch", "--show-current")
        if branch and git.is_ancestor(result, "HEAD"):
            return Landing(branch, result, moved=False)
        _check_work_tree(git, branch, result)
        try:
            git("merge", "--ff", "--no-squash", "--commit", "-m", f"Merge the result of panel run {run.id}", result)
        except PanelError as error:
            if git.resolve("MERGE_HEAD"):
                git("merge", "--abort")
            raise PanelError(f"nothing was merged; to do it by hand, `git merge {result[:12]}`. {error}") from error
    return Landing(branch, result, moved=True)


def _check_work_tree(git: Git, branch: str, result: str) -> None:
    if branch in ("", "agent-work"):
        raise PanelError("switch to the branch that should take the result; agent-work moves only by promotion")
    if git("--no-optional-locks", "status", "--porcelain", "--untracked-files=normal") or git.resolve("MERGE_HEAD"):
        raise PanelError(f"{git.folder} has uncommitted changes: commit or stash them, then harvest again")
    # git merge overwrites ignored files without a word.
    added = git.output("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", result).split(b"\0")[:-1]
    for path in map(os.fsdecode, added):
        for part in (Path(path), *Path(path).parents):
            on_disk = git.folder / part
            in_the_way = on_disk.is_symlink() or on_disk.is_file() or (on_disk.exists() and part == Path(path))
            if in_the_way and git.succeeds("check-ignore", "--quiet", "--", str(part)):
                raise PanelError(f"the result would overwrite the ignored file {part}: move it, then harvest again")


def _checked_out_in(git: Git) -> Path | None:
    """A work tree that has `agent-work` checked out, or is in the middle of rebasing it."""
    for worktree in git.worktrees():
        if worktree.branch == BRANCH:
            return worktree.path
    for glob in ("rebase-*/head-name", "worktrees/*/rebase-*/head-name"):
        for marker in git.common_dir.glob(glob):
            if marker.read_bytes().strip() == BRANCH.encode():
                return marker.parent
    return None
