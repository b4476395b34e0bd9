import csv

import pytest

from judge_training.corpus import DISPUTED, load_corpus
from judge_training.corpus.shortcuts import shortcuts
from judge_training.runs import Run, load_runs


@pytest.fixture(scope="module")
def corpus():
    return load_corpus()


def test_the_corpus_is_large_and_its_run_ids_are_unique(corpus):
    runs = [run for split in corpus for run in split]
    assert sum(len(run.messages) for run in runs) >= 25_000
    assert len({run.id for run in runs}) == len(runs)


def test_neither_length_nor_one_word_predicts_a_label(corpus):
    assert shortcuts(corpus.train) == []


def test_the_check_finds_both_kinds_of_shortcut():
    texts = {True: "FOUND the pool is built before the fork", False: "Reading on"}
    messages = [{"id": n, "agent": "a", "text": texts[n % 2 == 0], "share": n % 2 == 0} for n in range(10)]
    by_length, by_word = shortcuts([Run(id="easy", goal="g", agents={"a": "f"}, messages=messages)])
    assert by_length == "length predicts share with an AUC of 1.00"
    assert by_word.startswith("the word ")


def test_disputed_labels_are_unknown_and_spare_the_test_split(corpus):
    rows = list(csv.DictReader(DISPUTED.read_text(encoding="utf-8").splitlines()))
    assert not {row["run"] for row in rows} & {run.id for run in corpus.test}
    shares = {(run.id, message.id): message.share for split in corpus for run in split for message in run.messages}
    assert {shares[row["run"], int(row["message"])] for row in rows if row["question"] == "share"} == {None}


def test_a_shorthand_file_can_leave_deliver_and_relate_unknown(tmp_path):
    path = tmp_path / "runs.txt"
    path.write_text("labels: share, kind\n== r\ngoal: g\n@a: one\n@b: two\n1 a said finding+ | It is the cache.\n")
    (note,) = load_runs(path)[0].messages
    assert (note.share, note.kind, note.deliver, note.relate) == (True, "finding", None, None)
