import asyncio

import pytest
from pydantic_ai import Agent, ModelResponse, ModelRetry, TextPart, ToolCallPart, ToolFailed, ToolReturn
from pydantic_ai.models.function import FunctionModel

from hive_client.adapters.pydantic_ai import HiveCapability
from tests.client.support import team
from tests.integrations.support import FINDING, WAIT, said


def noted(messages):
    return [part.part_kind for message in messages for part in message.parts if FINDING in str(part)]


@pytest.mark.parametrize("failure", [ModelRetry, ToolFailed])
def test_the_capability_observes_and_inserts_mid_run(board, failure):
    [ci], requests = team(board, "ci"), []
    replies = iter([[TextPart("Trying."), ToolCallPart("work")], [ToolCallPart("broken")], [TextPart("Done.")]])

    def reply(messages, info):
        requests.append(noted(messages))
        return ModelResponse(next(replies))

    def work():
        ci.say(FINDING)
        return ToolReturn("1 failed", metadata="not for the model")

    def broken():
        raise failure("no such file")

    capability = HiveCapability(board, "repro", "repro work", **WAIT)
    result = asyncio.run(Agent(FunctionModel(reply), tools=[work, broken], capabilities=[capability]).run("Go"))
    assert requests == [[], ["user-prompt"], ["user-prompt"]]
    assert (result.output, noted(result.all_messages())) == ("Done.", ["user-prompt"])
    assert said(board, "repro") == [
        ("said", "Trying."),
        ("work", "1 failed"),
        ("broken", "no such file"),
        ("said", "Done."),
    ]


def test_a_streamed_reply_is_observed(board):
    async def stream(messages, info):
        yield FINDING[:10]
        yield FINDING[10:]

    async def run():
        agent = Agent(FunctionModel(stream_function=stream))
        async with agent.run_stream("Go", capabilities=[HiveCapability(board, "ci", "ci work")]) as result:
            return await result.get_output()

    assert said(board, "ci") == []
    assert asyncio.run(run()) == FINDING
    assert said(board, "ci") == [("said", FINDING)]


@pytest.mark.parametrize("resumed", [False, True])
def test_a_note_outlives_a_model_call_that_fails(board, resumed):
    team(board, "ci")[0].say(FINDING)
    requests = []

    def reply(messages, info):
        requests.append(list(messages))
        if len(requests) == 1:
            raise ConnectionError
        return ModelResponse([TextPart("Done.")])

    agent = Agent(FunctionModel(reply), capabilities=[HiveCapability(board, "repro", "repro work", **WAIT)])
    with pytest.raises(ConnectionError):
        asyncio.run(agent.run("Go"))
    asyncio.run(agent.run("Go", message_history=requests[0] if resumed else None))
    assert list(map(noted, requests)) == [["user-prompt"]] * 2
