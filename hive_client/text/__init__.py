"""Pure functions on text."""

from hive_client.text.masking import MASK, mask
from hive_client.text.overlap import nearest, words
from hive_client.text.quoting import clip, plain, quote
from hive_client.text.splitting import PASSAGE_CHARS, passages

__all__ = ["MASK", "PASSAGE_CHARS", "clip", "mask", "nearest", "passages", "plain", "quote", "words"]
