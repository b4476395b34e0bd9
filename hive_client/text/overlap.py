"""Which notes are worth relating to a new one: those that share most words with it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

Key = TypeVar("Key")

MAX_RELATED = 6
SEARCH_DEPTH = 128
"""For `WordIndex.ranked`. It keeps the search flat on a large board, where a word that is everywhere says little."""

_WORD = re.compile(r"[^\W_]{2,40}")
_COMMON = frozenset(
    """
    about after again all also am an and any are as at be because been before being both but by can could did didn do
    does doesn don each for from had has have he here how if in into is isn it its just let ll may me more most my no
    nor not now of on once one only or other our out over re same she should so some such than that the their them then
    there these they this those through to too under until up us ve very was wasn we were what when where which while
    who why will with won would yet you your
    """.split()  # noqa: SIM905
)


def words(text: str) -> frozenset[str]:
    """Lower-cased runs of letters and digits, without the commonest English words and endings."""
    return frozenset(map(_stem, set(_WORD.findall(text.lower())) - _COMMON))


def nearest(text: str, candidates: Mapping[Key, frozenset[str]], limit: int = MAX_RELATED) -> list[Key]:
    """The candidates, given as word sets from oldest to newest, that are most like `text`. Ties go to the newer."""
    own = words(text)
    score = {key: _likeness(len(own & theirs), len(theirs)) for key, theirs in candidates.items() if own & theirs}
    return sorted(score, key=score.__getitem__)[::-1][:limit]


class WordIndex:
    """Ranks texts as `nearest` does, without reading them all. Add them in order of id."""

    def __init__(self) -> None:
        self._ids_by_word: defaultdict[str, list[int]] = defaultdict(list)
        self._sizes: dict[int, int] = {}

    def add(self, id: int, text: str) -> None:
        found = words(text)
        self._sizes[id] = len(found)
        for word in found:
            self._ids_by_word[word].append(id)

    def ranked(self, text: str, depth: int | None = None) -> list[int]:
        """Ids that share a word with `text`, best first. A word counts only for the `depth` newest texts with it."""
        shared: Counter[int] = Counter()
        for word in words(text):
            shared.update(self._ids_by_word.get(word, [])[-depth if depth else 0 :])
        return sorted(shared, key=lambda id: (_likeness(shared[id], self._sizes[id]), id), reverse=True)


def _likeness(shared: int, size: int) -> float:
    # Dividing by the root of the size keeps a long report from winning on length alone.
    return shared / math.sqrt(size)


@lru_cache(maxsize=2**14)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word
