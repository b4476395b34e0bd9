from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from judge_training.corpus import load_corpus
from judge_training.runs.questions import Case
from judge_training.scoring import details
from judge_training.scoring.proof import Proof, objections, run_trial
from judge_training.scoring.report import render_report
from tests.retraining.support import make_run
from tests.scoring.oracle import Oracle


class NeverShares(Oracle):
    def publish(self, *question):
        return replace(super().publish(*question), yes=False, p=0.0)


@pytest.fixture(scope="module")
def runs():
    runs = load_corpus().test[:8]
    next(message for message in runs[0].messages if message.share).text = "<script>alert(1)</script>"
    return runs


@pytest.fixture(scope="module")
def trials(runs):
    right, mute = Oracle(runs), NeverShares(runs)
    pairs = {"better": (mute, right), "same": (mute, mute), "worse": (right, mute)}
    return {name: run_trial(name, *judges, runs, lambda *_: None) for name, judges in pairs.items()}


def test_intervals_are_paired(trials):
    assert (trials["better"].changes["share_f1"].gain, trials["better"].changes["share_f1"].interval) == (1, (1, 1))
    same = trials["same"].changes["share_calibration_error"]
    assert (same.old > 0, same.interval) == (True, (0, 0))


def test_only_a_gain_with_no_loss_elsewhere_is_recommended(trials):
    assert objections(trials["better"], trials["same"]) == []
    assert "no better" in objections(trials["same"], trials["better"])[0]
    assert "nothing shows" in objections(None, trials["better"])[0]
    assert "on worse, share: F1 at the bar fell from 1.000 to 0.000" in objections(trials["better"], trials["worse"])
    assert len(objections(trials["better"], None, trials["worse"])) == 1


def test_a_gain_on_a_handful_of_labels_proves_nothing(runs):
    few = [runs[0].model_copy(update={"messages": runs[0].messages[:4]})]
    trial = run_trial("few", NeverShares(few), Oracle(few), few, lambda *_: None)
    assert trial.changes["share_f1"].gain == 1
    assert "nothing shows" in objections(trial, None)[0]


def test_a_fall_on_a_single_held_out_run_is_an_objection():
    one = [make_run(*(f"text {n}" for n in range(12)))]
    for message in one[0].messages:
        message.share = True
    trial = run_trial("one", Oracle(one), NeverShares(one), one, lambda *_: None)
    assert "on one, share: F1 at the bar fell from 1.000 to 0.000" in objections(trial, None)


@pytest.mark.parametrize("sources", [(None, None), ("run 1", "run 1"), ("run 1", "run 2")])
def test_single_questions_about_one_message_are_resampled_together(sources):
    singles = [make_run(f"text {n % 2}", id=str(n), question="publish", source=sources[n % 2]) for n in range(100)]
    for single in singles:
        single.messages[0].share = True

    class SharesOne(Oracle):
        def publish(self, goal, focus, text, source):
            return replace(super().publish(goal, focus, text), yes=text == "text 1")

    trial = run_trial("singles", Oracle(singles), SharesOne(singles), singles, lambda *_: None)
    assert trial.changes["share_recall"].interval == (-1, 0)


def test_the_report_stands_alone_and_keeps_text_as_text(trials):
    html = render_report(Proof("old", "new", [trials["worse"]], objections(trials["worse"], None)), ["<b>thin</b>"])
    assert "Not recommended" in html
    assert "&lt;script&gt;alert(1)" in html
    assert not any(markup in html for markup in ("<script", "<b>thin", 'rel="stylesheet"', "src="))


def test_curves_and_bars_match_their_definitions():
    chance = np.random.default_rng(0)
    scores = chance.random(80).round(1)
    truth = chance.random(80) < scores
    items = [
        details.Item("relate", Case(run="", message=0), "", label, "none", {"supersedes": p}, across=True)
        for label, p in zip(np.where(truth, "supersedes", "none"), scores, strict=True)
    ]
    precision, recall, _ = precision_recall_curve(truth, scores)
    assert np.allclose(details.precision_by_recall(items, "supersedes"), np.c_[recall, precision][-2::-1])
    assert details.retirements_across(items, 0.7) == (truth[scores >= 0.7].sum(), (scores >= 0.7).sum(), truth.sum())
