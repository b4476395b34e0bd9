"""Three `create_agent` agents on one board. Run: python with_langchain.py [URL]"""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from story import FOCUS, GOAL, REPLY, URL, show

from hive_client import Hive
from hive_client.adapters.langchain import HiveMiddleware


class Scripted(GenericFakeChatModel):
    def _generate(self, messages, *args, **kwargs):
        show(self.name, messages)
        return super()._generate(messages, *args, **kwargs)


with Hive(GOAL, judge=URL) as hive:
    for name, focus in FOCUS.items():
        model = Scripted(name=name, messages=iter([REPLY[name]]))
        agent = create_agent(model, middleware=[HiveMiddleware(hive, name, focus=focus, wait=5)])
        agent.invoke({"messages": [focus]})
