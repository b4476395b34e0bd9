"""Runs a two-node Ray cluster on loopback, prints its address, and stops it when standard input ends.

Start it with `ENVIRONMENT`, and likewise whatever joins it.
"""

import sys

ENVIRONMENT = {
    # Despite its name, this keeps Ray on loopback everywhere. Otherwise it looks for the address that faces 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",  # or other tests would starve the replicas
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": "only-for-this-test",
}


def main():
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with usage statistics off, this process asks the clouds' metadata addresses where it is, and tells Ray's
    # makers that they are off. Serve does not need it.
    assert callable(Node.start_api_server)
    Node.start_api_server = lambda *_, **__: None

    cluster = Cluster()
    try:
        node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_dashboard": False, "include_log_monitor": False}
        cluster.add_node(no_monitor=True, **node)
        cluster.add_node(**node)
        print(cluster.address, flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    main()
