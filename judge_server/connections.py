"""Limits that uvicorn does not set: how slowly a request may arrive, and how large its headers may be."""

import asyncio
from http import HTTPStatus

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from judge_server.errors import error_response

REQUEST_SECONDS = 10.0
MAX_HEADER_BYTES = 2**16


class LimitedConnection(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _header_bytes = 0
    _in_headers = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._timer is None:
            self._start_timer()
        self._header_bytes += len(data)
        self._unset_keepalive_if_required()
        self._parse(data)
        if self._header_bytes > MAX_HEADER_BYTES:
            self._hang_up(431, f"the headers are over the limit of {MAX_HEADER_BYTES} bytes")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_headers = True
        self._start_timer()

    def on_headers_complete(self) -> None:
        if not self._offers_upgrade():
            super().on_headers_complete()
            self._in_headers = False

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        if self._in_headers:
            return  # It offered an upgrade, and is about to be parsed again.
        self._header_bytes = 0
        # Once the answer has gone out, uvicorn's own idle timer is no longer running.
        if self.cycle.response_complete:
            self._start_timer()
        else:
            self._stop_timer()
        super().on_message_complete()

    def _parse(self, data: bytes) -> None:
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserError:
                return self._hang_up(400, "this is not a valid HTTP/1.1 request")
            except httptools.HttpParserUpgrade as upgrade:
                if not self._in_headers:
                    return self._hang_up(400, "this server is not a proxy")
                # Java's client and `curl --http2` offer HTTP/2, and the parser then skips their body.
                start = b"%s %s HTTP/1.1" % (self.parser.get_method(), self.url)
                kept = (b": ".join(header) for header in self.headers if header[0] != b"upgrade")
                data = b"\r\n".join([start, *kept, b"", data[upgrade.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _offers_upgrade(self) -> bool:
        return self.parser.should_upgrade() and any(name == b"upgrade" for name, _ in self.headers)

    def _start_timer(self) -> None:
        self._stop_timer()
        self._timer = self.loop.call_later(REQUEST_SECONDS, self._too_slow)

    def _stop_timer(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _too_slow(self) -> None:
        self._hang_up(408, f"the request did not arrive within the limit of {REQUEST_SECONDS:g} s")

    def _hang_up(self, status: int, message: str) -> None:
        if self._owes_answer() and not self.transport.is_closing():
            response = error_response(status, message, {"Connection": "close"})
            head = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode(), *map(b": ".join, response.raw_headers)]
            self.transport.write(b"\r\n".join([*head, b"", response.body]))
        self.transport.close()

    def _owes_answer(self) -> bool:
        if self._in_headers:
            return self.cycle is None or self.cycle.response_complete
        return self.cycle is not None and self.cycle.more_body and not self.cycle.response_started
