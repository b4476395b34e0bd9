import subprocess
import sys

import pytest

from hive_client import AsyncHive, Hive
from hive_client.adapters.core import Link
from hive_client.text import quote
from tests.client.support import say, team
from tests.integrations.support import FINDING, WAIT, said


def test_a_delivered_note_is_not_said_back(board):
    [ci], link = team(board, "ci"), Link(AsyncHive(board), "repro", "repro work", **WAIT)
    ci.say(FINDING)
    news = link.news()
    assert FINDING in news
    assert link.news() == ""
    link.said(news)
    link.said(FINDING)
    link.saw("cat", news)
    link.said(f"{quote(FINDING)}\nI will try that.")
    link.said(rebuttal := f'"{FINDING}" is wrong.')
    assert said(board, "repro") == [("said", "I will try that."), ("said", rebuttal)]


def test_a_check_can_be_answered_in_one_sides_words(tags):
    with Hive("Fix CI", judge=tags, timeout=30, dispute_after=0) as hive:
        (one, two), link = team(hive, "one", "two"), Link(hive, "checker", "checker work", **WAIT)
        say(hive, one, "! the cache is cold")
        say(hive, two, later := "! the cache is warm contradicts:cold @checker")
        assert "[verify" in link.news()
        link.said(later)
        assert said(hive, "checker") == [("said", later)]


def test_no_tool_passes_for_the_agent_and_nothing_empty_is_said(board):
    link = Link(board, "ci", "ci work")
    link.saw("said", {"exit": 1})
    link.saw("ls", None)
    link.said(" \n")
    assert said(board, "ci") == [("tool", "{'exit': 1}")]


def test_notes_keep_their_places_and_their_order(board):
    [ci], link = team(board, "ci"), Link(board, "repro", "repro work", **WAIT)

    def woven(messages):
        return "".join(link.woven(list(messages), lambda text: text[-1]))

    assert woven("a") == "a"
    ci.say("! @repro first 1")
    assert woven("ab") == "ab1"
    ci.say("! @repro second 2")
    assert woven("ab") == "ab12"
    ci.say("! @repro third 3")
    assert woven("abcd") == "ab12cd3"
    assert woven("bcde") == "b12cd3e"
    assert woven("de") == "de123"
    assert woven("") == "123"


def test_a_failing_board_warns_once_and_never_fails_the_agent(board, caplog):
    link = Link(board, "ci", "ci work")
    board.close()
    link.said(FINDING)
    link.saw("ls", "a.py")
    assert (link.news(), link.woven(["task"], str)) == ("", ["task"])
    assert caplog.text.count("ci goes on without the board") == 1


@pytest.mark.parametrize(
    ("module", "package", "extra"),
    [
        ("hive_client.adapters.langchain", "langchain", "langchain"),
        ("hive_client.adapters.langgraph", "langchain_core", "langchain"),
        ("hive_client.adapters.openai_agents", "agents", "openai-agents"),
        ("hive_client.adapters.pydantic_ai", "pydantic_ai", "pydantic-ai"),
        ("judge_server.mcp.stdio", "mcp", "mcp"),
    ],
)
def test_a_missing_extra_names_its_install_command(module, package, extra):
    code = f"import sys; sys.modules[{package!r}] = None; import {module}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.rstrip().endswith(f"pip install 'hive-judge[{extra}]'")
