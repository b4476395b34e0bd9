"""Pure functions on text."""

from hive_client.text.masking import MASK, mask
from hive_client.text.overlap import MAX_RELATED, WordIndex, nearest, words
from hive_client.text.quoting import clip, plain, quote
from hive_client.text.splitting import PASSAGE_CHARS, passages

__all__ = [
    "MASK",
    "MAX_RELATED",
    "PASSAGE_CHARS",
    "WordIndex",
    "clip",
    "mask",
    "nearest",
    "passages",
    "plain",
    "quote",
    "words",
]
