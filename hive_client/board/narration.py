"""One sentence for each event of a log."""

from collections.abc import Iterable
from typing import Any

from hive_client.board.fold import quoted_notes
from hive_client.board.history import reporting_damage
from hive_client.records import Event


@reporting_damage()
def describe(event: Event) -> str:
    """What happened, to follow the agent's name. It holds agents' text, unescaped."""
    data = event.data
    match event.type:
        case "opened":
            return f"opened the run: {data['goal']}"
        case "joined":
            return f"joined (receives {data['receives']}): {data['focus']}"
        case "said":
            return f"said: {data['text']}" if data["source"] == "said" else f"ran {data['source']}: {data['text']}"
        case "publish":
            return _answered(event, f"{_verdict(data)}, {data['kind']}")
        case "deliver":
            return _answered(event, ", ".join(f"{each['agent']} {_verdict(each)}" for each in data["answers"]))
        case "relate":
            return _answered(event, ", ".join(map(_relation, data["answers"])))
        case "failed":
            return f"{data['question']} failed: {data['reason']}"
        case "judged":
            outcome = f"is note #{data['note']}" if data["note"] else f"stays private: {data['reason']}"
            part = f", passage {data['passage'] + 1}," if data["text"] else ""
            return f"#{data['message']}{part} {outcome}"
        case "rechecked":
            return f"the missed relation check of #{data['message']}: {data['reason'] or 'done'}"
        case "briefed":
            passed_over = f", but for {data['passed_over']}" if data["passed_over"] else ""
            return f"was judged against the standing notes{passed_over}: {data['reason'] or 'done'}"
        case "note":
            return f"posted a {data['kind'].replace('_', ' ')}: {data['text']}"
        case "repeated":
            return f"repeated #{data['note']}"
        case "offered":
            suggested = f"; suggested for {', '.join(data['suggested'])}" if data["suggested"] else ""
            return f"#{data['note']} is for {', '.join(data['to']) or 'nobody'}{suggested}"
        case "withheld":
            return f"was not handed {_ids(data['notes'])}: {data['reason']}"
        case "retired":
            return f"#{data['note']} is retired by #{data['by']} ({data['reason']})"
        case "disputed":
            return f"#{data['later']} disputes #{data['earlier']}"
        case "escalated":
            return f"dispute #{data['dispute']} is overdue: {data['reason'] or data['verifier'] + ' is to verify it'}"
        case "item":
            return f"was handed {data['type']} {_ids(filter(None, [data.get('envelope'), *quoted_notes(event)]))}"
        case "acked":
            return f"acknowledged {_ids(data['items'])}"
        case "sent":
            return f"sent {data['body']['type']} to {data['to']}: {data['body']['text']}"
        case "peer_forbidden":
            return f"peer_forbidden, dropped on its way to {data['to']}: {data['body']['text']}"
        case "marked":
            label = "is withdrawn" if data["label"] is None else f"says {str(data['label']).lower()}"
            return f"the mark on entry {data['index']} of {data['question']} #{data['answer']} {label}"
        case "write":
            return f"wrote {data['id']}"
        case "read":
            return f"read {data['id']}, as written in #{data['version']}"
    detail = data.get("text") or data.get("reason") or data.get("tool")
    return f"{event.type}: {detail}" if detail else event.type


def _answered(event: Event, answer: str) -> str:
    data = event.data
    remarks = [data["model"], data["truncated"] and "truncated", data["unsure"] and f"unsure: {data['unsure']}"]
    return f"{event.type}? {answer} [{', '.join(filter(None, [*remarks, format(data['ms'], '.0f') + ' ms']))}]"


def _verdict(answer: dict[str, Any]) -> str:
    return f"{'yes' if answer['yes'] else 'no'} (p={answer['p']:.2f})"


def _relation(answer: dict[str, Any]) -> str:
    likely = ", ".join(f"{name}={p:.2f}" for name, p in answer["probabilities"].items() if p >= 0.05)
    return f"#{answer['note']} {answer['relation']} ({likely})"


def _ids(ids: Iterable[int]) -> str:
    return ", ".join(f"#{id}" for id in ids)
