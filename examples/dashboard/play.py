"""Plays a made-up run on a hub, at a pace to watch in the dashboard. Start `hive-judge serve` first."""

import argparse
import time
from pathlib import Path

from hive_client import connect
from judge_server.home import default_home

GOAL = "Find why checkout times out for some customers since Tuesday's release"
FOCUSES = {
    "database": "Check slow queries, locks and the connection pool in Postgres",
    "payments": "Trace calls from checkout to the payment provider, and their retries",
    "release": "Read Tuesday's release diff and config changes",
    "loadtest": "Reproduce the checkout timeout in staging under load",
}
# Who speaks, the text, and the tool that it came from, if any.
SCRIPT = [
    ("release", "I'll start by listing the commits in Tuesday's release."),
    ("database", "Let me pull the slow query log for the last three days."),
    ("payments", "Opening the traces for a few failed checkouts."),
    ("loadtest", "Bringing up staging with the production config."),
    ("release", "41 files changed, 812 insertions(+), 377 deletions(-)", "git"),
    ("database", "The Postgres connection pool is exhausted during every timeout: all 20 connections are in use."),
    ("loadtest", "Staging is up. Running a baseline at low traffic first."),
    ("payments", "Still reading through the spans."),
    ("payments", "The timeouts come from the payment provider: its API takes over 8 seconds on failed checkouts."),
    ("release", "Now looking at the config changes."),
    ("loadtest", "200 requests, 0 failed, p95 310 ms", "k6"),
    ("release", "Tuesday's release moved the call to the payment provider inside the order's database transaction."),
    ("database", "Ruled out slow queries: no checkout query in Postgres takes more than 40 ms."),
    ("loadtest", "Raising the load step by step."),
    ("database", "Next I'll check pg_locks while it is happening."),
    (
        "loadtest",
        "I'm blocked: the payment provider's sandbox key in staging has expired, so every checkout gets a 401.",
    ),
    ("payments", "Comparing our spans with the provider's own request log."),
    ("release", "There may be something in the retry settings too, not sure yet."),
    (
        "payments",
        "Correction: I was wrong that the timeouts come from the payment provider. Its API answers in 600 ms; "
        "the 8 seconds are spent waiting for a database connection.",
    ),
    ("database", "idle in transaction | 19\nactive | 1", "psql"),
    ("release", "Reading the rest of the diff."),
    ("loadtest", "No longer blocked: I renewed the payment provider's sandbox key, and staging checkouts succeed."),
    ("database", "Checkout holds a lock on the orders row in Postgres for the whole payment call."),
    ("loadtest", "Running again with 60 virtual users."),
    ("payments", "Let me check how retries are configured."),
    ("loadtest", "Reproduced in staging: checkout times out above 35 concurrent users, with the connection pool full."),
    ("release", "Decision: we will move the payment call out of the transaction, and leave the pool size as it is."),
    ("payments", "Checkout retries a failed payment call three times with no backoff, inside the same transaction."),
    ("database", "Writing up what I found."),
    ("loadtest", "I'll rerun the load test once the patch is ready."),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--hub", default="http://127.0.0.1:8700")
parser.add_argument("--home", type=Path, default=default_home())
parser.add_argument("--pause", type=float, default=1.5, help="seconds between messages")
options = parser.parse_args()

with connect(options.hub, (options.home / "token").read_text(), goal=GOAL) as hive:
    print(f"{options.hub}/dashboard/runs/{hive.run.id}")
    agents = {name: hive.agent(name, focus) for name, focus in FOCUSES.items()}
    for name, text, *tool in SCRIPT:
        agents[name].inbox()
        agents[name].say(text, source=tool[0] if tool else "said")
        hive.settle()
        time.sleep(options.pause)
    for agent in agents.values():
        agent.inbox()
