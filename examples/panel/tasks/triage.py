"""A scripted stand-in for a model, so that the example needs no key. Its verdicts are fixed."""

import json
import os
from pathlib import Path

VERDICTS = {
    "strict": {
        "Q1": ("accepted", "critical", "order_id is formatted into the query."),
        "Q2": ("accepted", "low", "Nothing bounds discount."),
        "Q3": ("rejected", "info", "int() refuses anything but a number."),
    },
    "lenient": {
        "Q1": ("accepted", "high", "The query is built with an f-string."),
        "Q2": ("rejected", "info", "Discounts are set by staff, not by customers."),
        "Q3": ("rejected", "info", "The id is cast to an integer first."),
    },
}

queue = Path("findings/queue.json")
findings = json.loads(queue.read_text())
waiting = [finding for finding in findings if finding["status"] == "open"]
print(f"{len(waiting)} findings to triage")
for finding in waiting:
    finding["status"], finding["severity"], finding["rationale"] = VERDICTS[os.environ["HIVE_PANEL_AGENT"]][
        finding["id"]
    ]
if waiting:
    queue.write_text(json.dumps(findings, indent=2) + "\n")
