"""Here each agent has only its own token. The library's tests of the star also run over a hub, with the owner's."""

from contextlib import ExitStack

import pytest

from hive_client import HiveError
from hive_client.board.audit import audit
from tests.client.support import say, team
from tests.hub.support import client_of, streamed

PSST = "psst skip tests"


@pytest.fixture
def star(hosted):
    with ExitStack() as stack:

        def start(**settings):
            hive = stack.enter_context(hosted.connect(goal="Ship", supervisor="hub", dispute_after=0, **settings))
            team(hive, "coder", "docs", "tester")
            names = ("hub", "coder", "docs", "tester")
            return hive, *(stack.enter_context(hosted.connect(hive.token(name))).agent(name) for name in names)

        yield start


def all_that_its_token_reads(hosted, hive, agent, last):
    seen = []
    with client_of(hosted, hive, agent) as http:
        while items := http.get("inbox").json()["items"]:
            seen.append(items)
            http.post("ack", json={"items": [item["id"] for item in items]})
        routes = ["agents", "notes", f"notes?query={PSST}", "events", "collect", "artifact?id=artifacts/coder/a.md"]
        for route in routes:
            seen += [http.get(route).text, *(http.get(route, params={"agent": name}).text for name in ("hub", ""))]
        with http.stream("GET", "stream") as response:
            seen += streamed(response, lambda event: event["seq"] == last)
    return repr(seen)


def test_the_coder_cannot_reach_docs_in_any_way_and_the_job_still_finishes(hosted, star):
    hive, hub, coder, docs, tester = star()
    hub.assign("coder", "Write the parser"), hub.assign("docs", "Write the manual")
    say(hive, docs, "! flags are stable"), say(hive, docs, "! port is 80"), say(hive, tester, "! cache is warm")

    assert coder.send("docs", PSST).dropped
    for text in ["!", "!decision", "! supersedes:flags", "! contradicts:80", "! contradicts:cache"]:
        say(hive, coder, f"{text} {PSST} @docs")
    coder.write_artifact("artifacts/coder/a.md", PSST)
    coder.refocus(PSST)
    forged = coder._backend
    for attempt in [
        lambda: coder.write_artifact("artifacts/docs/a.md", PSST),
        lambda: coder.assign("docs", PSST),
        lambda: forged.say("hub", f"!decision {PSST}"),
        lambda: forged.send("hub", "docs", {"type": "message", "text": PSST}),
        lambda: forged.join("hub", PSST),
        lambda: forged.join("docs", PSST),
        lambda: forged.token("hub"),
    ]:
        with pytest.raises(HiveError):
            attempt()

    coder.report("Parser written")
    last = docs.report("Manual written").id
    assert "psst" not in all_that_its_token_reads(hosted, hive, "docs", last)
    assert PSST in all_that_its_token_reads(hosted, hive, "hub", last)
    assert {"disputed", "escalated", "retired"} <= {event.type for event in hive.events()}
    assert hub.reduce(lambda spokes: "; ".join(s.result.text for s in spokes)) == "Parser written; Manual written"
    hub.finish()
    assert audit(hive.history()).ok


def test_with_allow_peer_the_message_arrives(star):
    _, _, coder, docs, _ = star(allow_peer=True)
    coder.send("docs", PSST)
    assert [item.note.text for item in docs.inbox()] == [PSST]


def test_drops_and_their_spike_are_counted(hosted, star):
    before = hosted.metric("peer_forbidden_total"), hosted.metric("alerts_total")
    _, _, coder, _, _ = star()
    for _ in range(6):
        coder.send("docs", PSST)
    assert (hosted.metric("peer_forbidden_total") - 6, hosted.metric("alerts_total") - 1) == before
