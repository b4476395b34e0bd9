import json
import shutil
from pathlib import Path

import pytest

from hive_client.errors import InvalidInput
from hive_panel import Panel, PanelError, RunExists, RunIsLive, RunNotFound
from tests.panel.support import ACCEPT, REJECT, agent, outcomes

A, B = agent("a", ACCEPT), agent("b", ACCEPT)


def test_a_second_opinion_starts_from_the_first_runs_base(repo, panel, run):
    first = run(A, B)
    repo.git("merge", "agent-work")  # Now both main and agent-work hold the finished triage.
    second = panel.run(repo.configure(agent("c", REJECT)), base_of="one", run_id="two")
    assert second.base == repo.tip("refs/swarm-runs/two/base") == repo.base
    assert repo.findings("refs/swarm-runs/two/judge")[0]["status"] == "rejected"
    assert repo.tip() == first.result
    assert "--replace" in second.summary


def test_a_second_opinion_starts_from_base_when_another_tool_made_the_first_result(repo, panel, run):
    theirs = repo.commit_on_agent_work({"findings/queue.json": "[]"})
    status = run(agent("a", f"grep -q open findings/queue.json; {REJECT}"))
    assert outcomes(status) == {"a": "exited 0", "judge": "exited 0"}
    assert not status.complete
    assert repo.tip() == theirs
    landing = panel.promote("one", replace=True)
    panel.clean(remove=True)
    assert (repo.tip(), repo.tip(landing.kept)) == (status.result, theirs)


def test_there_is_no_default_base(repo, panel):
    repo.git("branch", "agent-work")
    with pytest.raises(InvalidInput, match="--base REV or --base-of RUN"):
        panel.run(repo.configure(A))
    assert panel.runs() == []


def test_the_base_never_moves(repo, panel, run):
    run(A)
    repo.commit({"new.txt": "new"})
    with pytest.raises(InvalidInput, match="never moves"):
        panel.run(run_id="one", resume=True, base="main")
    panel.rerun("one", "a")
    assert "new.txt" not in repo.files("refs/swarm-runs/one/post/a")


def test_agents_that_find_the_queue_empty_are_not_shown_as_done(repo, run):
    status = run(agent("a", "true"), agent("b", "git commit --allow-empty -m nothing"))
    assert outcomes(status) == {"a": "exited 0, changed nothing", "b": "exited 0, changed nothing", "judge": "pending"}
    assert not status.complete
    assert repo.tip() is None


def test_an_existing_id_is_refused_and_replace_keeps_its_refs_until_clean(repo, panel, run):
    first = run(A)
    with pytest.raises(RunExists, match=r"--resume.*--replace"):
        run(B)
    panel.run(repo.configure(B), base_of="one", run_id="one", replace=True)
    assert repo.refs("refs/swarm-runs/one/post") == ["refs/swarm-runs/one/post/b"]
    assert repo.tip("refs/swarm-runs/one.replaced-1/judge") == panel.status("one.replaced-1").result == first.result
    panel.clean(["one.replaced-1"], remove=True)
    assert repo.refs("refs/swarm-runs/one.replaced-1") == []


def test_refs_fetched_from_elsewhere_give_a_base_and_hold_their_id(repo, panel, run):
    repo.git("update-ref", "refs/swarm-runs/theirs/base", repo.base)
    with pytest.raises(RunExists):
        run(A, run_id="theirs")
    assert panel.run(repo.config, base_of="theirs").base == repo.base


def test_resume_keeps_finished_agents_and_retries_failed_ones(repo, panel, run):
    first = run(A, agent("b", "echo draft > draft.txt; exit 3"))
    assert outcomes(first) == {"a": "exited 0", "b": "exited 3", "judge": "pending"}
    assert repo.tip() is None
    assert panel.brief().agents[1].outcome == "exited 3"
    second = panel.run(repo.configure(A, B), run_id="one", resume=True)
    assert [seat.attempt for seat in second.seats] == [1, 2, 1]
    assert second.promoted
    assert repo.tip("refs/swarm-runs/one/earlier/b") == first.seats[1].commit


def test_resume_needs_the_run_and_its_agents(repo, panel, run):
    run(A)
    with pytest.raises(RunNotFound):
        panel.run(repo.config, run_id="typo", resume=True)
    with pytest.raises(InvalidInput, match="no longer names"):
        panel.run(repo.configure(B), run_id="one", resume=True)


def test_rerunning_an_agent_makes_the_judge_stale(repo, panel, run):
    first = run(A, B)
    repo.configure(A, agent("b", REJECT))
    assert outcomes(panel.rerun("one", "b"))["judge"] == "exited 0, stale"
    for landing in (panel.promote, panel.harvest):
        with pytest.raises(PanelError, match="stale"):
            landing("one")
    again = panel.rerun("one")
    assert [seat.attempt for seat in again.seats] == [1, 2, 2]
    assert repo.findings(again.result)[0]["status"] == "open"
    assert repo.tip() == first.result


@pytest.mark.parametrize(
    "script",
    [
        "echo x > x.txt",
        "echo x > x.txt; git add x.txt; touch .git/index.lock",
        "git switch -c side; echo x > x.txt; git add .; git commit -m x",
        "echo x > x.txt; git add .; git commit -m x; git push origin agent-work; git reset --hard HEAD~",
        "echo x > x.txt; git add .; git commit -m x; git switch --detach HEAD~",
        "echo x > x.txt; git add .; git commit --amend -m rewritten",
        "git switch --orphan new; echo x > x.txt",
    ],
)
def test_work_is_kept_however_it_was_left(repo, run, script):
    commit = run(agent("a", script), judge=None).seats[0].commit
    assert repo.git("show", "refs/swarm-runs/one/post/a:x.txt") == "x"
    assert repo.git("merge-base", repo.base, commit) == repo.base


def test_ignored_findings_are_kept(repo, panel, run):
    repo.commit({".gitignore": "*.json\n*.tmp\n"})
    run(agent("a", """echo '{"id": "N"}' > findings/new.json; touch x.tmp"""))
    assert panel.brief().agents[0].files == ["findings/new.json"]


def test_what_setup_made_is_not_the_agents_work(repo, panel, run):
    repo.commit({"setup.sh": "echo built > built.txt; echo patched >> app.py\n"})
    idle, busy = agent("idle", "test -e built.txt", setup="setup.sh"), agent("busy", ACCEPT, setup="setup.sh")
    assert outcomes(run(idle, busy))["idle"] == "exited 0, changed nothing"
    assert panel.brief().agents[1].files == ["findings/queue.json"]


def test_a_failed_setup_a_timeout_and_a_wrecked_clone_are_named(repo, run):
    repo.commit({"setup.sh": "exit 7\n"})
    seen = outcomes(
        run(
            agent("a", ACCEPT, setup="setup.sh"),
            agent("b", "sleep 60", timeout=0.5),
            agent("c", "echo x > x.txt; rm -rf .git"),
        )
    )
    assert seen["a"] == "exited 7, failed in setup"
    assert seen["b"] == "exited 124, timed out"
    assert (Path(seen["c"].split("the files are in ")[1]) / "x.txt").read_text() == "x\n"


def test_stop_keeps_the_work_so_far_and_clean_spares_live_runs(repo, panel, live_run):
    assert outcomes(panel.status()) == {"slow": "running", "judge": "pending"}
    assert [removal.outcome for removal in panel.clean(remove=True)] == ["spared: live"]
    with pytest.raises(RunIsLive):
        panel.rerun("live", "slow")
    assert outcomes(panel.stop("live")) == {"slow": "exited 143, stopped", "judge": "pending"}
    assert live_run.wait() == 1
    assert "half.txt" in repo.files("refs/swarm-runs/live/post/slow")


def test_a_terminated_launcher_stops_its_agents_and_keeps_their_work(repo, panel, live_run):
    live_run.terminate()
    assert live_run.wait() != 0
    assert outcomes(panel.status())["slow"] == "exited 143, stopped"
    assert "half.txt" in repo.files("refs/swarm-runs/live/post/slow")


def test_clean_lists_before_it_removes(repo, panel, run):
    result = run(agent("a", f"{ACCEPT}; mkdir ../locked; touch ../locked/f; chmod 500 ../locked")).result
    [listed] = panel.clean()
    assert listed.refs == repo.refs("refs/swarm-runs") != []
    panel.clean(remove=True)
    assert repo.refs("refs/swarm-runs") == []
    assert not Path(listed.folder).exists()
    assert repo.tip() == result


def test_the_single_object_form_runs_from_agent_work_and_lands_there(repo, panel):
    before = repo.commit_on_agent_work({"swarm.txt": "the swarm's work"})
    post_process = {
        "driver": "command",
        "command": ["sh", "-c", ACCEPT],
        "max_idle": 2,
        "tag": "review",
        "setup": False,
    }
    swarm = {"prompt": "main.md", "setup": "missing.sh", "agents": [{"count": 4}], "post_process": post_process}
    (repo.path / "swarm.json").write_text(json.dumps(swarm))
    status = panel.run()
    assert status.complete
    assert repo.git("rev-parse", "agent-work~") == status.base == before


@pytest.mark.parametrize("kind", [["--bare"], ["--depth=1"]])
def test_bare_and_shallow_repositories_work(repo, tmp_path, kind):
    repo.commit({"second.txt": "2"})
    repo.git("clone", *kind, repo.path.as_uri(), str(tmp_path / "a copy"))
    assert Panel(tmp_path / "a copy").run(repo.configure(A, B), base="main").promoted


def test_a_run_from_a_newer_release_is_refused(repo, panel, run):
    run(A)
    (repo.path / ".git/hive-panel/runs/one/run.json").write_text('{"format": 99}')
    with pytest.raises(PanelError, match="newer"):
        panel.status("one")


def test_the_example_runs(repo):
    shutil.copytree(Path(__file__).parents[2] / "examples/panel", repo.path, dirs_exist_ok=True)
    repo.commit({})
    assert Panel(repo.path).run(base="main").complete
    assert [(found["status"], found["severity"]) for found in repo.findings()] == [
        ("accepted", "critical"),
        ("open", "low"),
        ("rejected", "info"),
    ]


def test_a_private_key_in_a_log_is_masked_though_it_spans_lines(panel, run):
    key = "\n".join(["-----BEGIN " + "PRIVATE KEY-----", *["a1B2" * 16] * 3, "-----END " + "PRIVATE KEY-----"])
    run(agent("a", 'echo before; echo; echo "$SHOWN"; printf after', env={"SHOWN": key}), judge=None)
    assert [line for _, line in panel.log_lines("one", "a")] == ["before", "", "[masked]", "after"]
