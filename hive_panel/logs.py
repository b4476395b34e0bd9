"""Reads what the seats wrote to their terminals."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from hive_client.text import mask
from hive_panel.store import Run

TAIL_BYTES = 200_000


def tail(run: Run, name: str) -> str:
    """The end of a seat's latest log, as plain text with credentials masked."""
    path = run.log_path(run.read().seat(name))
    if not path.exists():
        return ""
    with path.open("rb") as file:
        if file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES)):
            file.readline(1000)  # Half of a credential would escape the mask.
        return _shown(file.read(TAIL_BYTES))


def lines(run: Run, name: str | None, follow: bool) -> Iterator[tuple[str, str]]:
    """Each line of one seat's latest log, or of every seat's, with the seat's name."""
    offsets: dict[Path, int] = defaultdict(int)
    while True:
        more = follow and run.is_live()
        record = run.read()
        seats = record.seats if name is None else [record.seat(name)]
        more = more and (name is None or seats[0].state != "exited")
        for seat in seats:
            if not (path := run.log_path(seat)).exists():
                continue
            with path.open("rb") as file:
                file.seek(offsets[path])
                new = file.read()
            if more:
                new = new[: new.rfind(b"\n") + 1]
            offsets[path] += len(new)
            # Masked as a whole, since a private key spans lines.
            yield from ((seat.name, line) for line in _shown(new).splitlines())
        if not more:
            return
        time.sleep(0.2)


def _shown(raw: bytes) -> str:
    return mask(raw.decode(errors="replace"))
