"""A larger model's probabilities for the corpus's questions. They are kept, so that learning from them needs no GPU."""

import json
import lzma
from collections.abc import Mapping, Sequence
from pathlib import Path

OPINIONS = Path(__file__).parent / "opinions.json.xz"

Opinion = Sequence[float]
"""A probability for each label, in the order of `(False, True)`, `KINDS` or `RELATIONS`."""
Opinions = Mapping[str, Mapping[str, Opinion]]
"""By run, then by `key`."""

_DIGITS = 3


def key(message: int, question: str, other: str | int = "") -> str:
    """`other` is a receiver's name, or an earlier note's id."""
    return f"{message} {question} {other}".rstrip()


def load_opinions(path: Path = OPINIONS) -> Opinions:
    opinions: Opinions = json.loads(lzma.decompress(path.read_bytes()))
    return opinions


def save_opinions(opinions: Opinions, path: Path = OPINIONS) -> None:
    rounded = {
        run: {name: [round(p, _DIGITS) for p in opinion] for name, opinion in sorted(own.items())}
        for run, own in sorted(opinions.items())
    }
    path.write_bytes(lzma.compress(json.dumps(rounded, separators=(",", ":")).encode()))
