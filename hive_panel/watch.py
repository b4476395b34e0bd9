"""`status --watch` in a terminal: the run, one log, and a key for each control."""

import os
import select
import sys
import termios
import tty
from collections.abc import Callable

from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from hive_client.errors import HiveError
from hive_client.text import plain
from hive_panel.background import start_rerun
from hive_panel.panel import Panel
from hive_panel.status import RunStatus

_KEYS = "↑↓ choose a log   r rerun the chosen one   j rerun the judge   s stop all   h harvest   q quit"
_MOVES = {"\x1b[A": -1, "\x1bOA": -1, "\x1b[B": 1, "\x1bOB": 1, "\t": 1}


class Watch:
    def __init__(self, panel: Panel, run_id: str) -> None:
        self._panel, self._run_id = panel, run_id
        self._console = Console(markup=False, emoji=False, highlight=False)
        self._chosen = 0
        self._message = ""
        self._unconfirmed: Callable[[], object] | None = None

    def run(self) -> None:
        keyboard = sys.stdin.fileno()
        settings = termios.tcgetattr(keyboard)
        tty.setcbreak(keyboard)
        try:
            with Live(console=self._console, screen=True, auto_refresh=False) as live:
                while True:
                    status = self._panel.status(self._run_id)
                    live.update(self._screen(status), refresh=True)
                    if select.select([keyboard], [], [], 1)[0]:
                        if (key := os.read(keyboard, 3).decode(errors="replace")) in ("q", ""):
                            return
                        self._press(key, status)
        finally:
            termios.tcsetattr(keyboard, termios.TCSADRAIN, settings)

    def _press(self, key: str, status: RunStatus) -> None:
        action, self._unconfirmed, self._message = self._unconfirmed, None, ""
        if action and key == "y":
            try:
                action()
            except HiveError as error:
                self._message = str(error)
        elif key in _MOVES:
            self._chosen = (self._chosen + _MOVES[key]) % len(status.seats)
        elif key == "r" or (key == "j" and status.seats[-1].role == "judge"):
            name = status.seats[self._chosen if key == "r" else -1].name
            self._ask(f"Rerun {name} from base?", lambda: start_rerun(self._panel.repo, status.id, name))
        elif key == "s":
            self._ask("Stop every agent?", lambda: self._panel.stop(status.id))
        elif key == "h":
            self._ask("Merge the result into the branch that is checked out?", self._harvest)

    def _ask(self, question: str, action: Callable[[], object]) -> None:
        self._message, self._unconfirmed = f"{question} Press y to confirm.", action

    def _harvest(self) -> None:
        self._message = str(self._panel.harvest(self._run_id))

    def _screen(self, status: RunStatus) -> Group:
        table = Table(*status.COLUMNS, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, row in enumerate(status.rows()):
            table.add_row(*map(plain, row), style="reverse" if index == self._chosen else None)
        name = status.seats[self._chosen].name
        top = Group(
            Text(f"Run {status.id}, from {status.base[:12]}: {status.summary}", "bold"),
            table,
            Text(_KEYS, "dim"),
            Text(plain(self._message), "bold"),
            Rule(Text(name)),
        )
        room = max(1, self._console.height - len(self._console.render_lines(top)))
        log = [line[: self._console.width] for line in self._panel.log(status.id, name).splitlines()[-room:]]
        return Group(top, Text("\n".join(log), no_wrap=True))
