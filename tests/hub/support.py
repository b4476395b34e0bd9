"""A real hub on a free loopback port, with any judge."""

import json
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx
from prometheus_client import CollectorRegistry

from hive_client import connect
from tests.conftest import _running


@dataclass
class Hosted:
    url: str
    hub: object
    registry: CollectorRegistry

    @property
    def token(self):
        return self.hub.tokens.owner

    def connect(self, token=None, **options):
        return connect(self.url, token or self.token, **options)

    def http(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=30)

    def metric(self, name):
        return self.registry.get_sample_value(f"hive_judge_{name}")


@contextmanager
def hosting(folder, judge, timeout=10):
    from judge_server.access import Access
    from judge_server.app import guarded_app
    from judge_server.dashboard import mount_dashboard
    from judge_server.home import Home
    from judge_server.hub import Hub, mount_hub

    app, registry = guarded_app(Access()), CollectorRegistry()
    with closing(Hub(Home(folder), judge, timeout=timeout, registry=registry)) as hub:
        mount_hub(app, hub)
        mount_dashboard(app)
        with _running(app) as url:
            yield Hosted(url, hub, registry)


@contextmanager
def over_a_hub(folder, goal, *, judge, timeout, **settings):
    with hosting(folder, judge, timeout) as hosted, hosted.connect(goal=goal, **settings) as hive:
        yield hive


def client_of(hosted, hive, agent):
    """Plain HTTP to one run, with an agent's own token."""
    http = hosted.http(hive.token(agent))
    http.base_url = f"{hosted.url}/v1/runs/{hive.run.id}"
    return http


def streamed(response, last=None):
    """The events of a stream, up to the one for which `last` holds or the end."""
    for line in response.iter_lines():
        if line.startswith("data: "):
            yield (event := json.loads(line.removeprefix("data: ")))
            if last and last(event):
                return
