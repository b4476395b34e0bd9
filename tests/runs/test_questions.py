from judge_training.corpus import load_corpus, split_runs
from judge_training.runs import Run
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases


def runs(*messages):
    numbered = [{"id": n, "agent": "a", "text": f"note{n}"} | message for n, message in enumerate(messages, 1)]
    return [Run(id="r", goal="g", agents={"a": "A", "b": "B", "c": "C", "lead": "L"}, messages=numbered)]


def note(**fields):
    return {"share": True, "kind": "finding", "relate": {}} | fields


def test_publish_takes_every_message_with_a_label():
    cases = publish_cases(runs({"share": False, "source": "bash"}, {}, {"kind": "blocker", "agent": "b"}))
    assert [(c.message, c.focus, c.source, c.share, c.kind) for c in cases] == [
        (1, "A", "bash", False, None),
        (3, "B", "said", None, "blocker"),
    ]


def test_deliver_asks_all_siblings_together_but_not_the_lead_and_not_of_decisions():
    [case] = deliver_cases(
        runs(
            note(kind=None, deliver={"b": False, "lead": True}),
            note(deliver={"lead": True}),
            note(kind="decision", deliver={"b": True}),
        )
    )
    assert (case.kind, case.focuses, case.labels) == ("finding", ("B", "C"), (False, None))


def test_relate_takes_the_nearest_six_or_all():
    played = runs(
        note(text="socket pool leak", agent="b"),
        *[note()] * 7,
        {"share": False, "text": "socket pool leak"},
        note(text="socket pool is fine", relate={1: "contradicts", 8: None}),
    )
    case = relate_cases(played)[-1]
    assert case.earlier_ids == (1, 8, 7, 6, 5, 4)
    assert case.labels == ("contradicts", None, "none", "none", "none", "none")
    assert [earlier.same_agent for earlier in case.earlier[:2]] == [False, True]
    assert sorted(relate_cases(played, nearest=None)[-1].earlier_ids) == list(range(1, 9))


def test_a_pair_that_nobody_looked_at_is_unknown():
    assert relate_cases(runs(note(), note(relate=None))) == []
    assert relate_cases(runs({"deliver": {"b": True}}, note())) == []


def test_a_run_keeps_its_split_whatever_else_is_there():
    many = [Run(id=f"run-{n}", goal="", agents={}, messages=[]) for n in range(5000)]
    whole, some = split_runs(many), split_runs(many[::-7])
    for share, all_of_it, part in zip([0.84, 0.08, 0.08], whole, some, strict=True):
        assert abs(len(all_of_it) / 5000 - share) < 0.02
        assert {run.id for run in part} <= {run.id for run in all_of_it}


def test_the_packaged_corpus_has_every_question_in_every_split():
    for split in load_corpus():
        assert all(cases(split) for cases in (publish_cases, deliver_cases, relate_cases))


def test_a_note_is_never_delivered_as_kind_other():
    judged = {"kind": {"verdict": "blocker", "p": 0.6}}
    played = runs(*(note(kind="other", deliver={"b": True}, guesses=guesses) for guesses in (None, judged)))
    assert [case.kind for case in deliver_cases(played)] == ["finding", "blocker"]
