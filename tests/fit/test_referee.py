import random

import numpy as np
import onnxruntime
import pytest
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

import hive_model
from hive_client.questions import RELATIONS
from judge_server.model import folder
from judge_server.model.passages import Pairing
from judge_training.fit import augment, refereeing
from judge_training.fit.referee import from_nli

WINDOW = 192


@pytest.fixture(scope="module")
def tiny_nli(tmp_path_factory):
    """A real, untrained DeBERTa-v3 of four layers."""
    path = tmp_path_factory.mktemp("nli")
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(hive_model.FOLDER / folder.REFEREE_TOKENIZER))
    config = AutoConfig.for_model(
        "deberta-v2",
        vocab_size=len(tokenizer),
        hidden_size=64,
        pooler_hidden_size=64,
        intermediate_size=64,
        num_hidden_layers=4,
        num_attention_heads=2,
        relative_attention=True,
        position_buckets=256,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        initializer_range=0.15,
        label2id={"contradiction": 0, "entailment": 1, "neutral": 2},
        id2label={0: "contradiction", 1: "entailment", 2: "neutral"},
    )
    torch.manual_seed(0)
    AutoModelForSequenceClassification.from_config(config).save_pretrained(path)
    tokenizer.save_pretrained(path)
    return str(path)


@pytest.mark.parametrize("length", [3, 40, WINDOW])
@torch.no_grad()
def test_the_fast_forward_pass_equals_the_library_s_own(tiny_nli, length):
    referee = from_nli(tiny_nli, ["text"], WINDOW)[0].eval()
    ids = torch.randint(4, 9000, (1, length), generator=torch.manual_seed(length))
    expected = referee.out(referee.pooler(referee.encoder(ids).last_hidden_state))
    padded = torch.nn.functional.pad(ids, (0, WINDOW - length))
    torch.testing.assert_close(referee(padded, padded > 0), expected, atol=1e-4, rtol=0)


def test_a_pruned_vocabulary_keeps_each_piece_s_weights(tiny_nli):
    whole = PreTrainedTokenizerFast.from_pretrained(tiny_nli)
    rare = whole.convert_ids_to_tokens(len(whole) - 500)
    text = f"The {whole.convert_tokens_to_string([rare])} works."
    referee, tokenizer = from_nli(tiny_nli, [text], WINDOW)
    before = AutoModelForSequenceClassification.from_pretrained(tiny_nli).get_input_embeddings()
    after = referee.encoder.get_input_embeddings()
    assert len(after.weight) < len(before.weight)
    assert torch.equal(
        after(torch.tensor(Pairing(tokenizer, WINDOW)(text, text).ids)), before(torch.tensor(whole.encode(text, text)))
    )


def test_a_referee_learns_and_its_exported_graph_keeps_that(tiny_nli, runs, tmp_path, monkeypatch):
    earlier = "The cache is cold."
    laters = ["Wrong, as I found out.", "It is warm.", "Yes, quite so.", "Lunch was good."]
    pairs = [refereeing.Pair(later, earlier, relation) for later, relation in zip(laters, RELATIONS, strict=True)]
    monkeypatch.setattr(refereeing, "draw_pairs", lambda *_: pairs * 300)
    monkeypatch.setattr(refereeing, "_RATE", 3e-3)
    refereeing.make_referee([runs], tiny_nli, WINDOW, tmp_path, lambda *_: None)

    session = onnxruntime.InferenceSession(tmp_path / folder.REFEREE)
    pairing = Pairing((tmp_path / folder.REFEREE_TOKENIZER).read_text(encoding="utf-8"), WINDOW)
    logits = [session.run(None, {"ids": np.array([pairing(later, earlier).ids])})[0] for later in laters]
    assert [RELATIONS[row.argmax()] for row in logits] == list(RELATIONS)


def test_pairs_are_drawn_with_their_labels(runs, monkeypatch):
    monkeypatch.setattr(augment, "varied", lambda run, *_: run)
    monkeypatch.setattr(refereeing, "_ECHOED_NOTES", 0)
    labelled = {
        (later.text, earlier.text, later.relation_to(earlier))
        for run in runs
        for later in run.messages
        for earlier in run.messages
        if later.relate is not None and earlier.id < later.id
    }
    drawn = refereeing.draw_pairs(runs, random.Random(0))
    assert set(drawn) <= labelled
    assert {"supersedes", "supports", "none"} <= {pair.relation for pair in drawn}


@pytest.mark.parametrize("seed", range(6))
def test_an_echo_that_flips_a_claim_never_supports_it(seed):
    echoes = {label: text for text, label in augment.echoes("The index on orders is missing.", random.Random(seed))}
    assert echoes["supports"].count("index on orders is missing.") == 1
    assert echoes["contradicts"] in ("The index on orders isn't missing.", "The index on orders is present.")
    assert echoes["supersedes"] not in (echoes["supports"], echoes["contradicts"])
