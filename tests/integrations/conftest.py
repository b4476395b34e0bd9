import pytest

from hive_client import Hive
from judge_server.access import Access
from judge_server.app import create_app
from judge_server.home import Home
from tests.integrations.support import ServedTags


@pytest.fixture(autouse=True)
def _no_tracing(monkeypatch):
    """The frameworks would send traces to their makers, with the keys of whoever runs the tests."""
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def tags():
    return ServedTags()


@pytest.fixture
def board(tags):
    with Hive("Fix CI", judge=tags, timeout=30) as hive:
        yield hive


@pytest.fixture
def serve_judge(serve_app):
    return lambda judge, key=None: serve_app(create_app(judge, Home(), Access(key)))


@pytest.fixture
def tags_url(serve_judge, tags):
    return serve_judge(tags)
