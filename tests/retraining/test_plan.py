import random

import pytest

from hive_client import InvalidInput
from judge_training.corpus import Splits, load_corpus
from judge_training.retraining.checks import class_counts
from judge_training.retraining.plan import TOKEN_BUDGET, make_plan
from judge_training.runs.records import Origin
from judge_training.runs.slots import keeping, labelled_slots
from tests.retraining.support import labels, make_run


@pytest.fixture(scope="module")
def everything():
    return load_corpus()


@pytest.fixture
def corpus(everything):
    return Splits(everything.train[:150], everything.calibration[:30], everything.test[:3])


@pytest.fixture
def own(everything):
    def take(count, per_source=2):
        runs = [run.model_copy(deep=True) for run in everything.train[150 : 150 + count]]
        for index, run in enumerate(runs):
            run.source = f"repository {index // per_source}"
        return runs

    return take


def ids(runs):
    return {run.id for run in runs}


def texts(runs):
    return {slot.message.text for slot in labelled_slots(runs)}


@pytest.mark.parametrize("count", [2, 7, 40])
def test_no_run_source_or_text_serves_two_purposes(own, corpus, count):
    runs = own(count)
    for run in runs:
        run.messages[0].text = "All of them say this."
    plan = make_plan(runs, corpus)
    learnt = [run for epoch in plan.epochs for run in epoch]
    parts = [learnt, plan.calibration, [*plan.own_test, *plan.corpus_test]]
    assert sum(len(ids(part)) for part in parts) == len(ids(run for part in parts for run in part))
    assert ids(run for part in plan.own for run in part) == ids(runs)
    assert plan.own_test
    assert not texts(plan.own_test) & texts(plan.own.train)
    if count > 2:
        assert sum(len({run.source for run in part}) for part in plan.own) == len({run.source for run in runs})
    assert any("too few sources" in warning for warning in plan.warnings) == (count == 2)


def test_each_epoch_has_all_own_runs_and_other_corpus_runs(own, corpus):
    plan = make_plan(own(10), corpus)
    reminders = [ids(epoch) - ids(plan.own.train) for epoch in plan.epochs]
    assert all(ids(plan.own.train) < ids(epoch) for epoch in plan.epochs)
    assert sum(map(len, reminders)) == len(set.union(*reminders))
    assert plan == make_plan(own(10), corpus) != make_plan(own(10), corpus, seed=1)
    assert ids(corpus.train) < ids(make_plan(own(10), corpus, new_base=True).epochs[0])


def test_many_labels_stay_in_budget_and_fit_their_own_bars(own, corpus):
    plan = make_plan(own(200), corpus)
    assert TOKEN_BUDGET / 2 < plan.tokens <= TOKEN_BUDGET * 1.02
    mine, all_of_them = class_counts(plan.own.calibration), class_counts(plan.calibration)
    for question in ("share", "deliver"):
        assert sum(mine[question, label] - 0.66 * all_of_them[question, label] for label in (True, False)) >= 0


def test_labels_picked_for_being_hard_fit_no_bars(own, corpus):
    runs = own(60)
    for slot in labelled_slots(runs):
        slot.set_label(slot.label, Origin(by="person", random=False))
    assert make_plan(runs, corpus).calibration == []
    assert make_plan(runs, corpus, new_base=True).calibration == corpus.calibration


def test_thin_classes_are_named(corpus):
    run = make_run(*(f"message {n}" for n in range(12)))
    for message in run.messages:
        message.share = message.id == 1
    plan = make_plan([run], corpus)
    assert "share: too few of your labels to learn yes (1); each needs 10" in plan.warnings
    assert (plan.own_test, plan.calibration) == ([], [])


def test_the_judges_own_guesses_are_refused(own, corpus):
    with pytest.raises(InvalidInput, match="no labels"):
        make_plan([make_run("Unlabelled")], corpus)
    runs = own(3)
    for slot in labelled_slots(runs[:1]):
        slot.set_guess(slot.label, 0.9, "hive-1")
    with pytest.raises(InvalidInput, match=f"labels of run {runs[0].id} equal the judge's own guesses"):
        make_plan(runs, corpus)
    runs[0].messages[0].share = not runs[0].messages[0].share
    assert make_plan(runs, corpus).epochs
    runs[0].labelled_by = "hive-1"
    with pytest.raises(InvalidInput, match="the judge's own guess"):
        make_plan(runs, corpus)


@pytest.mark.parametrize("seed", range(5))
def test_keeping_some_labels_invents_and_loses_none(own, seed):
    runs, chance = own(8), random.Random(seed)
    before = labels(runs)
    wanted = {key: label for key, label in before.items() if chance.random() < 0.3}
    assert labels(keeping(runs, lambda slot: (slot.run.id, slot.message.id, slot.key) in wanted)) == wanted
    assert labels(runs) == before


def test_the_budget_counts_the_siblings_that_nobody_labelled():
    run = make_run("x" * 35)
    run.agents = {"a": "", **{f"b{n}": f"{n}" * 350 for n in range(10)}}
    run.messages[0].deliver = {"b0": True}
    assert make_plan([run], Splits([], [], []), epochs=1).tokens == 12 + 10 * 102


def test_no_warning_asks_for_kinds_of_private_messages_which_the_page_never_asks(corpus):
    run = make_run(*(f"message {n}" for n in range(40)))
    for message in run.messages:
        message.share, message.kind = True, ["finding", "dead_end", "decision", "blocker"][message.id % 4]
    assert not any(warning.startswith("kind:") for warning in make_plan([run], corpus).warnings)
