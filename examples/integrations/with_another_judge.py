"""A board whose judge is any System One server; `hive-judge serve` is one. Run: python with_another_judge.py [URL]"""

import os

from story import FINDING, FOCUS, GOAL, URL, show

from hive_client import Hive, SystemOneJudge

with SystemOneJudge(URL, key=os.environ.get("JUDGE_KEY")) as judge, Hive(GOAL, judge=judge, timeout=10) as hive:
    agents = {name: hive.agent(name, focus=focus) for name, focus in FOCUS.items()}
    agents["ci"].say(FINDING)
    hive.settle()
    for name, agent in agents.items():
        show(name, [agent.focus, *map(str, agent.inbox())])
