"""The model as Ray Serve replicas. Keys, the queue, the log and the hub stay in the one process that serves HTTP."""

import os

from hive_client.extras import needs_extra

# Set before Ray is imported. Under `uv run`, it would copy the whole working folder to every node.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_UV_RUN_RUNTIME_ENV="0")

with needs_extra("ray"):
    from judge_server.cluster.deploying import Replicas, deployed

__all__ = ["Replicas", "deployed"]
