"""Shows from a log alone whether every edge had the supervisor at one end, without using the check it audits."""

from collections.abc import Iterator
from dataclasses import dataclass

from hive_client.board.fold import quoted_notes
from hive_client.board.history import History, reporting_damage


@dataclass(frozen=True)
class Edge:
    """One agent's words reaching another."""

    seq: int
    sender: str
    receiver: str
    how: str
    """The type of the direct message or the item."""
    note: int | None = None


@dataclass(frozen=True)
class Audit:
    ok: bool
    supervisor: str | None
    edges: int
    peer_edges: list[Edge]
    dropped: list[Edge]
    """Messages between workers that never arrived."""


@reporting_damage()
def audit(history: History, supervisor: str | None = None) -> Audit:
    """Give `supervisor` to hold a board that is no star to the same standard."""
    supervisor = supervisor or history.run.supervisor
    edges = list(_edges(history, supervisor))
    peer_edges = [edge for edge in edges if supervisor not in (edge.sender, edge.receiver)]
    dropped = [
        Edge(event.seq, event.agent or "", event.data["to"], event.data["body"]["type"])
        for event in history.events
        if event.type == "peer_forbidden"
    ]
    return Audit(not peer_edges, supervisor, len(edges), peer_edges, dropped)


def _edges(history: History, supervisor: str | None) -> Iterator[Edge]:
    authors: dict[int, str] = {}
    passed_on: set[tuple[int, str]] = set()
    for event in history.events:
        agent, data = event.agent or "", event.data
        if event.type == "note":
            authors[event.seq] = agent
        elif event.type == "sent":
            yield Edge(event.seq, agent, data["to"], data["body"]["type"])
            if agent == supervisor:
                passed_on.update((note, data["to"]) for note in data["body"].get("notes", ()))
        elif event.type == "item":
            for note in quoted_notes(event):
                sender = supervisor if supervisor and (note, agent) in passed_on else authors[note]
                if sender != agent:
                    yield Edge(event.seq, sender, agent, data["type"], note)
