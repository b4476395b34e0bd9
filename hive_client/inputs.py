"""Checks and masks what callers pass in, before any of it is stored."""

import math
import re
from numbers import Real

from hive_client.errors import InvalidInput
from hive_client.questions import SAID
from hive_client.text import PASSAGE_CHARS, clip, mask

MAX_SAID_CHARS = 100_000
MAX_FOCUS_CHARS = 16_000
"""The limit for a goal, a focus, a query and the text of a direct message."""

_MASKING_MARGIN = 4_500  # longer than any credential that could start in the part of a tool result that is kept
_NAME = re.compile(r"\w(?:[\w .:@+-]{0,98}[\w+-])?")


def checked_text(value: object, what: str, limit: int = MAX_FOCUS_CHARS, *, required: bool = True) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text, not {type(value).__name__}")
    if len(value) > limit:
        raise InvalidInput(f"{what} has {len(value):,} characters; the limit is {limit:,}")
    masked = mask(value)
    if required and not masked.strip():
        raise InvalidInput(f"{what} is empty")
    return masked


def checked_message(text: object, source: object) -> tuple[str, str]:
    """The text and source to store. Only the start of a tool result is judged, so only that is kept."""
    tool = clip(checked_text(source, "the source").strip(), 100)
    if tool == SAID or not isinstance(text, str):
        return checked_text(text, "the message", MAX_SAID_CHARS, required=False).strip(), tool
    start = text.lstrip()[: PASSAGE_CHARS + _MASKING_MARGIN]
    if len(start) == PASSAGE_CHARS + _MASKING_MARGIN:
        # The cut may have halved a credential, which would no longer be recognised: drop the last word.
        # One that begins in the part to keep is too long to be a credential, and may be all of a minified reply.
        whole_words = start.rsplit(None, 1)[0]
        start = whole_words if len(whole_words) >= PASSAGE_CHARS else start
    return clip(mask(start).strip(), PASSAGE_CHARS), tool


def checked_name(value: object, what: str = "an agent's name") -> str:
    """Names stand unquoted in labels and artifact ids, so they hold nothing that could end either."""
    if not isinstance(value, str) or not _NAME.fullmatch(value) or mask(value) != value:
        raise InvalidInput(
            f"{what} must be 1 to 100 letters, digits, spaces or _.:@+- and no credential, not {shown(value)}"
        )
    return value


def checked_count(value: object, what: str, least: int = 0) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value < 2**63:
        raise InvalidInput(f"{what} must be a whole number, at least {least}, not {shown(value)}")
    return value


def checked_seconds(value: object, what: str) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or not 0 <= float(value) <= 1e6:
        raise InvalidInput(f"{what} must be from 0 to 1,000,000 seconds, not {shown(value)}")
    return float(value)


def shown(value: object) -> str:
    """A caller's value, fit for an error message."""
    return clip(mask(repr(value)), 80)
