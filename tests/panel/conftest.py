import pytest

from hive_panel import Panel
from tests.panel.support import Repo, agent, wait_for_log


@pytest.fixture(autouse=True)
def _own_git_settings(tmp_path, monkeypatch):
    settings = tmp_path / "gitconfig"
    settings.write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def panel(repo):
    return Panel(repo.path, classifier=None)


@pytest.fixture
def run(repo, panel):
    """`run(agent, ...)` runs a panel from main."""

    def run(*agents, run_id="one", **settings):
        return panel.run(repo.configure(*agents, **settings), base="main", run_id=run_id)

    return run


@pytest.fixture
def live_run(repo, panel):
    """The launcher of the run `live`, whose agent `slow` has written a file and is waiting."""
    config = repo.configure(agent("slow", "echo half > half.txt; echo waiting; sleep 60"))
    with repo.spawn("run", "--config", config, "--base", "main", "--run-id", "live") as launcher:
        try:
            wait_for_log(panel, "live", "slow", "waiting")
            yield launcher
        finally:
            launcher.kill()
