import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hive_client.errors import InvalidInput
from hive_panel import PanelError
from tests.conftest import wait_until
from tests.panel.support import ACCEPT, agent, outcomes, wait_for_log

# Commits and pushes, waits until all have done so, and then lists all that it can reach.
LOOK_AROUND = """
echo "$HIVE_PANEL_AGENT" > "work-of-$HIVE_PANEL_AGENT"; git add .; git commit -qm "by-$HIVE_PANEL_AGENT"
git push -q origin agent-work
python3 -c "import http.client as h; c = h.HTTPConnection('127.0.0.1', $PORT); c.request('GET', '/'); c.getresponse()"
git pull -q --rebase origin agent-work
for dir in .git ../origin.git; do git --git-dir=$dir cat-file --batch-all-objects --batch | grep -a '^by-'; done
find /panel /tmp -name 'work-of-*'
"""


@pytest.fixture
def meeting_point():
    """A port that answers only once eight callers are waiting, so all eight must be running at once."""
    barrier = threading.Barrier(8, timeout=60)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            barrier.wait()
            self.send_response_only(204)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield str(server.server_port)
        server.shutdown()


def test_eight_parallel_agents_never_see_each_others_work(repo, panel, run, meeting_point):
    theirs = repo.commit_on_agent_work({"work-of-another-tool": ""})
    names = [f"agent{number}" for number in range(8)]
    status = run(*(agent(name, LOOK_AROUND, env={"PORT": meeting_point}) for name in names), judge=None)
    assert set(outcomes(status).values()) == {"exited 0"}
    for name in names:
        assert set(panel.log("one", name).split()) == {f"by-{name}", f"/panel/work/work-of-{name}"}
        assert repo.git("log", "--format=%s", f"main..refs/swarm-runs/one/post/{name}") == f"by-{name}"
    assert repo.tip() == theirs


def test_an_agent_that_is_rerun_cannot_see_what_the_others_committed(repo, panel, run):
    first = run(agent("a", ACCEPT), agent("b", "echo b > b.txt"))
    others = [first.seats[0].commit, first.result]
    repo.configure(agent("a", ACCEPT), agent("b", "; ".join(f"git cat-file -e {c} || echo unseen" for c in others)))
    panel.rerun("one", "b")
    assert panel.log("one", "b").split().count("unseen") == 2


def test_the_sandbox_shows_no_repository_home_or_foreign_variable(repo, panel, run, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    (home / "notes").write_text("private")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}:{repo.path}:{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("FOR_A", "value-of-a")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "value-of-host")
    script = f"ls {repo.path}/.git {home}/notes 2>/dev/null || echo hidden; env | grep value-of || :"
    run(agent("a", script, env={"MINE": "$FOR_A"}), agent("b", script))
    assert panel.log("one", "a").split() == ["hidden", "MINE=value-of-a"]
    assert panel.log("one", "b").split() == ["hidden"]


def test_mounts_are_read_only_and_cannot_hold_the_repository(repo, panel, run, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    (tools / "data").write_text("shown")
    run(agent("a", f"cat {tools}/data; touch {tools}/new 2>/dev/null"), mounts=[str(tools)])
    assert panel.log("one", "a") == "shown"
    assert not (tools / "new").exists()
    with pytest.raises(InvalidInput, match="each other's work"):
        run(agent("a", "true"), run_id="two", mounts=[str(tmp_path)])


def test_git_settings_made_by_an_agent_never_run_outside_its_sandbox(run, tmp_path):
    marker = tmp_path / "filter-ran"
    script = f"git config filter.f.clean 'touch {marker}; cat'; echo '* filter=f' > .gitattributes; {ACCEPT}"
    assert run(agent("a", script)).promoted
    assert not marker.exists()


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A PATH with git and the shell's tools, but no sandbox."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("git", "sh", "sed", "rm", "cp", "sleep"):
        (folder / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(folder))
    return folder


def test_with_no_sandbox_a_run_is_refused_unless_the_config_opts_out(repo, run, tools):
    with pytest.raises(PanelError, match='"sandbox": "none"'):
        run(agent("a", ACCEPT))
    assert repo.refs("refs/swarm-runs") == []
    status = run(agent("a", f"{ACCEPT}; git commit -am x; git push origin agent-work"), sandbox="none", judge=None)
    assert outcomes(status) == {"a": "exited 0"}
    assert repo.tip() is None


def test_a_container_gets_one_folder_and_its_keys_by_name(run, tools, tmp_path):
    calls = tmp_path / "calls"
    (tools / "docker").write_text(
        f"""#!/bin/sh
        action=$1
        while [ $# -gt 0 ] && [ "$1" != --entrypoint ]; do echo "$1" >> {calls}; shift; done
        if [ "$action" = run ]; then program=$2; shift 3; exec "$program" "$@"; fi
        """
    )
    (tools / "docker").chmod(0o755)
    script = f'test "$KEY" = hush; {ACCEPT}'
    assert run(agent("a", script, env={"KEY": "hush"}), sandbox="docker", image="tools:1").promoted
    words = calls.read_text().split("\n")
    assert {"--env=KEY", "rm"} <= set(words)
    assert "hush" not in json.dumps(words)
    assert {word.rpartition("/seats/")[2] for word in words if ":/" in word} == {"a/attempt-1:/panel"}


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_agents_die_with_their_launcher(repo, panel, sandbox):
    config = repo.configure(agent("a", "mkfifo ../alive; (echo waiting; sleep 60) 4<>../alive"), sandbox=sandbox)
    with repo.spawn("run", "--config", config, "--base", "main", "--run-id", "one") as launcher:
        wait_for_log(panel, "one", "a", "waiting")
        launcher.kill()

    def nobody_holds_the_pipe():
        try:
            os.close(os.open(next(repo.path.rglob("alive")), os.O_WRONLY | os.O_NONBLOCK))
        except OSError:
            return True
        return False

    wait_until(nobody_holds_the_pipe)
    assert outcomes(panel.status())["a"] == "interrupted"
