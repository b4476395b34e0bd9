"""Puts replicas on a running Ray cluster, and takes them off again."""

import hashlib
import logging
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray
from filelock import FileLock, Timeout
from ray import serve
from ray._private.state import available_resources_per_node
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from hive_client.errors import HiveError, InvalidInput
from judge_server.cluster.judge import RayJudge
from judge_server.cluster.replica import Replica
from judge_server.home import PRIVATE_FILE, Home

_QUESTIONS_PER_REPLICA = 2  # one is on the wire while another is answered
_CONNECT_SECONDS = 5.0
_RESOURCE_REPORT_SECONDS = 1.0
_QUIET = {"log_level": "WARNING", "enable_access_log": False}


@dataclass(frozen=True)
class Replicas:
    handle: DeploymentHandle[Any]
    count: int

    @property
    def workers(self) -> int:
        """How many questions it takes to keep them all busy."""
        return self.count * _QUESTIONS_PER_REPLICA

    def judge(self, model: Path, bars: Mapping[str, float]) -> RayJudge:
        return RayJudge(self.handle, model, bars)


@contextmanager
def deployed(address: str, home: Home, *, count: int | None = None, threads: int | None = None) -> Iterator[Replicas]:
    """Each replica takes `threads` of the cluster's CPUs, by default one. With no `count`, all that are free."""
    threads = threads or 1
    with _application_name(home) as name, _connected(address):
        # Ray's own HTTP proxies would be a way in that asks for no key.
        serve.start(proxy_location="Disabled", logging_config=_QUIET)
        if name in serve.status().applications:  # left by a server that was killed
            serve.delete(name)
            time.sleep(_RESOURCE_REPORT_SECONDS)
        count = _fitting(count, threads)
        try:
            yield Replicas(_deploy(name, count, threads), count)
        finally:
            serve.delete(name)  # blocking: an order that is still on its way could be lost when we disconnect


@contextmanager
def _application_name(home: Home) -> Iterator[str]:
    """The same after a restart. Two running servers with one name would delete each other's replicas."""
    server = f"{socket.gethostname()} {home.path.resolve()!a}"
    lock = FileLock(home.path / "ray.lock", mode=PRIVATE_FILE)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise HiveError(f"another server with --ray is using {home.path}; give each its own --home") from None
    try:
        yield f"hive-judge-{hashlib.sha256(server.encode()).hexdigest()[:8]}"
    finally:
        lock.release()


@contextmanager
def _connected(address: str) -> Iterator[None]:
    host, _, port = address.rpartition(":")
    # Ray would take `local` as an order to start a cluster, and `ray://` for its client, which Serve does not support.
    if address != "auto" and not (host and "/" not in host and port.isdecimal() and int(port) < 2**16):
        raise InvalidInput(f"--ray takes the HOST:PORT of a running cluster's head, or auto, not {address!r}")
    try:
        if address != "auto":  # Ray itself would go on trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.WARNING, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, RayError) as error:
        advice = "this machine must be one of its nodes: see `ray start --help`"
        raise HiveError(f"cannot join the Ray cluster at {address} ({error}); {advice}") from error
    logging.getLogger("ray.serve").setLevel(logging.ERROR)  # it warns of every replica that is slow to respond
    try:
        yield
    except (RayError, RayServeException) as error:
        raise HiveError(f"the Ray cluster at {address} failed ({_last_line(error)}); see `ray status`") from error
    finally:
        ray.shutdown()


def _fitting(count: int | None, threads: int) -> int:
    """Serve would wait for ever for room. A replica's CPUs must all be free on one node."""
    free = [node.get("CPU", 0) for node in available_resources_per_node().values()]  # type: ignore[no-untyped-call]
    room = int(sum(cpus // threads for cpus in free))
    if room < (count or 1):
        raise HiveError(
            f"the cluster has {sum(free):g} CPUs free, which is room for {room} replicas of {threads} each; "
            "add a node, or lower --replicas or --threads"
        )
    return count or room


def _deploy(name: str, count: int, threads: int) -> DeploymentHandle[Any]:
    deployment = serve.deployment(
        Replica,
        num_replicas=count,
        ray_actor_options={"num_cpus": threads},
        max_ongoing_requests=2 * _QUESTIONS_PER_REPLICA,  # slack: Serve pauses when it picks a full replica
        max_constructor_retry_count=3,
        health_check_period_s=1,  # how soon a dead replica is replaced
        graceful_shutdown_wait_loop_s=0.1,
        logging_config=_QUIET,
    )
    try:
        return serve.run(deployment.bind(version("hive-judge"), threads), name=name, route_prefix=None)
    except RuntimeError as error:
        cause = _last_line(error)
        raise HiveError(f"the replicas did not start ({cause}); every node needs this hive-judge[ray]") from error


def _last_line(error: Exception) -> str:
    """Ray puts a traceback in front of the cause."""
    return str(error).strip().rpartition("\n")[2]
