"""Writes a clean copy of a board that holds a credential after all."""

import os
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hive_client.board.history import History
from hive_client.board.store import Store
from hive_client.errors import InvalidInput
from hive_client.text import MASK, mask, plain

MIN_SECRET_CHARS = 4

# The board's own words, which it needs to read the copy.
_LABELS = frozenset({"type", "kind", "relation", "receives", "status", "verdict", "state", "question", "label"})


def redact(board: str | os.PathLike[str], copy: str | os.PathLike[str], secrets: Iterable[str] = ()) -> int:
    """Mask these secrets and every credential shape that this release knows. Returns how many events changed."""
    copy, longest_first = Path(copy).expanduser(), sorted(map(plain, secrets), key=len, reverse=True)
    if any(len(secret) < MIN_SECRET_CHARS for secret in longest_first):
        raise InvalidInput(f"a secret must have at least {MIN_SECRET_CHARS} characters")
    if copy.exists():
        raise InvalidInput(f"{copy} exists already; name a new file")
    if not copy.parent.is_dir():
        raise InvalidInput(f"there is no folder {copy.parent}")
    pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
    with closing(Store(Path(board), read_only=True)) as store:
        events, keys = list(store.after(0)), store.keys()
    cleaned = [replace(each, agent=_clean(each.agent, pattern), data=_clean(each.data, pattern)) for each in events]
    History(cleaned).at()  # a copy that cannot be read is not written
    with TemporaryDirectory(dir=copy.parent) as folder:
        with closing(Store(Path(folder, "board"), create=True)) as store:
            store.begin()
            for event in cleaned:
                store.append(event, keys.get(event.seq))
            store.commit()
        Path(folder, "board").rename(copy)
    return sum(before != after for before, after in zip(events, cleaned, strict=True))


def _clean(value: Any, secrets: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {name: each if name in _LABELS else _clean(each, secrets) for name, each in value.items()}
    if isinstance(value, list):
        return [_clean(each, secrets) for each in value]
    return mask(secrets.sub(MASK, value)) if isinstance(value, str) else value
