"""A sentence repeated with a negation or another number looks like agreement to an encoder. It never is."""

import re

from hive_client.text import words

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|\n")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|[a-z]{1,6}n['\u2019]t)\b")
_EMPHASIS = words("always ever still")
_FEWEST_WORDS = 2

Claim = frozenset[str]
Details = tuple[bool, tuple[str, ...]]


def restates_differently(later: str, earlier: str) -> bool:
    """Whether a sentence of `earlier` comes back in `later` with only a negation or a number changed."""
    claims = _claims(earlier)
    return any(claim in claims and not details & claims[claim] for claim, details in _claims(later).items())


def _claims(text: str) -> dict[Claim, set[Details]]:
    claims: dict[Claim, set[Details]] = {}
    for sentence in _SENTENCE_END.split(text.lower()):
        claim = words(_NUMBER.sub(" ", _NEGATION.sub(" ", sentence))) - _EMPHASIS
        if len(claim) >= _FEWEST_WORDS:
            negated = len(_NEGATION.findall(sentence)) % 2 == 1
            claims.setdefault(claim, set()).add((negated, tuple(_NUMBER.findall(sentence))))
    return claims
