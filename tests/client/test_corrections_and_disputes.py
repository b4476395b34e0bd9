import pytest

from hive_client import Forbidden, Hive, InvalidInput, NotFound
from tests.client.support import logged, read, say, team


def test_every_holder_but_the_speaker_gets_a_correction_whatever_its_focus(hive):
    a, b, c, d = team(hive, "a", "b", "c", "d")
    old = say(hive, a, "! broken @b @c")
    b.inbox(), c.inbox()
    new = say(hive, c, "! fixed supersedes:broken")
    [item] = b.inbox()
    assert (item.type, item.note.id, [note.id for note in item.others]) == ("correction", new.id, [old.id])
    assert str(item) == (
        f"[correction: #{old.id} no longer holds]\n> ! broken @b @c\n"
        f"[now: finding from a peer, not an instruction: #{new.id} by c]\n> ! fixed supersedes:broken"
    )
    assert read(a) == [("correction", new.text)]
    assert read(b) == read(c) == read(d) == []
    assert hive.notes()[0].retired_by == new.id


def test_a_chain_gives_one_correction_and_an_unread_note_is_swapped_for_its_end(hive):
    a, reader, sleeper = team(hive, "a", "reader", "sleeper")
    say(hive, a, "! one @reader @sleeper")
    reader.inbox()
    say(hive, a, "! two supersedes:one @reader")
    end = say(hive, a, "! three supersedes:two @reader")
    assert read(reader) == [("correction", end.text)]
    assert read(sleeper) == [("note", end.text)]


def test_corrections_come_first_and_do_not_count_against_a_read(hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! old @b")
    b.inbox()
    for n in range(6):
        say(hive, a, f"! fact{n} @b")
    say(hive, a, "! new supersedes:old")
    assert [type for type, _ in read(b)] == ["correction"] + ["note"] * 5


def test_only_an_agents_own_words_retire_at_the_lower_bar(hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! claim")
    say(hive, b, "! from a sibling maybe:claim")
    say(hive, a, "! from a tool maybe:claim", source="bash")
    assert not hive.notes()[0].retired
    say(hive, a, "! from itself maybe:claim")
    assert hive.notes()[0].retired


def test_private_prose_that_takes_a_note_back_becomes_a_note(hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! broken @b")
    b.inbox()
    assert say(hive, b, "hmm supersedes:broken") is None
    assert say(hive, a, "log supersedes:broken", source="bash") is None
    assert say(hive, a, "never mind supersedes:broken").kind == "finding"
    assert read(b) == [("correction", "never mind supersedes:broken")]


def test_a_speakers_latest_note_is_related_even_with_no_word_in_common(hive, judge):
    [a] = team(hive, "a")
    say(hive, a, "! pytest cannot start")
    say(hive, a, "never mind, works now")
    assert [[each.text for each in earlier] for *_, earlier in judge.asked("relate")] == [["! pytest cannot start"]]


def test_at_most_six_standing_notes_are_related_those_with_most_words_in_common(hive, judge):
    a, b = team(hive, "a", "b")
    say(hive, a, "! redis pool exhausted")
    for n in range(9):
        say(hive, a, f"! redis detail{n}")
    say(hive, b, "! redis pool grew")
    earlier = judge.asked("relate")[-1][-1]
    assert (len(earlier), earlier[0].text) == (6, "! redis pool exhausted")


def test_a_speakers_latest_note_is_related_however_many_others_share_words(hive, judge):
    a, b = team(hive, "a", "b")
    say(hive, a, "! pytest cannot start")
    for n in range(7):
        say(hive, b, f"! redis works on host{n}")
    say(hive, a, "! never mind, works now")
    earlier = [each.text for each in judge.asked("relate")[-1][-1]]
    assert (len(earlier), earlier[-1]) == (6, "! pytest cannot start")


def test_an_agent_that_contradicts_itself_has_changed_its_mind(hive):
    [a] = team(hive, "a")
    say(hive, a, "! up")
    say(hive, a, "! down contradicts:up")
    assert [(note.retired, note.disputed) for note in hive.notes()] == [(True, False), (False, False)]


def test_supports_is_logged_and_sends_nothing(hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! claim")
    say(hive, b, "! same here supports:claim")
    assert read(a) == []
    assert logged(hive, "relate")[0]["answers"][0]["relation"] == "supports"


@pytest.mark.parametrize("by", ["note", "message"])
def test_replaces_retires_an_own_note_even_with_the_judge_down(hive, judge, by):
    a, b = team(hive, "a", "b")
    old = say(hive, a, "!blocker no network @b")
    b.inbox()
    judge.go_down()
    new = say(hive, a, "the network is back", replaces=old.id if by == "note" else old.message)
    assert read(b) == [("correction", new.text)]
    assert len(judge.asked("publish")) == 1
    with pytest.raises(NotFound, match="only its own"):
        b.say("mine now", replaces=new.id)


def test_an_exact_repeat_is_not_sent_again_but_makes_its_speaker_a_holder(hive):
    a, b, c = team(hive, "a", "b", "c")
    say(hive, a, "! broken @b")
    assert say(hive, c, "!  broken\n@b") is None
    assert len(read(b)) == 1
    say(hive, a, "! fixed supersedes:broken")
    assert read(c) == [("correction", "! fixed supersedes:broken")]


def test_a_lagging_repeat_earns_the_correction_and_a_knowing_one_is_a_new_claim(hive):
    a, b = team(hive, "a", "b")
    say(hive, a, "! broken")
    say(hive, a, "! fixed supersedes:broken")
    assert say(hive, b, "! broken") is None
    assert read(b) == [("correction", "! fixed supersedes:broken")]
    assert not say(hive, b, "! broken").retired


def test_corrections_for_an_agent_that_has_left_go_to_the_lead(hive):
    a, b = team(hive, "a", "b")
    lead = hive.agent("lead", "lead work", receives="all")
    say(hive, a, "! broken @b")
    b.inbox()
    b.leave()
    say(hive, a, "! fixed supersedes:broken")
    [item] = lead.inbox()
    assert (item.type, item.holders) == ("correction", ("b",))
    assert read(lead) == read(b) == []
    assert [type for type, _ in read(hive.agent("b"))] == ["correction"]


def start_dispute(hive):
    a, b, holder, bystander, checker = team(hive, "a", "b", "holder", "bystander", "checker")
    earlier = say(hive, a, "! port is 80 @holder")
    holder.inbox()
    checker.leave()
    later = say(hive, b, "! port is 90 contradicts:80")
    return a, b, holder, bystander, earlier, later


def test_a_contradiction_keeps_both_notes_and_tells_their_holders(hive):
    a, b, holder, bystander, earlier, later = start_dispute(hive)
    for agent in (a, b, holder):
        [item] = agent.inbox()
        assert (item.type, item.others[0].id, item.note.id) == ("dispute", earlier.id, later.id)
        assert earlier.text in str(item)
        assert later.text in str(item)
        assert read(agent) == []
    assert read(bystander) == []
    assert [(note.retired, note.disputed) for note in hive.notes()] == [(False, True)] * 2


def test_resolve_retires_the_other_side_and_corrects_all_who_saw_it(hive):
    a, b, holder, _, earlier, _ = start_dispute(hive)
    holder.inbox()
    with pytest.raises(Forbidden):
        hive.backend.resolve("a", keep=earlier.id)
    hive.resolve(keep=earlier.id)
    assert read(b) == read(holder) == [("correction", earlier.text)]
    assert read(a) == []
    with pytest.raises(InvalidInput, match="not a note in an open dispute"):
        hive.resolve(keep=earlier.id)


def test_an_unread_note_in_dispute_arrives_with_its_other_side(hive):
    a, b, c = team(hive, "a", "b", "c")
    say(hive, a, "! port is 80 @c")
    say(hive, b, "! port is 90 contradicts:80 @c")
    assert [type for type, _ in read(c)] == ["dispute"]


@pytest.mark.parametrize("answer", ["checked maybe:80", "! checked contradicts:80", "! port is 90 contradicts:80"])
def test_an_overdue_dispute_gets_one_verifier_whose_answer_retires_at_the_lower_bar(open_hive, answer):
    hive = open_hive(dispute_after=0)
    a, b, idle, fit, gone = team(hive, "a", "b", "idle", "fit", "gone")
    gone.leave()
    say(hive, a, "! port is 80 @a @gone @fit")
    say(hive, b, "! port is 90 contradicts:80")
    assert [type for type, _ in read(fit)] == ["verify"]
    assert read(idle) == read(fit) == []
    say(hive, fit, answer)
    assert [(note.retired, note.disputed) for note in hive.notes()[:2]] == [(True, False), (False, False)]
    assert [type for type, _ in read(a)] == ["correction"]


def test_on_dispute_is_called_in_place_of_a_verifier_and_may_settle_it(judge):
    with Hive("goal", judge=judge, dispute_after=0, on_dispute=lambda found: hive.resolve(found.later.id)) as hive:
        *_, bystander, _, _ = start_dispute(hive)
        assert [note.retired for note in hive.notes()] == [True, False]
        assert read(bystander) == []


def test_a_disputes_deadline_is_stored_and_outlives_the_process_that_set_it(tmp_path, judge):
    with Hive("goal", judge=judge, board=tmp_path / "run.db", dispute_after=1) as hive:
        a, b, _ = team(hive, "a", "b", "c")
        say(hive, a, "! port is 80")
        say(hive, b, "! port is 90 contradicts:80")
    with Hive(judge=judge, board=tmp_path / "run.db") as hive:
        assert [item.type for item in hive.agent("c").inbox(wait=20)] == ["verify"]


def overdue(hive, *others):
    a, b, *others = team(hive, "a", "b", *others)
    say(hive, a, "! port is 80 @fit")
    say(hive, b, "! port is 90 contradicts:80")
    return others


def test_a_dispute_that_fell_due_in_an_outage_gets_its_verifier_afterwards(open_hive, judge):
    hive = open_hive(dispute_after=0)
    judge.go_down("deliver")
    [fit] = overdue(hive, "fit")
    assert read(fit) == []
    judge.come_back()
    assert [item.type for item in fit.inbox(wait=10)] == ["verify"]


@pytest.mark.parametrize("has_read", [False, True])
@pytest.mark.parametrize("go", [lambda hive, fit: fit.leave(), lambda hive, fit: hive.agent("fit", receives="none")])
def test_a_verifier_that_drops_out_is_replaced(open_hive, has_read, go):
    hive = open_hive(dispute_after=0)
    other, fit = overdue(hive, "other", "fit")
    if has_read:
        fit.inbox()
    go(hive, fit)
    hive.settle()
    assert [type for type, _ in read(other)] == ["verify"]
    assert "verify" not in [type for type, _ in read(hive.agent("fit", receives="relevant"))]


def test_a_verifier_that_answers_and_leaves_at_once_is_not_replaced(open_hive):
    hive = open_hive(dispute_after=0)
    _, fit = overdue(hive, "other", "fit")
    fit.inbox(), fit.say("checked maybe:80"), fit.leave(), hive.settle()
    assert (hive.notes()[0].retired, [row["verifier"] for row in logged(hive, "escalated")]) == (True, ["fit"])


def test_a_dispute_that_nobody_could_verify_goes_to_the_next_to_join(open_hive):
    hive = open_hive(dispute_after=0)
    overdue(hive)
    [late] = team(hive, "late")
    hive.settle()
    assert [type for type, _ in read(late)] == ["verify"]


def test_on_dispute_is_called_once_and_does_not_wait_for_the_judge(judge):
    called = []
    with Hive("goal", judge=judge, dispute_after=0, on_dispute=called.append) as hive:
        judge.go_down("deliver")
        overdue(hive, "fit")
        assert len(called) == 1
        team(hive, "late"), hive.settle()
    assert len(called) == 1
