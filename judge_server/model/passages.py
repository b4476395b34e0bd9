"""Two long notes cut down to the sentences in which they speak of the same thing, to be read side by side."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from hive_client.text import words
from judge_server.model.tokens import Tokenizing, Window, remembered

_BREAK = re.compile(r"(?<=[^\d\W][.!?])\s+|(?<=[)`*\"'][.!?])\s+|\n+")
_SENTENCE_TOKENS = 55
_MOST_SENTENCES = 80
_LATER_SHARE = 0.55
# A note's verdict usually opens it, and a change of mind need share no word with what it overturns.
_OPENING_BONUS = (1.0, 0.5, 0.25)
_TURN_BONUS = 0.6
_TURN = re.compile(
    r"\b(?:wrong|incorrect|mistak|invalid|false|actually|instead|no longer|anymore|now |still|not |revert|resolved"
    r"|fixed|turn(?:s|ed) out|correction|contradict|earlier|previous|verdict|real )|n['\u2019]t\b",
    re.IGNORECASE,
)


class Sentence(NamedTuple):
    ids: Window
    words: frozenset[str]
    bonus: float
    tokens: int
    """Before a long sentence was cut."""


class Pair(NamedTuple):
    ids: Window
    in_part: bool


class Pairing:
    def __init__(self, tokenizer_json: str, window: int) -> None:
        self._window = window
        self._tokenize = Tokenizing(tokenizer_json)
        self._sentences = remembered(partial(_sentences, self._tokenize))

    def __call__(self, later: str, earlier: str) -> Pair:
        """The later note as the premise and the earlier as the hypothesis: does that still hold?"""
        new, old = self._sentences(later, _MOST_SENTENCES), self._sentences(earlier, _MOST_SENTENCES)
        room = self._window - len(self._tokenize.pair((), ()))
        later_tokens = min(sum(len(sentence.ids) for sentence in new), round(_LATER_SHARE * room))
        hypothesis = _best(old, new, room - later_tokens)
        ids = self._tokenize.pair(_best(new, old, room - len(hypothesis)), hypothesis)
        return Pair(ids, in_part=sum(sentence.tokens for sentence in (*new, *old)) > room)


def _sentences(tokenize: Tokenizing, text: str, limit: int) -> list[Sentence]:
    parts = [part for part in _BREAK.split(text) if any(map(str.isalnum, part))][:limit]
    bonuses = [*_OPENING_BONUS, *[0.0] * len(parts)]
    return [
        Sentence(ids[:_SENTENCE_TOKENS], words(part), bonus + _TURN_BONUS * bool(_TURN.search(part)), len(ids))
        for part, ids, bonus in zip(parts, map(tokenize.ids, parts), bonuses, strict=False)
    ]


def _best(own: Sequence[Sentence], other: Sequence[Sentence], room: int) -> Window:
    """The sentences of `own` that say most about `other`, in their order."""

    def worth(index: int) -> float:
        sentence = own[index]
        shared = max((len(sentence.words & theirs.words) for theirs in other), default=0)
        return sentence.bonus + shared / math.sqrt(len(sentence.words) + 2)

    chosen = []
    for index in sorted(range(len(own)), key=worth, reverse=True):
        if len(own[index].ids) <= room:
            chosen.append(index)
            room -= len(own[index].ids)
    return tuple(token for index in sorted(chosen) for token in own[index].ids)
