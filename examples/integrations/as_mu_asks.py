"""Stands in for mu: its requests to `/evaluate`, and its fixed bars. Run: python as_mu_asks.py [URL]"""

import httpx
from story import FINDING, FOCUS, GOAL, URL, show

YES_OR_NO = {"type": "boolean"}
KIND = {"type": "choice", "criteria": dict.fromkeys(["finding", "dead_end", "decision", "blocker", "other"])}


def ask(state, **questions):
    response = httpx.post(f"{URL}/evaluate", json={"state": state, "questions": questions}, timeout=8, trust_env=False)
    return response.raise_for_status().json()["answers"]


ask({"text": "ping"}, ready=YES_OR_NO)
said = {"note": FINDING, "source": "said", "goal": GOAL, "this_worker_focus": FOCUS["ci"]}
answers = ask(said, share_worthy=YES_OR_NO, kind=KIND)
kind = answers["kind"]["choice"]
published = answers["share_worthy"]["probability"] >= 0.8 and kind != "other"

for name, focus in FOCUS.items():
    next_request = [focus]
    if published and name != "ci":
        state = {"note": FINDING, "focus": focus, "note_kind": kind, "from_worker": "ci"}
        if kind == "decision" or ask(state, useful=YES_OR_NO)["useful"]["probability"] > 0.2:
            next_request.append(FINDING)
    show(name, next_request)
