"""Variations of a run that keep its labels, or change them in a known way, so that only meaning predicts them."""

import random
import re
from collections.abc import Iterator, Sequence

from hive_client.questions import SAID, Relation
from judge_training.runs import Run

_NAME = re.compile(r"\b(?:[a-z]+(?:_[a-z0-9]+)+|[a-z]+(?:[A-Z][a-z0-9]+)+|(?:[A-Z][a-z0-9]+){2,})\b")
_QUANTITY = re.compile(r"(?<=\s)\d+(?=[\s%,]|\.\s|ms\b|s\b)")
_OPPOSITES = [
    ("is not", "is"),
    ("isn't", "is"),
    ("are not", "are"),
    ("was not", "was"),
    ("can't", "can"),
    ("cannot", "can"),
    ("doesn't", "does"),
    ("does not", "does"),
    ("never", "always"),
    ("fails", "passes"),
    ("missing", "present"),
    ("has no", "has a"),
]
_FLIPS = dict(_OPPOSITES) | {plain: negated for negated, plain in _OPPOSITES}
_FLIPPABLE = re.compile(rf"(?<=\s)(?:{'|'.join(sorted(_FLIPS, key=len, reverse=True))})(?=[\s,.])")
_CHATTER_CHARS = 300
_ONE_CLAIM = re.compile(r"(?:The|A|An|Every|All|`)[^\n:;!?]{20,130}\.")
_RETRACTIONS = (
    "I was wrong that {}",
    "I said that {} That was a mistake.",
    "Ignore my claim that {} I misread the output.",
)
_CORRECTIONS = ("Correction: {}", "I had that backwards: {}", "Rechecked, and I was mistaken: {}", "Scratch that, {}")
_CONFIRMATIONS = (
    "I was right that {}",
    "I doubted that {} But it's true.",
    "No correction needed: {}",
    "Rechecked, and {}",
    "Actually, yes: {}",
)

_RENAME_RATE = 0.5
_WRAP_RATE = 0.2


def names_in(runs: Sequence[Run]) -> list[str]:
    return sorted({name for run in runs for message in run.messages for name in _NAME.findall(message.text)})


def varied(run: Run, names: Sequence[str], chance: random.Random) -> Run:
    """The run with, by chance, its identifiers swapped for others and some prose wrapped in its own routine talk."""
    swaps: dict[str, str] = {}
    rename = bool(names) and chance.random() < _RENAME_RATE
    chatter = [
        message.text
        for message in run.messages
        if (message.source, message.share, message.kind) == (SAID, False, "other")
        and len(message.text) < _CHATTER_CHARS
    ]

    def renamed(text: str) -> str:
        return _NAME.sub(lambda name: swaps.setdefault(name[0], chance.choice(names)), text) if rename else text

    def wrapped(text: str, source: str) -> str:
        if not chatter or source != SAID or chance.random() >= _WRAP_RATE:
            return text
        before, after = chance.choices(chatter, k=2)
        return " ".join(chance.choice([(before, text), (text, after), (before, text, after)]))

    def each_renamed(focuses: dict[str, str] | None) -> dict[str, str] | None:
        return focuses and {name: renamed(focus) for name, focus in focuses.items()}

    messages = [
        message.model_copy(
            update={"text": renamed(wrapped(message.text, message.source)), "focuses": each_renamed(message.focuses)}
        )
        for message in run.messages
    ]
    return run.model_copy(update={"agents": each_renamed(run.agents), "messages": messages})


def contradiction(text: str, chance: random.Random) -> str | None:
    """The text with one claim negated or one quantity changed, if it has either."""
    places = [*_FLIPPABLE.finditer(text), *_QUANTITY.finditer(text)]
    if not places:
        return None
    place = chance.choice(places)
    other = _FLIPS.get(place[0]) or str(int(place[0][:9]) * chance.randint(2, 4) + chance.randint(1, 9))
    return text[: place.start()] + other + text[place.end() :]


def is_one_claim(text: str) -> bool:
    return bool(_ONE_CLAIM.fullmatch(text)) and ". " not in text


def echoes(claim: str, chance: random.Random) -> Iterator[tuple[str, Relation]]:
    """Later notes that repeat nearly every word of `claim`, each with what it does to it."""

    def within(frames: Sequence[str], text: str) -> str:
        return chance.choice(frames).format(text[0].lower() + text[1:])

    yield within(_CONFIRMATIONS, claim), "supports"
    opposite = contradiction(claim, chance)
    if opposite:
        yield opposite, "contradicts"
    corrects = opposite and chance.random() < 0.5
    yield within(_CORRECTIONS, opposite) if opposite and corrects else within(_RETRACTIONS, claim), "supersedes"
