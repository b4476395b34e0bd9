"""A model endpoint that plays a script, in Anthropic's Messages format and OpenAI's Responses format."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Turn:
    text: str
    calls: tuple[dict, ...] = ()
    after: Callable[[], object] = lambda: True
    """The reply is held back until this is true, which fixes the order in which the agents act."""


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: dict[str, list[Turn]] = {}
        """Each agent's turns, by its prompt. The lead comes last, since a forked agent also has the lead's prompt."""
        self.requests: dict[str, list[str]] = defaultdict(list)

    def next_turn(self, request: dict) -> Turn:
        if "messages" in request:
            opening = request["messages"][:1] if request.get("tools") else []
        else:
            opening = [item for item in request["input"] if item.get("role") == "user" or "recipient" in item]
        prompt = next((prompt for prompt in self.script if prompt in json.dumps(opening)), "")
        turns = self.script.get(prompt, [])[len(self.requests[prompt]) :]
        self.requests[prompt].append(json.dumps(request))
        turn, give_up = turns[0] if turns else Turn("Done."), time.monotonic() + 90
        while not turn.after() and time.monotonic() < give_up:
            time.sleep(0.1)
        return turn


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn, id = self.server.next_turn(request), time.monotonic_ns()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for type, fields in (_messages if "messages" in request else _responses)(turn, id):
            self.wfile.write(f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def _messages(turn: Turn, id: int):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield "message_start", {"message": {**message, "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text})]
    for index, call in enumerate(turn.calls):
        start = {"type": "tool_use", "id": f"toolu_{id}_{index}", "name": call["name"], "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}))
    for index, (start, delta) in enumerate(blocks):
        yield "content_block_start", {"index": index, "content_block": start}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if turn.calls else "end_turn"}, "usage": usage}
    yield "message_stop", {}


def _responses(turn: Turn, id: int):
    yield "response.created", {"response": {"id": f"resp_{id}"}}
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn.text}]}
    calls = ({"type": "function_call", "call_id": f"call_{id}_{at}", **call} for at, call in enumerate(turn.calls))
    for item in (message, *calls):
        yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"resp_{id}"}}
