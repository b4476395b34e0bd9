import random
from contextlib import closing
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from hive_client import HubClient, InvalidInput, NotFound
from hive_client.board.store import Store
from hive_client.records import Event
from tests.client.support import say, team


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def figure(page, name):
    return page.locator("#figures > div", has_text=name)


def test_signing_in_leads_to_a_live_list_of_runs(page, hosted):
    page.context.clear_cookies()
    assert page.reload().status == 401
    page.get_by_label("Token").fill(hosted.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()
    run = hosted.hub.create("Started later")
    page.get_by_role("link", name="Started later").click()
    expect(page.locator("#connection")).to_have_text("Live")
    with HubClient(hosted.url, hosted.token) as admin:
        admin.remove(run.id)
    expect(page.locator("#connection")).to_have_text("This run was removed")


def test_a_run_is_drawn_as_it_happens_and_a_dispute_can_be_settled(page, show, hive):
    show(hive.run.id)
    a, b, c = team(hive, "a", "b", "c")
    texts = ["thinking aloud " * 30, "! port is 80 @b @c", "! now 81 supersedes:port", "! it is 82 contradicts:81"]
    say(hive, a, texts[0]), say(hive, a, texts[1])
    handed = b.inbox() + c.inbox()
    say(hive, a, texts[2])
    handed += b.inbox()
    kept = say(hive, b, texts[3])

    expect(page.locator("#lanes .name")).to_have_text(["a", "b", "c", "Judge"])
    expect(page.locator("#list .choices button")).to_have_text(["all3", "disputed2", "standing0", "retired1"])
    expect(page.locator("#chart .delivery")).to_have_count(3)
    expect(page.locator("#chart .delivery.correction")).to_have_count(1)
    tokens, broadcast = sum(len(str(item)) for item in handed) / 4, 2 * sum(len(text.strip()) for text in texts) / 4
    expect(figure(page, "Tokens saved")).to_contain_text(f"{int(100 * (1 - tokens / broadcast))}%")

    page.locator("#chart .point.said").last.click()
    page.get_by_role("button", name=f"Keep #{kept.id}").click()
    expect(page.locator("#list .choices button")).to_have_text(["all3", "disputed0", "standing1", "retired2"])
    assert [note.id for note in hive.notes() if not note.retired] == [kept.id]


def test_the_slider_shows_what_the_library_says_each_agent_knew(page, show, hosted):
    chance, names = random.Random(5), ["a", "b", "c"]
    with hosted.connect(goal="goal", dispute_after=0) as hive:
        agents = team(hive, *names)
        for turn in range(30):
            relation = chance.choice(["supersedes", "supersedes", "contradicts", "supports"])
            text = f"! fact w{turn} {relation}:w{chance.randint(max(0, turn - 3), turn)} @{chance.choice(names)}"
            say(hive, chance.choice(agents), chance.choice([text, text, "! the same again @a"]))
            chance.choice(agents).inbox()
        history = hive.history()
    show(hive.run.id)
    stale = 0
    for seq in chance.sample(range(5, len(history.events)), 12):
        name = chance.choice(names)
        page.locator("#lanes button").nth(names.index(name)).click()
        page.locator("#slider").fill(str(seq))
        expect(page.locator("#moment")).to_contain_text(f"event {seq} of")
        rows = page.locator("#list .row .byline").all_text_contents()
        held = history.at(seq).held[name][::-1]
        assert len(rows) == len(held)
        for row, each in zip(rows, held, strict=True):
            shown = [word in row for word in (f"#{each.note.id} ", "retired", "disputed", "not yet told")]
            assert shown == [True, each.note.retired, each.note.disputed, each.uncorrected]
            stale += each.uncorrected
    assert stale
    page.keyboard.press("l")
    for message in history.messages():
        page.keyboard.press("j")
        expect(page.locator("#inspector h2")).to_contain_text(f"#{message.id} ")


def test_an_answer_is_marked_wrong_from_the_keyboard_and_the_mark_can_be_withdrawn(page, show, hive):
    a, _ = team(hive, "a", "b")
    say(hive, a, "! port is 80"), say(hive, a, "! port is 81 supersedes:port @b")
    publish, relate, deliver = hive.history().messages()[-1].passages[0].answers
    show(hive.run.id)
    page.keyboard.press("k")
    expect(page.locator("#inspector .verdict .probability")).to_have_text(["0.90"] * 3)
    page.keyboard.press("i")
    page.keyboard.press("Tab")
    for pressed, marks in [("true", {(publish.seq, 0): False}), ("false", {})]:
        page.keyboard.press("Enter")
        expect(page.locator(":focus")).to_have_attribute("aria-pressed", pressed)
        assert hive.history().marks() == marks

    page.get_by_role("button", name="Wrong: needed by b").click()
    page.get_by_role("button", name="Wrong: relation").click()
    page.get_by_role("button", name="supports").click()
    expect(page.get_by_role("button", name="supports")).to_have_attribute("aria-pressed", "true")
    assert hive.history().marks() == {(deliver.seq, 0): False, (relate.seq, 0): "supports"}

    page.get_by_role("tab", name="Notes").press("ArrowRight")
    expect(page.get_by_role("tab", selected=True)).to_be_focused()
    page.keyboard.press("t")
    page.keyboard.press("Home")
    expect(figure(page, "Messages")).to_contain_text("0 shared")


def test_a_mark_must_fit_its_answer(hosted, hive):
    say(hive, *team(hive, "a"), "hello")
    [publish] = hive.history().messages()[0].passages[0].answers
    with hosted.hub.open(hive.run.id) as board:
        for error, *mark in [
            (NotFound, 1, 0, True),
            (NotFound, 999, 0, True),
            (NotFound, publish.seq, 1, True),
            (InvalidInput, publish.seq, 0, "supports"),
        ]:
            with pytest.raises(error):
                board.mark(*mark)
    assert hive.history().marks() == {}


def test_near_misses_and_outages_are_listed(page, show, hive, judge, monkeypatch):
    [a] = team(hive, "a")
    publish = judge.publish
    monkeypatch.setattr(judge, "publish", lambda *asked: replace(publish(*asked), p=float(asked[2].split()[0])))
    for text in ["0.05 idle", "0.30 perhaps", "0.45 nearly"]:
        say(hive, a, text)
    show(hive.run.id)
    tab(page, "Near misses")
    expect(page.locator("#list .row .clamp")).to_have_text(["0.45 nearly", "0.30 perhaps"])

    judge.go_down()
    say(hive, a, "0.1 lost"), say(hive, a, "0.1 lost too")
    expect(page.get_by_role("alert")).to_contain_text("The judge is not answering")
    judge.come_back()
    say(hive, a, "0.1 back")
    expect(page.get_by_role("alert")).to_be_empty()
    tab(page, "Judge")
    expect(page.locator("#list .row")).to_contain_text(["2 questions unanswered"])
    expect(page.locator("#chart .outage")).to_have_count(1)


def test_a_spike_in_drops_raises_a_banner(page, show, hosted):
    with hosted.connect(goal="Ship", supervisor="hub") as hive:
        coder, docs = team(hive, "coder", "docs")
        show(hive.run.id)
        hive.agent("hub").assign("docs", "Write it", notes=[say(hive, coder, "! a fact @docs").id])
        docs.inbox(), docs.write_artifact("artifacts/docs/a.md", "text"), docs.leave()
        for _ in range(5):
            coder.send("docs", "psst")
    expect(page.get_by_role("alert")).to_contain_text("5 messages between workers dropped")
    expect(page.locator("#chart .peer_forbidden")).to_have_count(5)
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_be_empty()


def test_agents_text_stays_text_in_light_and_dark(page, show, hosted):
    markup = "</title></script><img src=x onerror=alert(1)><u>marked up</u>"
    with hosted.connect(goal=markup) as hive:
        a, b = hive.agent("__proto__", markup), hive.agent("constructor", f"b {markup} and other work besides that")
        say(hive, a, f"! {markup} @b", source=markup), a.send(b.name, markup), b.inbox()
    page.reload()
    expect(page.get_by_role("link", name=markup)).to_be_visible()
    show(hive.run.id)
    page.keyboard.press("k")
    expect(page.locator("#inspector blockquote")).to_contain_text(markup)
    for name in ("Notes", "Messages", "Who knew what", "Activity"):
        tab(page, name)
        expect(page.locator("#list")).to_contain_text(markup)
        expect(page.locator("img, u")).to_have_count(0)
    for scheme, colour in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(30, 32, 38)")]:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("#inspector")).to_have_css("background-color", colour)


def repeat_the_log(path, start, times):
    """Append copies of the events past `start`, with their ids moved along: far quicker than saying it all."""

    def moved(value, by, name=""):
        if isinstance(value, dict):
            return {key: moved(each, by, key) for key, each in value.items()}
        if isinstance(value, list):
            return [moved(each, by, name) for each in value]
        return value + by if value and name in ("message", "note", "items") else value

    with closing(Store(path)) as store:
        block = list(store.after(start))
        store.begin()
        for by in range(len(block), len(block) * times, len(block)):
            for event in block:
                store.append(Event(event.seq + by, event.at + by, event.type, event.agent, moved(event.data, by)))
        store.commit()


def test_ten_thousand_messages_make_a_small_page(page, show, hosted, hive):
    a, b = team(hive, "a", "b")
    for text in ["! a fact @b", *["looking into it"] * 9]:
        say(hive, a, text)
    b.inbox()
    repeat_the_log(hosted.hub.folder(hive.run.id).board, 3, 1000)
    show(hive.run.id)
    expect(figure(page, "Messages")).to_contain_text("10,000")
    tab(page, "Messages")
    expect(page.get_by_role("button", name="Show more (9,950 left)")).to_be_visible()
    page.locator("#slider").fill(str(3 + (int(page.locator("#slider").get_attribute("max")) - 3) // 2))
    expect(figure(page, "Messages")).to_contain_text("5,000")
    assert page.locator("*").count() < 3000
