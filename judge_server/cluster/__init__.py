"""The model as Ray Serve replicas. Keys, the queue, the log and the hub stay in the one process that serves HTTP."""

import os

from hive_client.extras import needs_extra

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"  # before Ray is imported

with needs_extra("ray"):
    from judge_server.cluster.deploying import Replicas, deployed

__all__ = ["Replicas", "deployed"]
