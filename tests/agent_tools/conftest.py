import pytest

from tests.agent_tools.support import Claude, serving


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """The home folder of a user who has no settings yet."""
    for variable in ("HOME", "USERPROFILE", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path


@pytest.fixture
def server(user):
    with serving() as server:
        yield server


@pytest.fixture
def claude(server, user):
    return Claude(server, user / ".claude")
