import subprocess

import pytest

from hive_panel import PanelError, PromotionRefused
from tests.panel.support import ACCEPT, agent

A = agent("a", ACCEPT)


def test_promoting_twice_is_harmless_even_after_the_branch_went_on(repo, panel, run):
    assert run(A).result == repo.tip()
    later = repo.commit_on_agent_work({"later.txt": ""})
    assert not panel.promote("one", replace=True).moved
    assert repo.tip() == later


@pytest.mark.parametrize(
    ("agents", "judge", "why"),
    [
        ([A], None, "no judge"),
        ([A], agent("judge", "echo x > x.txt; exit 1"), "judge has not succeeded"),
        ([A], agent("judge", "true"), "judge changed nothing"),
        ([A, agent("b", "exit 1")], agent("judge", "echo x > x.txt"), "b did not succeed"),
    ],
)
def test_only_a_judged_result_is_promoted_or_harvested(repo, panel, run, agents, judge, why):
    run(*agents, judge=judge)
    if judge:
        panel.rerun("one")
    with pytest.raises(PromotionRefused, match=why):
        panel.promote("one", replace=True)
    with pytest.raises(PanelError, match=why):
        panel.harvest("one")
    assert (repo.tip(), repo.tip("refs/heads/main")) == (None, repo.base)


def test_a_branch_that_is_checked_out_or_being_rebased_is_left_alone(repo, panel, run, tmp_path):
    repo.git("worktree", "add", "-b", "agent-work", str(tmp_path / "elsewhere"))
    assert "checked out in" in run(A).summary
    subprocess.run(["git", "rebase", "--root", "--exec", "false"], cwd=tmp_path / "elsewhere", capture_output=True)
    with pytest.raises(PromotionRefused, match="checked out in"):
        panel.promote("one", replace=True)
    assert repo.tip() == repo.base


def test_a_branch_behind_the_base_is_moved_forward(repo, run):
    repo.git("branch", "agent-work")
    repo.commit({"new.txt": ""})
    assert run(A).result == repo.tip()


def test_harvest_merges_the_judges_result_and_no_agents_commit(repo, panel, run):
    status = run(A, agent("b", f"{ACCEPT}; echo mine > b.txt"))
    repo.commit({"meanwhile.txt": ""})
    assert panel.harvest("one").moved
    assert repo.files("main") == ["PANEL_SUMMARY.md", "app.py", "findings/reconciled.json", "meanwhile.txt", "task.md"]
    assert status.seats[1].commit not in repo.git("rev-list", "main")
    assert not panel.harvest("one").moved


@pytest.mark.parametrize(
    ("name", "why"), [("app.py", "uncommitted"), ("new", "uncommitted"), ("PANEL_SUMMARY.md", "ignored")]
)
def test_harvest_never_touches_a_dirty_work_tree(repo, panel, run, name, why):
    run(A)
    head = repo.commit({".gitignore": "PANEL_*\n"})
    (repo.path / name).write_text("mine")
    with pytest.raises(PanelError, match=why):
        panel.harvest("one")
    assert ((repo.path / name).read_text(), repo.git("rev-parse", "HEAD")) == ("mine", head)


def test_a_harvest_that_conflicts_leaves_no_trace(repo, panel, run):
    run(A)
    head = repo.commit({"PANEL_SUMMARY.md": "mine"})
    with pytest.raises(PanelError, match="nothing was merged"):
        panel.harvest("one")
    assert (repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")) == ("", head)


def test_a_branch_that_was_deleted_to_make_way_is_made_again(repo, panel, run):
    repo.commit_on_agent_work({"theirs.txt": ""})
    status = run(A)
    repo.git("branch", "--move", "agent-work", "theirs")
    assert panel.promote("one").moved
    assert repo.tip() == status.result
