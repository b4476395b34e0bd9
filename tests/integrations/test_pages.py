"""The examples in the manual, as they are printed there."""

import ast
import asyncio
import json
from pathlib import Path

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from pydantic_ai.models.test import TestModel as PydanticModel

from hive_client.judges import DEFAULT_URL
from judge_server.agent_tools.claude_code import ClaudeCode
from judge_server.agent_tools.connecting import MuConnection
from judge_server.agent_tools.hook import Options
from judge_server.home import default_home
from tests.integrations.support import said
from tests.manual import examples, shell


def run(example, **names):
    if awaited := eval(compile(example, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(awaited)
    return names


def printed_for(url, page, starting):
    [script] = (script for script in examples(page, "sh") if script.startswith(starting))
    return shell(
        "export no_proxy='*'\n" + script.replace(DEFAULT_URL, url).replace("~/.hive-judge", str(default_home()))
    )


def test_each_frameworks_line_puts_an_agent_on_the_board(board):
    langchain, langgraph, openai, pydantic = examples("frameworks.md", "python")
    model, task = GenericFakeChatModel(messages=iter(["One.", "Two."])), {"messages": ["Go"]}
    run(langchain, hive=board, create_agent=create_agent, model=model, tools=[])["agent"].invoke(task)
    run(langgraph, hive=board, model=model)["work"]({"name": "ci", "focus": "Read the CI config", **task})
    agent = agents.Agent(name="ci", model=ScriptedModel([[assistant_message("Three.")]]))
    run(openai, hive=board, Runner=agents.Runner, agent=agent, task="Go")
    agent = run(pydantic, hive=board, Agent=pydantic_ai.Agent, model=PydanticModel(custom_output_text="Four."))["agent"]
    asyncio.run(agent.run("Go"))
    assert [text for _, text in said(board, "ci")] == ["One.", "Two.", "Three.", "Four."]


def test_the_agent_sdk_gets_every_hook():
    assert run(*examples("claude-code.md", "python"))["options"].hooks.keys() == ClaudeCode.events.keys()


def test_mus_settings_by_hand_are_those_that_connect_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    connection = MuConnection(default_home(), tmp_path)
    connection.add(DEFAULT_URL, Options())
    assert connection.file.settings == json.loads(*examples("mu.md", "json"))


def test_the_request_in_mus_dialect_is_answered(tags_url):
    assert json.loads(printed_for(tags_url, "mu.md", "curl"))["answers"]["useful"]["type"] == "boolean"


def test_curl_alone_starts_a_run_and_speaks_in_it(tags_url):
    printed = printed_for(tags_url, "hub.md", "hub=")
    assert ("error" in printed, printed.endswith('{"id":3}{"items":[]}')) == (False, True)
