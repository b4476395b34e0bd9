"""Asks the classifier about findings that did not match, but may be about the same thing."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from hive_client.questions import Earlier, Judge
from hive_client.text import PASSAGE_CHARS, clip
from hive_client.text.overlap import WordIndex
from hive_panel.matching import Topic

GOAL = "Review the repository, and decide which findings are real"
MAX_TOPICS = 500
_CANDIDATES = 4


class Suggestion(BaseModel):
    kind: Literal["duplicate", "conflict"]
    topics: tuple[str, str]
    p: float


def suggest(judge: Judge, topics: Sequence[Topic]) -> tuple[list[Suggestion], str | None]:
    """Relate each topic to those earlier ones, from other agents, that share most words with it.

    Also returns what could not be compared, so that no suggestion is not mistaken for no match.
    """
    suggestions, unsure = [], []
    texts = [_text(topic) for topic in topics[:MAX_TOPICS]]
    agents = [{report.agent for report in topic.reports} for topic in topics]
    index = WordIndex()
    for later, text in enumerate(texts):
        candidates = [earlier for earlier in index.ranked(text) if not agents[earlier] & agents[later]][:_CANDIDATES]
        index.add(later, text)
        if not candidates:
            continue
        answer = judge.relate(GOAL, text, [Earlier(texts[earlier], same_agent=False) for earlier in candidates])
        if answer.unsure:
            unsure.append(answer.unsure)
        for earlier, related in zip(candidates, answer.answers, strict=False):
            if related.relation != "none":
                pair = topics[earlier], topics[later]
                opposed = {"accepted", "rejected"} <= {r.finding.status for topic in pair for r in topic.reports}
                suggestion = Suggestion(
                    kind="duplicate" if related.relation == "supports" and not opposed else "conflict",
                    topics=(pair[0].id, pair[1].id),
                    p=related.probabilities[related.relation],
                )
                suggestions.append(suggestion)
    gaps = [f"The classifier was unsure of {len(unsure)} of the topics: {unsure[0]}."] if unsure else []
    if len(topics) > MAX_TOPICS:
        gaps.append(f"Only the first {MAX_TOPICS} unmatched topics were compared.")
    return suggestions, " ".join(gaps) or None


def _text(topic: Topic) -> str:
    place = f" ({topic.location})" if topic.location else ""
    return clip(f"{topic.title}{place}. {topic.reports[0].finding.rationale}", PASSAGE_CHARS)
