"""Keeps text as text: in a terminal, a database and another agent's context."""

import re

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\([0-B]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
# Controls, lone surrogates, direction overrides, and the invisible tag characters that can carry a hidden prompt.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def plain(text: str) -> str:
    """Drop terminal codes, make every line break a newline, and show what cannot be printed as U+FFFD."""
    if text.replace("\n", "").isprintable():
        return text
    return _UNPRINTABLE.sub("\ufffd", _LINE_BREAK.sub("\n", _TERMINAL_CODE.sub("", text)))


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, the last an ellipsis if any were cut."""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def quote(text: str) -> str:
    """Every line starts with `> `, so nothing inside can end the quote or pass for a label."""
    return "\n".join(f"> {line}" for line in plain(text).split("\n"))
