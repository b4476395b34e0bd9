"""One node, run as three parallel `Send` branches, for two rounds. Run: python with_langgraph.py [URL]"""

import operator
from typing import Annotated, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from story import FOCUS, GOAL, REPLY, URL, show

from hive_client import Hive
from hive_client.adapters.langgraph import hive_node


class State(TypedDict):
    reports: Annotated[list[str], operator.add]


def fan_out(state):
    round = len(state["reports"]) // len(FOCUS) + 1
    tasks = [{"name": name, "focus": focus, "messages": [focus], "round": round} for name, focus in FOCUS.items()]
    return [Send("work", task) for task in tasks] if round <= 2 else END


with Hive(GOAL, judge=URL) as hive:

    @hive_node(hive, name=lambda task: task["name"], focus=lambda task: task["focus"], says="reports", wait=5)
    def work(task):
        requests[task["name"]] = task["messages"]
        model = GenericFakeChatModel(messages=iter([REPLY[task["name"]] if task["round"] == 1 else "Done."]))
        return {"reports": [model.invoke(task["messages"]).text]}

    requests = dict.fromkeys(FOCUS)
    graph = StateGraph(State).add_node("plan", lambda state: {}).add_node(work)
    graph.add_edge(START, "plan").add_conditional_edges("plan", fan_out).add_edge("work", "plan")
    graph.compile().invoke({"reports": []})

for name, request in requests.items():
    show(name, request)
