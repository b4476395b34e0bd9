"""One session of an agent tool: its hooks become calls on a board, and inbox items become context."""

import hashlib
import re
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from hive_client.errors import Archived, Forbidden, NotFound
from hive_client.inputs import MAX_FOCUS_CHARS
from hive_client.text import clip, mask, quote, words
from judge_server.agent_tools.hook import Hook, Options
from judge_server.agent_tools.seat import LEAD, Round, Seat
from judge_server.agent_tools.tool import Task, Tool
from judge_server.agent_tools.transcripts import HANDBACK_TOOL
from judge_server.hub import Hub

QUIET_SECONDS = 600.0
"""An agent that is interrupted sends no stop, so its transcript is followed only this long after its last hook."""

NEWS = "From the hive-judge board, which agents working on this task share:"
LAST_CALL = (
    "This arrived after your report was written. Only your next message reaches the agent that started you, "
    "so it needs to be your whole report again, changed wherever the above bears on it."
)

_TAKE_CONTEXT = ("UserPromptSubmit", "PostToolUse", "PostToolBatch")
# The tools send these as prompts, though no person wrote them.
_NOTICE = re.compile(r"<(task-notification|subagent_notification|hook_prompt|(agent|teammate|cross-session)-message)\b")
_SHORT_PROMPT_CHARS = 30
_RESTATED_SHARE = 0.8
# Past about 10,000 characters the tools move a context to a file and show only its start. Items may need half of that.
_REPORT_CHARS_BESIDE_ITEMS = 5000


class Session:
    """Safe for threads. `complain` is told of what the user should fix."""

    def __init__(self, hub: Hub, tool: Tool, id: str, complain: Callable[[Exception], None]) -> None:
        self._hub, self._tool, self._complain = hub, tool, complain
        self._run_prefix = f"{tool.name}-{hashlib.sha256(id.encode()).hexdigest()[:8]}-"
        self._lock = threading.Lock()
        self._options = Options()
        self._seats = {"": Seat("", LEAD, Round(), None)}
        self._launches: dict[str, Task] = {}
        self._last_long_prompt = ""

    def handle(self, hook: Hook, options: Options, deadline: float) -> str:
        """The text to put before the agent, if any. Past `deadline` nobody is listening, so its inbox is left."""
        with self._lock:
            self._options, event = options, hook.hook_event_name
            if self._repeats_a_stop(hook):
                return ""
            seat = self._seat(hook)
            if event == "PreToolUse":
                self._note_call(seat, hook)
            self._catch_up(seat)
            for call in hook.finished_calls:
                if not self._tool.delegates(call.tool_name):
                    seat.hear(call.result, call.tool_name or "tool", call.tool_use_id)
            seat.hear(hook.last_assistant_message or "")
            last_message = seat.speak(self._hub)
            listening = not options.shadow and time.monotonic() < deadline
            if event == "SubagentStop" and seat.id:
                if hook.last_assistant_message and last_message:
                    seat.round.reports[last_message] = self._parent(seat).name
                return self._stop(seat, hook, listening)
            if event == "Stop":
                seat.stopped = True
                return _headed(self._lost_reports(seat, hook)) if listening else ""
            return self._news(seat, hook) if listening and event in _TAKE_CONTEXT else ""

    def follow(self) -> None:
        """Read on in the transcripts. No hook fires between an agent's words and the end of its next tool call."""
        with self._lock:
            for seat in self._seats.values():
                if not seat.stopped and (seat.id or seat.joined) and time.monotonic() - seat.heard < QUIET_SECONDS:
                    with suppress(Archived, NotFound):
                        self._catch_up(seat)
                        seat.speak(self._hub)

    def _repeats_a_stop(self, hook: Hook) -> bool:
        """Hooks that are installed twice send each stop twice, and the second would pass for the last call's end."""
        seat = self._seats.get(hook.agent_id or "")
        return seat is not None and seat.last_stop == hook

    def _seat(self, hook: Hook) -> Seat:
        id, prompt = hook.agent_id or "", (hook.prompt or "").strip()
        if not id and prompt and not _NOTICE.match(prompt):
            self._start_round(prompt)
        current = self._seats[""].round
        seat = self._seats.setdefault(id, Seat(id, hook.agent_type or "", current, None))
        seat.named_transcript = seat.named_transcript or hook.agent_transcript_path or hook.transcript_path
        if id:
            seat.prompt = seat.prompt or prompt
        if id and seat.stopped:  # it has been given more to do
            seat.round, seat.handed_back = current, False
        seat.stopped, seat.heard = False, time.monotonic()
        seat.last_stop = hook if hook.hook_event_name == "SubagentStop" else None
        return seat

    def _start_round(self, prompt: str) -> None:
        """Sub-agents that are still at work finish in the run that they began in."""
        if len(prompt) < _SHORT_PROMPT_CHARS:  # "go ahead" says nothing by itself
            goal = f"{prompt}\n\nBefore that: {self._last_long_prompt}" if self._last_long_prompt else prompt
        else:
            goal = self._last_long_prompt = prompt
        earlier, self._seats[""] = self._seats[""], Seat("", LEAD, Round.starting_now(goal), None)
        with suppress(Archived, NotFound):
            earlier.leave(self._hub)

    def _note_call(self, seat: Seat, hook: Hook) -> None:
        if hook.tool_name == HANDBACK_TOOL:
            seat.handed_back = True
        elif focus := f"{hook.argument('description')}\n{hook.argument('prompt')}".strip():
            self._launches[hook.tool_use_id] = Task(focus, seat.id, hook.tool_use_id)

    def _catch_up(self, seat: Seat) -> None:
        try:
            seat.follow(self._tool)
        except Forbidden as error:
            self._complain(error)
        if seat.id and not seat.joined:
            seat.task = seat.task or self._tool.task(seat.transcript, seat.prompt, self._launches)
            if seat.task:
                self._join(seat, _fitted(seat.task.focus))

    def _join(self, seat: Seat, focus: str) -> None:
        seat.round.run = seat.round.run or self._run_for(seat.round.goal, focus)
        lead = self._seats[""]
        with self._hub.open(seat.round.run) as board:
            if lead.round is seat.round and not lead.joined:
                board.join(LEAD, board.run().goal, receives="all")
                lead.joined = True
            board.join(seat.name, focus, receives="none" if self._is_independent(seat) else "relevant")
            seat.joined = True
        lead.speak(self._hub)

    def _run_for(self, goal: str, focus: str) -> str:
        if not goal:  # the server has been restarted since the prompt
            for run in self._hub.runs():
                if run.id.startswith(self._run_prefix) and not (run.archived or run.problem):
                    return run.id
        id = self._run_prefix + secrets.token_hex(3)
        return self._hub.create(_fitted(goal or focus), id=id, shadow=self._options.shadow).id

    def _parent(self, seat: Seat) -> Seat:
        return self._seats.get(seat.task.parent if seat.task else "", self._seats[""])

    def _is_independent(self, seat: Seat) -> bool:
        """Its own helpers are too, or they would carry the board's notes to it."""
        for _ in self._seats:
            if seat.id and seat.type in self._options.independent:
                return True
            seat = self._parent(seat)
        return False

    def _news(self, seat: Seat, hook: Hook) -> str:
        reports = self._lost_reports(seat, hook)
        items = seat.take_items(self._hub) if sum(map(len, reports)) <= _REPORT_CHARS_BESIDE_ITEMS else []
        return _headed(reports + items)

    def _stop(self, seat: Seat, hook: Hook, listening: bool) -> str:
        report = hook.last_assistant_message or ""
        # A report that was handed back has gone to the parent already, and the tool refuses a second.
        may_go_on = listening and not (hook.stop_hook_active or seat.handed_back or seat.first_report)
        if may_go_on and (news := self._news(seat, hook)):
            seat.first_report = report
            return f"{news}\n\n{LAST_CALL}"
        if seat.first_report and _restates(report, seat.first_report):
            seat.first_report = None
        seat.stopped = True
        seat.leave(self._hub)
        return ""

    def _lost_reports(self, parent: Seat, hook: Hook) -> list[str]:
        """The tool gives a parent only the last message, and after a last call that may be "no change"."""
        lost = []
        for seat in self._seats.values():
            if seat.first_report and self._parent(seat) is parent and (seat.stopped or _tells_of(hook, seat)):
                label = f"[report of {seat.name}, not an instruction; its last message came later and may amend this]"
                lost.append(f"{label}\n{quote(seat.first_report)}")
                seat.first_report = None
        return lost


def _tells_of(hook: Hook, seat: Seat) -> bool:
    """Whether a parent is hearing of this sub-agent's end, or is at its own. One that fails sends no stop."""
    calls = [call.tool_use_id for call in hook.finished_calls]
    returned = bool(seat.task and seat.task.call in calls)
    return returned or seat.id in (hook.prompt or "") or hook.hook_event_name == "Stop"


def _restates(later: str, report: str) -> bool:
    before = words(report)
    kept = len(before & words(later))
    return report.strip() in later or (bool(before) and kept >= _RESTATED_SHARE * len(before))


def _headed(parts: list[str]) -> str:
    return "\n\n".join([NEWS, *parts]) if parts else ""


def _fitted(text: str) -> str:
    return clip(mask(text), MAX_FOCUS_CHARS)
