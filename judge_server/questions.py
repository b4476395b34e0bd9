"""The three questions as a server receives them. Each knows how to put itself to a judge."""

from abc import abstractmethod
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from hive_client.questions import (
    MAX_EARLIER,
    MAX_FOCUSES,
    SAID,
    Answer,
    DeliverAnswer,
    Earlier,
    Judge,
    Kind,
    PublishAnswer,
    RelateAnswer,
)
from judge_server.bodies import Text

Goal = Annotated[Text, Field(description="What the whole team is working towards.")]

_CHARACTERS_PER_PASS = 40  # What reading even an empty text costs.
_MOST_CHARACTERS_READ = 16_000

_GOAL = "Find why the nightly export is missing rows"
_NOTE = "The export pages by offset while rows are still being inserted, so it skips some."


class Question(BaseModel):
    name: ClassVar[str]

    run: Text | StrictInt | None = Field(default=None, description="An id of the run, for the answer log.")
    message: Text | StrictInt | None = Field(default=None, description="An id of the message, for the answer log.")

    @abstractmethod
    def put_to(self, judge: Judge) -> Answer: ...

    @abstractmethod
    def texts(self) -> list[str]:
        """What the judge reads to answer it."""

    def size(self) -> int:
        """Roughly in step with the time that it takes to answer."""
        return sum(_CHARACTERS_PER_PASS + min(len(text), _MOST_CHARACTERS_READ) for text in self.texts())


class PublishQuestion(Question):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"goal": _GOAL, "focus": "Read the export job", "text": _NOTE}]}
    )
    name = "publish"

    goal: Goal
    focus: Text = Field(description="What the sender is working on.")
    text: Text = Field(description="The message.")
    source: Text = Field(SAID, description="`said` for an agent's own words, else the name of the tool.")

    def put_to(self, judge: Judge) -> PublishAnswer:
        return judge.publish(self.goal, self.focus, self.text, self.source)

    def texts(self) -> list[str]:
        return [self.text]


class DeliverQuestion(Question):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"note": _NOTE, "kind": "finding", "focuses": ["Find the missing rows", "Tidy the docs"]}]
        }
    )
    name = "deliver"

    note: Text = Field(description="A message that was worth sharing.")
    kind: Kind = Field(description="Its kind, as publish gave it.")
    focuses: list[Text] = Field(max_length=MAX_FOCUSES, description="The focus of every sibling, in one request.")

    def put_to(self, judge: Judge) -> DeliverAnswer:
        return judge.deliver(self.note, self.kind, self.focuses)

    def texts(self) -> list[str]:
        return [self.note, *self.focuses]


class EarlierNote(BaseModel):
    text: Text
    same_agent: bool = Field(description="Whether one agent wrote both notes, which lowers the bar for `supersedes`.")


class RelateQuestion(Question):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "goal": _GOAL,
                    "later": "I was wrong about paging: the job reads a snapshot, so inserts cannot shift it.",
                    "earlier": [{"text": _NOTE, "same_agent": True}],
                }
            ]
        }
    )
    name = "relate"

    goal: Goal
    later: Text = Field(description="The new note.")
    earlier: list[EarlierNote] = Field(max_length=MAX_EARLIER, description="The notes to hold it against.")

    def put_to(self, judge: Judge) -> RelateAnswer:
        return judge.relate(self.goal, self.later, [Earlier(note.text, note.same_agent) for note in self.earlier])

    def texts(self) -> list[str]:
        return [self.later, *(note.text for note in self.earlier)]
