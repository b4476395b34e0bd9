import random

import numpy as np
import pytest
import torch

import hive_model
from hive_client.questions import KINDS, SAID
from judge_server import LocalJudge
from judge_server.model import folder
from judge_server.model.runtime import Runtime
from judge_server.model.tokens import Tokenizing
from judge_training.fit import augment, loop
from judge_training.fit.encoder import encode
from judge_training.fit.examples import BatchBuilder, training_batches
from judge_training.fit.losses import judge_loss
from judge_training.fit.pipeline import Recipe, make_model
from judge_training.fit.start import from_encoder, restore
from judge_training.runs.questions import deliver_cases, publish_cases, relate_cases


def logits_both_ways(model, run):
    """Every question of a run: through the network restored from a folder, and through the folder's graphs."""
    start, runtime = restore(model), Runtime(folder.ModelFolder.open(model), threads=1)
    builder = BatchBuilder(Tokenizing(start.tokenizer))
    for case in (*publish_cases([run]), *deliver_cases([run]), *relate_cases([run])):
        builder.add(case)
    batch = builder.batch
    with torch.no_grad():
        restored = start.network(batch)
    read = [runtime.read(windows) for windows in batch["texts"]]
    served = (
        np.stack([read[text].publish[0, tool] for text, tool, *_ in batch["publish"]]),
        np.concatenate(
            [runtime.deliver(read[rows[0][0]], rows[0][2], [read[row[1]] for row in rows]) for rows in batch["deliver"]]
        ),
        np.stack([runtime.relate(read[later], read[earlier]) for later, earlier, *_ in batch["relate"]]),
    )
    return zip((logits.numpy() for logits in restored), served, strict=True)


def test_weights_restored_from_the_shipped_folder_match_its_graphs(runs):
    for restored, served in logits_both_ways(hive_model.FOLDER, runs[0]):
        # What is left is int8's rounding of activations.
        assert np.abs(restored - served).mean() < 0.1 * served.std()


def test_packed_encoding_equals_the_library_s_own():
    encoder = restore(hive_model.FOLDER).network.encoder
    windows = [torch.randint(1000, 9000, (size,), generator=torch.manual_seed(size)) for size in (5, 200, 31, 64)]
    with torch.no_grad():
        for window, states in zip(windows, encode(encoder, windows), strict=True):
            torch.testing.assert_close(states, encoder(window[None]).last_hidden_state[0], atol=2e-3, rtol=0)


def test_another_kind_of_encoder_learns_and_is_exported_faithfully(tiny_encoder, runs, tmp_path):
    recipe = Recipe(name="tiny", base=str(tiny_encoder("bert")), lora=False, encoder_rate=2e-3, head_rate=5e-3)
    warnings = make_model([runs[:2]] * 25, runs[2:3], recipe, tmp_path / "out", lambda *_: None)

    assert any("too few held-out labels to fit the bar contradicts" in warning for warning in warnings)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    judge, cases = LocalJudge(tmp_path / "out"), [case for case in publish_cases(runs[:2]) if case.share is not None]
    answers = [(case, judge.publish(case.goal, case.focus, case.text, case.source)) for case in cases]
    assert np.mean([answer.yes == case.share for case, answer in answers if not answer.unsure]) > 0.85
    assert all(answer.kind in KINDS for _, answer in answers)
    for restored, served in logits_both_ways(tmp_path / "out", runs[0]):
        assert np.abs(restored - served).mean() < 0.1 * served.std()


def test_a_killed_training_resumes_to_the_same_weights(tiny_encoder, runs, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY_SECONDS", 0)
    base, steps_taken = str(tiny_encoder("modernbert")), []

    def train(checkpoint, die_at=None):
        def on_step(step, _steps):
            steps_taken.append(step)
            if step == die_at:
                raise KeyboardInterrupt

        torch.manual_seed(0)
        start = from_encoder(base, runs)
        batches = list(training_batches([runs], Tokenizing(start.tokenizer), 300, seed=0))[:4]
        rates = {"encoder_rate": 1e-3, "head_rate": 1e-3}
        loop.fit(start.network, batches, judge_loss, **rates, seed=0, checkpoint=tmp_path / checkpoint, on_step=on_step)
        return start.network.state_dict()

    whole = train("whole.pt")
    with pytest.raises(KeyboardInterrupt):
        train("killed.pt", die_at=2)
    torch.testing.assert_close(train("killed.pt"), whole)
    assert steps_taken == [1, 2, 3, 4] * 2


def test_weights_are_moved_part_of_the_way_back():
    layer = torch.nn.Linear(1, 1)
    torch.nn.init.constant_(layer.weight, 0)
    with loop.keeping(layer, 0.25):
        torch.nn.init.constant_(layer.weight, 8)
    assert layer.weight.item() == 6


def test_variations_keep_labels_and_leave_tool_results_unwrapped(runs):
    for seed in range(20):
        varied = augment.varied(runs[0], [], random.Random(seed))
        for before, after in zip(runs[0].messages, varied.messages, strict=True):
            assert after.model_dump(exclude={"text"}) == before.model_dump(exclude={"text"})
            assert before.text in after.text if before.source == SAID else before.text == after.text


def test_a_contradiction_changes_one_claim():
    chance = random.Random(0)
    assert augment.contradiction("The cache is not shared.", chance) == "The cache is shared."
    assert augment.contradiction("It waits 30 seconds.", chance) != "It waits 30 seconds."
    assert augment.contradiction("Reading on.", chance) is None
