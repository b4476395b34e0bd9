import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

import hive_model
from hive_client.questions import Earlier
from judge_server import LocalJudge
from judge_server.model import folder
from judge_server.model.passages import Pairing

TOKENIZER = (hive_model.FOLDER / folder.REFEREE_TOKENIZER).read_text(encoding="utf-8")
WINDOW = 128
pairing = Pairing(TOKENIZER, WINDOW)
texts = st.lists(st.sampled_from(["cache ", "x" * 300, ". ", "\n", "[SEP]", "東京", "not ", "it failed. " * 30])).map(
    "".join
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(texts, texts)
def test_a_pair_fits_the_referee_and_neither_note_pushes_out_the_other(later, earlier):
    pair = pairing(f"{later} end", f"{earlier} end").ids
    middle = pair.index(pair[-1])
    assert len(pair) <= WINDOW
    assert pair.count(pair[-1]) == 2
    assert 1 < middle < len(pair) - 2


def test_the_sentences_about_the_same_thing_are_kept():
    lunch, travel = "The canteen serves soup and bread on most days. ", "Trains to the office leave on the hour. "
    earlier = f"{lunch * 20}The orders table lacks its index. {lunch * 20}"
    later = f"{travel * 30}I built the index of the orders table."
    read = Tokenizer.from_str(TOKENIZER).decode(pairing(later, earlier).ids)
    assert pairing(later, earlier).in_part
    assert not pairing(lunch, travel).in_part
    assert read.index("built the index") < read.index("lacks its index")


def test_a_folder_of_format_1_has_no_referee_and_answers(tmp_path):
    model = shutil.copytree(hive_model.FOLDER, tmp_path / "model", ignore=lambda *_: folder.REFEREE_FILES)
    header = json.loads((model / folder.HEADER).read_bytes()) | {"format": 1, "checksums": folder.checksums(model)}
    (model / folder.HEADER).write_text(json.dumps(header))
    note = "The runner image sets TZ=UTC, so the date check fails."
    [answer] = LocalJudge(model).relate("g", note, [Earlier(note, False)]).answers
    assert (answer.relation, sum(answer.probabilities.values())) == ("supports", pytest.approx(1))
