import json
import socket
from contextlib import ExitStack
from dataclasses import dataclass

import httpx
import pytest
from fastapi import FastAPI

from judge_server.access import Access
from judge_server.app import create_app
from judge_server.home import Home
from tests.server.stub import StubJudge


@dataclass
class Served:
    app: FastAPI
    http: httpx.Client
    judge: StubJudge
    home: Home

    def logged(self):
        path = self.home.path / "answers.jsonl"
        return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []

    def metric(self, name, /, **labels):
        return self.app.state.service.metrics.registry.get_sample_value(f"hive_judge_{name}", labels) or 0

    def connect(self):
        return socket.create_connection((self.http.base_url.host, self.http.base_url.port), timeout=30)


@pytest.fixture
def start(serve_app):
    with ExitStack() as stack:

        def start(access=None, **options):
            judge, home = StubJudge(), Home()
            app = create_app(judge, home, access or Access(), **options)
            http = stack.enter_context(httpx.Client(base_url=serve_app(app), trust_env=False, timeout=30))
            stack.callback(judge.free.set)
            return Served(app, http, judge, home)

        yield start


@pytest.fixture
def served(start):
    return start()
