"""Text to token ids, for training and serving alike."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from tokenizers import Tokenizer

from hive_client.text import plain

WINDOW = 384
"""Tokens that the encoder reads at once. Longer text is read in overlapping windows, so cost grows linearly."""
MESSAGE_TOKENS = 4096
NOTE_TOKENS = 1024
FOCUS_TOKENS = 382

_OVERLAP = 48
_MOST_CHARS_PER_TOKEN = 32
_REMEMBERED_TEXTS, _REMEMBERED_CHARS = 512, 2000
_MARKUP = re.compile(r"\*\*|`")
_RULER = re.compile(r"([^\w\s])\1{3,}")

Window = tuple[int, ...]
Result = TypeVar("Result")


class Tokens(NamedTuple):
    windows: list[Window]
    truncated: bool
    head: str
    """The start of the text, made plain. It holds all that is in the windows."""


class Tokenizing:
    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # "[SEP]" in a message is text, not a separator.
        self._tokenizer.encode_special_tokens = True
        # Its cache of words takes megabytes for each thread, to save a thousandth of a question's time.
        if resize_cache := getattr(self._tokenizer.model, "_resize_cache", None):
            resize_cache(0)
        marks = self._tokenizer.encode("").ids
        self._opening, self._closing = tuple(marks[:1]), tuple(marks[1:])

    def __call__(self, text: str, limit: int) -> Tokens:
        """The first `limit` tokens of `text`, in windows of equal size."""
        start = text[: limit * _MOST_CHARS_PER_TOKEN]  # So that a huge text costs no more than a long one.
        head = plain(start)
        ids = self._ids(head)
        truncated = len(ids) > limit or len(start) < len(text.rstrip())
        ids = ids[:limit]
        count = max(1, math.ceil((len(ids) - _OVERLAP) / (WINDOW - 2 - _OVERLAP)))
        step = max(1, math.ceil((len(ids) - _OVERLAP) / count))
        spans = (ids[index * step : (index + 1) * step + _OVERLAP] for index in range(count))
        return Tokens([(*self._opening, *span, *self._closing) for span in spans], truncated, head)

    def ids(self, text: str) -> Window:
        return self._ids(plain(text))

    def pair(self, first: Window, second: Window) -> Window:
        return (*self._opening, *first, *self._closing, *second, *self._closing)

    def _ids(self, plain_text: str) -> Window:
        ids = self._tokenizer.encode(_without_layout(plain_text), add_special_tokens=False).ids
        # A unigram vocabulary finds its own separator in a text, whatever the setting above.
        marks = self._opening + self._closing
        return tuple(token for token in ids if token not in marks)


def remembered(function: Callable[[str, int], Result]) -> Callable[[str, int], Result]:
    """A note comes back in many questions. Only short texts are kept, so that memory stays bounded."""
    cached = lru_cache(_REMEMBERED_TEXTS)(function)
    return lambda text, limit: (cached if len(text) <= _REMEMBERED_CHARS else function)(text, limit)


def _without_layout(text: str) -> str:
    """Indents, rulers and emphasis cost tokens, and would teach the model that formatting marks a fact."""
    return " ".join(_RULER.sub(r"\1\1\1", _MARKUP.sub("", text)).split())
