import random

import numpy as np
import pytest

import hive_model
from judge_server.model import folder
from judge_server.model.tokens import FOCUS_TOKENS, Tokenizing
from judge_training.corpus.opinions import key, load_opinions, save_opinions
from judge_training.fit import augment, side_by_side, teacher
from judge_training.fit.examples import training_batches
from judge_training.fit.targets import YES_OR_NO, target
from judge_training.runs.questions import deliver_cases, publish_cases


def test_a_teacher_learns_and_its_opinions_are_stored_by_question(tiny_nli, runs, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_RATE", 3e-3)
    monkeypatch.setattr(teacher, "_FROZEN_LAYERS", 0)
    monkeypatch.setattr(teacher, "_BATCH", 16)
    network, asking = teacher.make_teacher(runs[:1] * 20, tiny_nli, tmp_path / "state", lambda *_: None)
    save_opinions(teacher.opinions_of(network, asking(runs[:1])), tmp_path / "opinions")
    opinions = load_opinions(tmp_path / "opinions")[runs[0].id]

    assert {name.split()[1] for name in opinions} == set(teacher.LABELS)
    assert all(sum(opinion) == pytest.approx(1, abs=0.005) for opinion in opinions.values())
    cases = [case for case in publish_cases(runs[:1]) if case.share is not None]
    assert np.mean([(opinions[key(case.message, "share")][1] > 0.5) == case.share for case in cases]) > 0.85


def test_a_target_lies_between_the_label_and_the_opinion():
    assert target(None, YES_OR_NO) == [0, 0]
    assert target(True, YES_OR_NO) == pytest.approx([0, 1], abs=0.02)
    assert target(None, YES_OR_NO, [0.6, 0.4]) == pytest.approx([0.6, 0.4], abs=0.02)
    no, yes = target(True, YES_OR_NO, [0.6, 0.4])
    assert 0.45 < yes < 0.9
    assert no + yes == pytest.approx(1)


def test_an_opinion_stays_with_its_receiver_when_focuses_are_shuffled(runs, monkeypatch):
    monkeypatch.setattr(augment, "varied", lambda run, *_: run)
    tokenize = Tokenizing((hive_model.FOLDER / folder.TOKENIZER).read_text(encoding="utf-8"))
    run, favourite = runs[0], next(iter(runs[0].agents))
    opinions = {
        key(case.message, "deliver", name): [name != favourite, name == favourite]
        for case in deliver_cases([run])
        for name in case.receivers
    }
    seen = set()
    for batch in training_batches([[run]] * 5, tokenize, 10_000, 0, {run.id: opinions}):
        rows = [row for group in batch["deliver"] for row in group]
        for (_, focus, _), (_, yes) in zip(rows, batch["deliver_targets"], strict=True):
            seen.add((batch["texts"][focus] == tokenize(run.agents[favourite], FOCUS_TOKENS).windows, yes > 0.5))
    assert seen == {(True, True), (False, False)}


@pytest.mark.parametrize("seed", range(5))
def test_padding_keeps_every_window_once_and_whole(seed):
    chance = random.Random(seed)
    windows = [(index + 1,) * chance.randint(1, 400) for index in range(chance.randint(0, 200))]
    rows = [
        (index, tuple(row[row > 0].tolist()))
        for chosen, ids in side_by_side.padded(windows, 8)
        for index, row in zip(chosen, ids, strict=True)
    ]
    assert sorted(rows) == list(enumerate(windows))
