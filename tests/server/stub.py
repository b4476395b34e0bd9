"""A judge that can be held up or made to fail, for the tests that a real model cannot stage."""

import threading

from hive_client.questions import SAID, PublishAnswer
from judge_server.model.verdicts import Bars

PUBLISH = {"goal": "Speed up the build", "focus": "Profile the linker", "text": "Linking takes 80% of the time."}


class StubJudge:
    bars = Bars()

    def __init__(self, name="stub"):
        self.name = name
        self.texts = []
        self.free = threading.Event()
        self.free.set()

    def publish(self, goal, focus, text, source=SAID):
        self.texts.append(text)
        self.free.wait()
        if text == "crash":
            raise ZeroDivisionError
        return PublishAnswer(model=self.name, yes=True, p=0.75, kind="finding", kinds={"finding": 1.0})
