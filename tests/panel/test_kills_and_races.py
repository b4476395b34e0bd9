import itertools
import multiprocessing
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from hive_panel import Panel, PromotionRefused
from hive_panel.git import Git
from tests.conftest import wait_until
from tests.panel.killed_launcher import run_until_killed
from tests.panel.support import ACCEPT, REJECT, Repo, agent, outcomes

AGENTS = agent("a", ACCEPT), agent("b", f"{REJECT}; git commit -am triaged")


def killed_at(step, repo, replace=False):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["hive_panel", "pytest"])
    launcher = processes.Process(target=run_until_killed, args=(step, repo.path, repo.config, replace))
    launcher.start()
    launcher.join()
    assert launcher.exitcode in (0, -signal.SIGKILL)
    return launcher.exitcode != 0


def test_a_launcher_killed_at_any_step_resumes_to_the_same_result(repo, run, tmp_path):
    run(*AGENTS)
    expected = repo.git("rev-parse", "agent-work^{tree}")
    for step in itertools.count(1):
        trial = Repo(tmp_path / f"step{step}")
        trial.configure(*AGENTS)
        if not killed_at(step, trial):
            break
        panel = Panel(trial.path, classifier=None)
        finished = {seat.name: seat.commit for run in panel.runs() for seat in run.seats if seat.exit_code == 0}
        status = panel.run(trial.config, base="main", run_id="one", resume=True)
        assert status.promoted, step
        assert trial.git("rev-parse", "agent-work^{tree}") == expected, step
        assert finished.items() <= {seat.name: trial.tip(seat.ref) for seat in status.seats}.items(), step
    assert step > 20


def test_a_launcher_killed_while_replacing_a_run_loses_neither(repo, run, tmp_path):
    old = run(agent("old", ACCEPT)).seats[0].commit
    repo.configure(*AGENTS)
    shutil.copytree(repo.path, tmp_path / "before")
    for step in range(1, 5):
        assert killed_at(step, repo, replace=True)
        status = Panel(repo.path, classifier=None).run(repo.config, base="main", run_id="one", replace=True)
        assert status.result
        assert repo.tip("refs/swarm-runs/one.replaced-1/post/old") == old
        shutil.rmtree(repo.path)
        shutil.copytree(tmp_path / "before", repo.path)


def test_what_an_agent_had_done_when_its_launcher_died_is_kept(repo, panel, live_run):
    live_run.kill()
    live_run.wait()
    assert "--resume" in panel.status().summary
    assert panel.run(repo.configure(agent("slow", ACCEPT)), run_id="live", resume=True).promoted
    assert "half.txt" in repo.files(repo.tip("refs/swarm-runs/live/earlier/slow"))
    assert "half.txt" not in repo.files("refs/swarm-runs/live/post/slow")


def test_the_home_that_holds_a_login_goes_when_the_launcher_is_killed(repo, live_run):
    [home] = repo.path.glob(".git/**/seats/slow/attempt-1/home")
    (home / ".codex").mkdir()
    (home / ".codex/auth.json").write_text("a login")
    live_run.kill()
    wait_until(lambda: not home.exists())
    assert (home.parent / "work/half.txt").exists()


def test_of_two_launchers_racing_for_one_id_one_runs_and_one_is_refused(repo, panel):
    config = repo.configure(*AGENTS)
    launchers = [repo.spawn("run", "--config", config, "--base", "main", "--run-id", "one") for _ in range(2)]
    (won, _), (lost, said) = sorted((launcher.wait(), launcher.communicate()[0]) for launcher in launchers)
    assert (won, lost) == (0, 1)
    assert "run one exists" in said or "run one is live" in said
    assert [seat.attempt for seat in panel.status().seats] == [1, 1, 1]
    assert panel.status().promoted


def test_of_two_runs_racing_for_one_promotion_one_wins_and_neither_is_lost(repo, panel, run):
    repo.git("switch", "-c", "agent-work")  # Holds both promotions back.
    results = {name: run(agent("a", script), run_id=name).result for name, script in [("x", ACCEPT), ("y", REJECT)]}
    repo.git("switch", "main")
    launchers = {name: repo.spawn("promote", name) for name in results}
    said = {name: launcher.communicate()[0] for name, launcher in launchers.items()}
    winner, loser = sorted(results, key=lambda name: launchers[name].returncode)
    assert repo.tip() == results[winner]
    assert "--replace" in said[loser]
    assert repo.tip(f"refs/swarm-runs/{loser}/judge") == results[loser]

    repo.git("branch", "--force", "agent-work", repo.commit({"third.txt": ""}))
    third = repo.tip()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: panel.promote(name, replace=True), results))
    assert {repo.tip(), *repo.tip("refs/swarm-kept").split()} == {third, *results.values()}


def test_a_branch_that_moves_at_the_last_moment_is_not_overwritten(repo, panel, run, monkeypatch):
    repo.git("switch", "-c", "agent-work")
    assert outcomes(run(*AGENTS))["judge"] == "exited 0"
    repo.git("switch", "main")
    update_refs, theirs = Git.update_refs, []

    def just_after_another_tool(git, commands):
        theirs.append(repo.commit_on_agent_work({"theirs.txt": ""}))
        update_refs(git, commands)

    monkeypatch.setattr(Git, "update_refs", just_after_another_tool)
    with pytest.raises(PromotionRefused, match="left alone"):
        panel.promote("one", replace=True)
    assert [repo.tip()] == theirs
