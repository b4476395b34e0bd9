"""Splits a long Markdown report into passages that can each be read alone."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from hive_client.text.quoting import clip

PASSAGE_CHARS = 700
_CONTEXT_LINE_CHARS = 110
_PIECE_CHARS = 400

_HEADING = re.compile(r" {0,3}#{1,6} +\S|\*\*[^*]{1,80}\*\*:?\s*$")
_FENCE = re.compile(r"\s*(`{3,12}|~{3,12})[^`]*$")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]) |\|")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.!?] )(?=\S)")
_WORDS = re.compile(rf".{{1,{_PIECE_CHARS}}}$|.{{1,{_PIECE_CHARS - 1}}}\s|.{{1,{_PIECE_CHARS}}}", re.DOTALL)


class _Cut(IntEnum):
    """What it costs to start a passage here. Each passage costs `PASSAGE` more, so none is needlessly small."""

    SECTION = 0
    PARAGRAPH = 2
    ITEM = 3
    LINE = 6
    SENTENCE = 7
    PASSAGE = 8
    IN_CODE = 20
    AFTER_LEAD_IN = 30
    WORD = 40


class _Piece(NamedTuple):
    text: str
    cut: _Cut
    context: str
    """The heading, lead-in and opening fence to repeat if a passage starts here."""
    fence: str
    """The fence that is open after this piece."""


def passages(text: str) -> list[str]:
    """The text itself if it fits one item; else its parts, each under its heading and at most `PASSAGE_CHARS` long."""
    text = text.strip()
    if len(text) <= PASSAGE_CHARS:
        return [text] if text else []
    pieces = list(_pieces(text))
    # best[end] is the cheapest way to split pieces[:end]: its cost, and where its last passage starts.
    best = [(0.0, 0)]
    for end in range(1, len(pieces) + 1):
        size, options = len(pieces[end - 1].fence) + 1, []
        for start in range(end - 1, -1, -1):
            size += len(pieces[start].text)
            if size > PASSAGE_CHARS:
                break
            if (spare := PASSAGE_CHARS - size - len(pieces[start].context)) >= 0:
                unevenness = 6 * (spare / PASSAGE_CHARS) ** 2
                options.append((best[start][0] + _Cut.PASSAGE + pieces[start].cut + unevenness, start))
        best.append(min(options))
    found, end = [], len(pieces)
    while end:
        start = best[end][1]
        body = "".join(piece.text for piece in pieces[start:end]).strip("\n").rstrip()
        if body:
            found.append(f"{pieces[start].context}{body}\n{pieces[end - 1].fence}".strip())
        end = start
    return found[::-1]


def _pieces(text: str) -> Iterator[_Piece]:
    heading = lead_in = fence = previous = ""
    after_blank = False
    for line in text.splitlines(keepends=True):
        marker = _FENCE.match(line)
        if fence:
            closes = marker is not None and line.strip().startswith(fence) and line.strip() == marker[1]
            cut, context = _Cut.WORD if closes else _Cut.IN_CODE, heading + lead_in + fence + "\n"
            fence = "" if closes else fence
            yield from _split_line(line, cut, context, fence)
            previous = ""
            continue
        if not line.strip():
            if not after_blank:
                yield _Piece("\n", _Cut.WORD, heading, "")
            after_blank = True
            continue
        is_heading, is_item, indented = _HEADING.match(line), _ITEM.match(line), line[0].isspace()
        if is_heading:
            cut, heading, lead_in = _Cut.SECTION, "", ""
        elif marker:
            cut, fence, lead_in = _Cut.AFTER_LEAD_IN, marker[1], _context_line(previous)
        elif is_item:
            cut = _Cut.ITEM
            if line.startswith("|") and not previous.startswith("|"):
                lead_in = ""
        elif indented:
            cut = _Cut.SENTENCE
        else:
            cut, lead_in = _Cut.PARAGRAPH if after_blank else _Cut.LINE, ""
        if _HEADING.match(previous) or (previous.endswith(":") and not is_heading):
            cut = _Cut.AFTER_LEAD_IN
        yield from _split_line(line, cut, heading + lead_in, fence)
        previous, after_blank = line.strip(), False
        if is_heading:
            heading = clip(previous, _CONTEXT_LINE_CHARS) + "\n"
        elif (previous.endswith(":") and not is_item and not indented) or (line.startswith("|") and not lead_in):
            lead_in = _context_line(previous)


def _split_line(line: str, cut: _Cut, context: str, fence: str) -> Iterator[_Piece]:
    for sentence in [line] if fence else _SENTENCE_END.split(line):
        for text in _WORDS.findall(sentence):
            yield _Piece(text, cut, context, fence)
            cut = _Cut.WORD
        cut = _Cut.SENTENCE


def _context_line(line: str) -> str:
    return clip(_SENTENCE_END.split(line)[-1], _CONTEXT_LINE_CHARS) + "\n" if line and not _HEADING.match(line) else ""
