import asyncio
import json
import threading
from functools import partial
from unittest.mock import ANY

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, RetryPolicy, Send
from pydantic import BaseModel

from hive_client import InvalidInput
from hive_client.adapters.langchain import HiveMiddleware
from hive_client.adapters.langgraph import hive_node
from tests.client.support import team
from tests.integrations.support import FINDING, WAIT, said


class Scripted(GenericFakeChatModel):
    requests: list

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.requests.append(messages)
        return super()._generate(messages, *args, **kwargs)


def calling(*tools):
    replies = [AIMessage(f"Calling {tool}.", tool_calls=[{"name": tool, "args": {}, "id": tool}]) for tool in tools]
    return Scripted(messages=iter([*replies, "Done."]), requests=[])


def noted(messages):
    return [(at, message.type) for at, message in enumerate(messages) if FINDING in message.text]


@pytest.mark.parametrize("awaited", [False, True])
def test_middleware_observes_and_inserts_mid_run(board, awaited):
    [ci], model = team(board, "ci"), calling("work", "update")

    def work():
        """Takes so long that a sibling finds something."""
        ci.say(FINDING)
        return "1 failed"

    def update(runtime: ToolRuntime):
        """Answers through the state."""
        return Command(update={"messages": [ToolMessage("updated", tool_call_id=runtime.tool_call_id)]})

    agent = create_agent(model, [work, update], middleware=[HiveMiddleware(board, "repro", "repro work", **WAIT)])
    task = {"messages": ["Go"]}
    asyncio.run(agent.ainvoke(task)) if awaited else agent.invoke(task)
    assert list(map(noted, model.requests)) == [[], [(3, "human")], [(3, "human")]]
    assert said(board, "repro") == [
        ("said", "Calling work."),
        ("work", "1 failed"),
        ("said", "Calling update."),
        ("update", "updated"),
        ("said", "Done."),
    ]


def test_a_node_beside_a_tool_node_keeps_its_notes_out_of_the_state(board):
    [ci], model = team(board, "ci"), calling("work")

    def work():
        """Takes so long that a sibling finds something."""
        ci.say(FINDING)
        return "1 failed"

    @hive_node(board, "repro", "repro work", **WAIT)
    async def think(state: MessagesState, config: RunnableConfig):
        return {"messages": [*state["messages"], await model.ainvoke(state["messages"], config)]}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([work])).add_edge(START, "think")
    graph.add_conditional_edges("think", tools_condition).add_edge("tools", "think")
    state = asyncio.run(graph.compile().ainvoke({"messages": ["Go"]}))
    assert list(map(noted, [*model.requests, state["messages"]])) == [[], [(3, "human")], []]
    assert said(board, "repro") == [("said", "Calling work."), ("work", "1 failed"), ("said", "Done.")]


def test_parallel_branches_of_one_node_are_separate_agents(board):
    names, requests, together = ["ci", "repro", "docs"], {}, threading.Barrier(3, timeout=30)

    class Task(BaseModel):
        name: str
        messages: list

    @hive_node(board, lambda task: task.name, lambda task: f"{task.name} work", **WAIT)
    def work(task: Task):
        together.wait()
        requests[task.name] = noted(task.messages)
        return Command(update={"messages": [AIMessage(FINDING if task.name == "ci" else f"{task.name} is busy")]})

    graph = StateGraph(MessagesState).add_node(work)
    graph.add_conditional_edges(START, lambda _: [Send("work", Task(name=name, messages=["Go"])) for name in names])
    for _ in range(2):
        graph.compile().invoke({"messages": []})
    assert requests == {"ci": [], "repro": [(1, "human")], "docs": []}
    assert said(board, "docs") == [("said", "docs is busy")] * 2


def test_a_node_that_is_retried_gets_its_notes_again(board):
    [ci], requests = team(board, "ci"), []
    ci.say(FINDING)

    @hive_node(board, "repro", "repro work", **WAIT)
    def flaky(state):
        requests.append(noted(state["messages"]))
        if len(requests) == 1:
            raise ConnectionError

    graph = StateGraph(MessagesState).add_node(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    graph.add_edge(START, "flaky").compile().invoke({"messages": [HumanMessage("Go")]})
    assert requests == [[(1, "human")]] * 2


def test_a_node_with_nowhere_to_get_notes_is_an_error(board):
    with pytest.raises(InvalidInput, match="`messages`"):
        hive_node(board, "ci", "ci work")(lambda state: {})({"task": "Go"})


@pytest.mark.parametrize("checkpointed", [False, True])
def test_a_note_outlives_a_model_call_that_fails(board, checkpointed):
    team(board, "ci")[0].say(FINDING)
    model, hive = Scripted(messages=iter([]), requests=[]), HiveMiddleware(board, "repro", "repro work", **WAIT)
    agent = create_agent(model, middleware=[hive], checkpointer=InMemorySaver() if checkpointed else None)
    ask = partial(agent.invoke, {"messages": ["Go"]}, {"configurable": {"thread_id": "1"}})
    with pytest.raises(RuntimeError):
        ask()
    model.messages = iter(["Done."])
    ask()
    assert list(map(noted, model.requests)) == [[(1, "human")]] * 2


@pytest.mark.parametrize("returned", [lambda state: state, lambda state: [Command(update=state)]])
def test_a_node_may_return_its_state_object(board, returned):
    team(board, "ci")[0].say(FINDING)

    class State(BaseModel):
        messages: list

    @hive_node(board, "repro", "repro work", **WAIT)
    def work(state: State):
        state.messages.append(AIMessage(f"I have {len(noted(state.messages))} note."))
        return returned(state)

    state = StateGraph(State).add_node(work).add_edge(START, "work").compile().invoke({"messages": ["Go"]})
    assert [message.text for message in state["messages"]] == ["Go", "I have 1 note."]
    assert said(board, "repro") == [("said", "I have 1 note.")]


def test_a_node_that_keeps_plain_dicts_for_a_provider_is_given_dicts(board):
    team(board, "ci")[0].say(FINDING)
    history = [{"role": "user", "content": "Go"}, {"type": "reasoning", "summary": []}]
    reply, requests = {"role": "assistant", "content": "Done."}, []

    @hive_node(board, "repro", "repro work", **WAIT)
    def work(state):
        requests.append(json.loads(json.dumps(state["messages"])))
        return {"messages": [*state["messages"], reply]}

    assert work({"messages": history}) == {"messages": [*history, reply]}
    assert requests == [[*history, {"role": "user", "content": ANY}]]
    assert FINDING in requests[0][-1]["content"]
    assert said(board, "repro") == [("said", "Done.")]


def test_dicts_that_come_back_from_an_inner_agent_are_not_said_again(board):
    team(board, "ci")[0].say(FINDING)
    history = [{"role": "assistant", "content": "Earlier."}, {"role": "user", "content": "Go"}]
    work = hive_node(board, "repro", "repro work", **WAIT)(lambda state: create_agent(calling()).invoke(state))
    assert [message.text for message in work({"messages": history})["messages"]] == ["Earlier.", "Go", "Done."]
    assert said(board, "repro") == [("said", "Done.")]
