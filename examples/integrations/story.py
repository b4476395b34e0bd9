"""The run that every example here plays. `ci` finds something that `repro` needs and `docs` does not.

The examples use scripted models, so they need no account. They ask the judge of a running `hive-judge serve`.
"""

import sys

URL = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8700"

GOAL = "Find why test_sync fails only on CI"
FOCUS = {
    "ci": "Read the CI config and runner image",
    "repro": "Reproduce the test_sync failure locally, with the same time zone and environment as the CI runner",
    "docs": "Fix the spelling and broken links in the contributor guide",
}
FINDING = (
    "The CI runner image sets TZ=UTC (ci.yml line 14), while laptops use local time, so test_sync gets another date."
)
REPLY = {"ci": FINDING, "repro": "On it.", "docs": "On it."}


def show(agent: str, request: object) -> None:
    print(f"{agent}: {'got the finding' if FINDING in str(request) else 'got nothing'}")
