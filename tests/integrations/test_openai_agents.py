import asyncio
from dataclasses import replace

import pytest
from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from hive_client.adapters.openai_agents import HiveHooks
from tests.client.support import team
from tests.integrations.support import FINDING, WAIT, said


@pytest.fixture
def work(board):
    [ci] = team(board, "ci")

    @function_tool
    def work() -> str:
        """Takes so long that a sibling finds something."""
        ci.say(FINDING)
        return "1 failed"

    return work


@pytest.fixture
def hooks(board):
    return HiveHooks(board, "repro", "repro work", **WAIT)


def working_twice():
    steps = [[assistant_message("Trying.", item_id=id), function_call("work", {}, call_id=id * 2)] for id in "ab"]
    return ScriptedModel([*steps, [assistant_message("Done.")]])


def noted(model):
    return [[(at, item["role"]) for at, item in enumerate(call.input) if FINDING in str(item)] for call in model.calls]


@pytest.mark.parametrize("streamed", [False, True])
def test_hooks_observe_and_a_note_keeps_its_place(board, work, hooks, streamed):
    model = working_twice()
    agent = Agent(name="repro", model=model, tools=[work])
    own = RunConfig(call_model_input_filter=lambda call: replace(call.model_data, instructions="Be brief."))

    async def run():
        if not streamed:
            return await Runner.run(agent, "Go", **hooks.options(own))
        return [event async for event in Runner.run_streamed(agent, "Go", **hooks.options(own)).stream_events()]

    asyncio.run(run())
    assert noted(model) == [[], [(4, "user")], [(4, "user")]]
    assert {call.system_instructions for call in model.calls} == {"Be brief."}
    assert said(board, "repro") == [("said", "Trying."), ("work", "1 failed")] * 2 + [("said", "Done.")]


def test_a_note_is_sent_once_when_the_server_keeps_the_history(work, hooks):
    model = working_twice()
    agent = Agent(name="repro", model=model, tools=[work])
    asyncio.run(Runner.run(agent, "Go", conversation_id="kept", **hooks.options()))
    assert noted(model) == [[], [(1, "user")], []]


def test_notes_follow_a_handoff_but_not_into_an_agent_used_as_a_tool(board, hooks):
    team(board, "ci")[0].say(FINDING)
    inner, second = (ScriptedModel([[assistant_message("Done.")]]) for _ in range(2))
    first = ScriptedModel(
        [
            [function_call("ask", {"input": "Review"}, call_id="a")],
            [function_call("transfer_to_second", {}, call_id="b")],
        ]
    )
    tool = Agent(name="inner", model=inner).as_tool("ask", "Asks a reviewer.")
    agent = Agent(name="first", model=first, tools=[tool], handoffs=[Agent(name="second", model=second)])
    asyncio.run(Runner.run(agent, "Go", **hooks.options()))
    assert (noted(first), noted(inner), noted(second)) == ([[(1, "user")]] * 2, [[]], [[(1, "user")]])
