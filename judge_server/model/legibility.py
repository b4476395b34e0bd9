"""Whether a text is in the language that the model learnt. On any other, its scores would be confident noise."""

import re
from collections import Counter
from collections.abc import Iterable, Set

_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`", re.DOTALL)
_ASCII_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Between spaces and punctuation, so not part of a path or an identifier.
_PROSE_WORD = re.compile(r"(?<![^\s(\"'*¿¡])[^\W\d_A-Z]*[A-Z]?[^\W\d_A-Z]+(?=[.,:;!?)\"*]*(?:\s|$)|['\u2019])")
_OTHER_SCRIPT = re.compile(r"[^\W\d_\x00-\u024f\u1e00-\u1eff]")
_BLOB = re.compile(r"[A-Za-z0-9+/=]{48,}")

_ENOUGH_WORDS = 3
_STRANGE_SHARE = 0.45
_LETTERS_PER_WORD = 2
_TEXTS_TO_KNOW_A_WORD = 3


def learn_words(texts: Iterable[str]) -> set[str]:
    """The words that several different texts use."""
    uses = Counter(word for text in set(texts) for word in set(_every_word(text)))
    return {word for word, count in uses.items() if count >= _TEXTS_TO_KNOW_A_WORD}


def why_unreadable(text: str, known: Set[str]) -> str | None:
    if not any(map(str.isalpha, text)):
        return "it has no words"
    prose = _CODE.sub(" ", text)
    # Almost any two letters are a word in some English text.
    words = [word.lower() for word in _PROSE_WORD.findall(prose) if len(word) > 2]
    foreign_letters = [letter for letter in _OTHER_SCRIPT.findall(prose) if letter.lower() not in known]
    if len(words) < _ENOUGH_WORDS and not foreign_letters:
        if 2 * sum(map(len, _BLOB.findall(text))) > len(text) and not _mostly(_every_word(text), known, 0.75):
            return "it is encoded data, not words"
        return None
    familiar = sum(word in known for word in words)
    strange = max(len(words) - familiar, len(foreign_letters) / _LETTERS_PER_WORD)
    if strange > _STRANGE_SHARE * (strange + familiar) and (strange >= _ENOUGH_WORDS or not familiar):
        return "too many of its words are unknown to the model, as in another language"
    return None


def _every_word(text: str) -> list[str]:
    words = [word for word in (*_ASCII_WORD.findall(text), *_PROSE_WORD.findall(text)) if len(word) > 1]
    return [word.lower() for word in (*words, *_OTHER_SCRIPT.findall(text))]


def _mostly(words: list[str], known: Set[str], share: float) -> bool:
    return sum(len(word) for word in words if word in known) > share * sum(map(len, words))
