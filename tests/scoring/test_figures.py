import numpy as np
import pytest

from hive_client.questions import Earlier, PublishAnswer, RelateAnswer, Related
from judge_training.corpus import CORPUS_DIR
from judge_training.runs import load_runs
from judge_training.runs.questions import PublishCase, RelateCase
from judge_training.scoring import Answers, collect_answers, compute_figures, resampled_figures
from tests.scoring.oracle import Oracle


def published(share, p, *, run="r", text="t", source="said", kind=None, guess="finding"):
    case = PublishCase(run=run, message=1, goal="", focus="", text=text, source=source, share=share, kind=kind)
    return case, PublishAnswer(yes=p > 0.5, p=p, kind=guess, kinds={guess: 1.0})


def related(label, verdict, *, own):
    earlier = (Earlier("", own),)
    case = RelateCase(run="r", message=2, goal="", later="", earlier_ids=(1,), earlier=earlier, labels=(label,))
    return case, RelateAnswer(answers=[Related(verdict, {verdict: 1.0})])


def test_a_judge_that_knows_the_labels_is_perfect():
    runs = load_runs([CORPUS_DIR / "a01.txt", CORPUS_DIR / "d01.txt"])
    progress = []
    answers = collect_answers(Oracle(runs), runs, workers=3, on_progress=lambda *step: progress.append(step))
    assert progress[-1] == (len(answers), len(answers))
    for name, figure in compute_figures(answers).items():
        perfect = 0 if name.endswith("error") else 1
        assert (figure.value, *figure.interval) == pytest.approx([perfect] * 3), name


def test_no_labels_give_no_values():
    assert {(figure.value, figure.interval) for figure in compute_figures(Answers()).values()} == {(None, None)}


def test_retirements_follow_the_boards_rule():
    own = [("contradicts", "supersedes"), ("supersedes", "contradicts"), ("none", "contradicts"), (None, "supersedes")]
    across = [("supersedes", "supersedes"), ("contradicts", "supersedes"), *[("supersedes", "contradicts")] * 2]
    pairs = [related(*pair, own=True) for pair in own] + [related(*pair, own=False) for pair in across]
    figures = compute_figures(Answers(relate=pairs))
    assert {name: (one.hits, one.count) for name, one in figures.items() if name.startswith("retirements")} == {
        "retirements_right_own": (2, 3),
        "retirements_found_own": (2, 2),
        "retirements_right_across": (1, 2),
        "retirements_found_across": (1, 3),
    }


def test_equal_length_leaves_out_tool_results_and_distant_lengths():
    answers = [
        published(True, 0.6, text="x" * 100),
        published(False, 0.1, text="x" * 125),
        published(False, 0.9, text="x" * 126),
        published(False, 0.9, text="x" * 100, source="bash"),
    ]
    figures = compute_figures(Answers(answers))
    assert (figures["share_auc_equal_length"].value, figures["share_auc"].value) == (1, pytest.approx(1 / 3))


def test_kind_is_scored_on_notes_alone():
    answers = [
        published(True, 1, kind="finding"),
        published(True, 0, kind="blocker", guess="other"),
        published(False, 0, kind="other"),
        published(True, 1, kind=None),
    ]
    assert compute_figures(Answers(answers))["kind_macro_f1"].value == 0.5


def test_intervals_resample_runs_not_messages():
    def interval(runs):
        answers = Answers([published(True, float(n % 2), run=str(n % runs)) for n in range(400)])
        return compute_figures(answers)["share_recall"].interval

    assert interval(400) == pytest.approx((0.45, 0.55), abs=0.01)
    assert interval(2) == (0, 1)
    assert interval(1) is None


def test_two_judges_are_resampled_alike():
    def recalls(flipped):
        answers = Answers([published(True, float((n % 3 == 0) != flipped), run=str(n)) for n in range(30)])
        return resampled_figures(answers)["share_recall"]

    assert recalls(False).std() > 0
    assert np.allclose(recalls(False) + recalls(True), 1)
