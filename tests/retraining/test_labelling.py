import csv
import io
import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Barrier

import pytest
from fastapi import FastAPI, Request, Response

from hive_client import HiveError, InvalidInput
from judge_training.labelling.files import LabelFiles
from judge_training.labelling.proposals import Labeller, propose_labels
from judge_training.labelling.queue import add_guesses, is_random, queue
from judge_training.labelling.session import Session
from judge_training.labelling.sheets import read_sheet, write_sheet
from judge_training.labelling.wording import choices, slot_id
from judge_training.runs import load_runs
from judge_training.runs.files import run_line
from judge_training.runs.slots import Slot, labelled_slots, random_share
from tests.client.support import TagJudge
from tests.retraining.support import labels, make_run, saved, verdicts

TEXTS = [
    "! the cache is stale @b",
    '=HYPERLINK("x"); café,\n"quoted"\nid;label',
    "! the cache is full supports:stale",
    "! the cache was rebuilt supersedes:stale",
    "- a list item",
]


def opened(path, *runs):
    files = LabelFiles(saved(path, *runs))
    files.save(add_guesses(files.runs, TagJudge()))
    return files


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.jsonl"


@pytest.fixture
def files(path):
    return opened(path, make_run(*TEXTS, team="kept"))


@pytest.mark.parametrize("seed", range(6))
def test_the_file_holds_exactly_the_labels_given_and_undo_takes_each_back(path, seed):
    chance = random.Random(seed)
    texts = [f"{chance.choice(['!', ''])} cache {chance.choice(['disk', 'port'])} {n}" for n in range(14)]
    session, states = Session(opened(path, make_run(*texts)), "person"), [{}]
    while slot := session.current():
        label = chance.choice([None, *(choice.label for choice in choices(slot))] + [True] * 3 * (slot.key == "share"))
        session.answer(slot, label)
        given = {("one", step.slot.message.id, step.slot.key): step.slot.label for step in session.steps}
        states.append(labels(load_runs(path)))
        assert states[-1].items() <= given.items()
        # Only a note that turns out private, or a decision, makes labels moot, and only its deliveries.
        assert all(key in states[-1] for key, label in given.items() if label is not None and "deliver" not in key[2])
    assert {key[2].partition(":")[0] for key in states[-1]} == {"share", "kind", "deliver", "relate"}
    while session.steps:
        states.pop()
        session.undo()
        assert labels(load_runs(path)) == states[-1]


def test_what_teaches_most_comes_first_and_a_quarter_is_drawn_by_lot():
    run = make_run(*(f"message {n}" for n in range(400)))
    for message in run.messages:
        Slot(run, message, "share").set_guess(False, 1 - message.id / 1000, "tags")
    first = queue([run])[:40]
    assert [is_random(slot) for slot in first] == [False, False, False, True] * 10
    picked = [slot.message.id for slot in first if not is_random(slot)]
    assert picked == sorted(picked, reverse=True)
    assert min(picked) > 340 > min(slot.message.id for slot in first)


def test_retirements_across_agents_come_before_other_pairs():
    run = make_run(*["! cache is stale"] * 8, "! cache is rebuilt supersedes:stale")
    add_guesses([run], TagJudge())
    first = next(slot for slot in queue([run]) if slot.earlier and not is_random(slot))
    assert (first.guess.verdict, first.message.agent, first.earlier.agent) == ("supersedes", "a", "b")


def test_the_random_share_can_be_scored_alone(path, hive_judge):
    session = Session(opened(path, make_run(*(f"I am reading file {n}" for n in range(40)))), "person")
    for _ in range(12):
        session.answer(session.current(), False)
    assert len(labels(random_share(load_runs(path)))) == 3
    scored = json.loads(hive_judge("eval", path, "--json").stdout)
    assert [scored[name]["share_calibration_error"]["count"] for name in ("pooled", "random")] == [12, 3]


@pytest.mark.parametrize("name", ["runs.jsonl", "runs.json"])
def test_saving_keeps_unknown_fields_and_half_an_emoji(tmp_path, name):
    files = opened(tmp_path / name, make_run("cut \ud83d", team={"x": None}))
    assert load_runs(tmp_path / name) == files.runs
    assert (files.runs[0].team, files.runs[0].messages[0].text) == ({"x": None}, "cut \ud83d")


def test_another_programs_changes_are_never_overwritten(files, path):
    first, second = Session(files, "person"), Session(LabelFiles(path), "person")
    first.answer(first.current(), None)
    before, slot = path.read_bytes(), second.current()
    with pytest.raises(InvalidInput, match="changed by another program"):
        second.answer(slot, choices(slot)[0].label)
    assert (path.read_bytes(), slot.label, second.current()) == (before, None, slot)


def test_of_two_labellers_saving_at_once_one_is_saved_and_the_other_told(path):
    def answer(files, index, together):
        run = files.runs[0]
        run.messages[index].share = True
        together.wait()
        with suppress(InvalidInput):
            files.save([run])
            return run.id, index + 1, "share"

    for _ in range(20):
        saved(path, make_run(*TEXTS))
        with ThreadPoolExecutor(2) as pool:
            accepted = set(pool.map(answer, [LabelFiles(path), LabelFiles(path)], [0, 1], [Barrier(2)] * 2))
        assert accepted == {None, *labels(load_runs(path))} != {None}


def sheet_rows(files, sheet):
    write_sheet(sheet, queue(files.runs))
    return list(csv.reader(io.StringIO(sheet.read_text(encoding="utf-8-sig"))))


def write_table(sheet, rows, delimiter=",", encoding="utf-8", above="", ending="\r\n"):
    with sheet.open("w", encoding=encoding, newline="") as file:
        file.write(above)
        csv.writer(file, delimiter=delimiter, lineterminator=ending).writerows(rows)


@pytest.mark.parametrize(
    ("yes", "how"),
    [
        ("yes", {}),
        ("TRUE", {"delimiter": ";", "encoding": "cp1252"}),
        ("1", {"delimiter": "\t", "encoding": "utf-8-sig", "ending": "\n"}),
        ("1,0", {"delimiter": ";", "above": "sep=;\nMonday's labels;;\n\n"}),
        ("True", {"delimiter": "\t", "encoding": "utf-16"}),
        (" Y ", {"ending": "\r"}),
    ],
)
def test_a_sheet_is_read_however_it_was_saved(files, path, tmp_path, yes, how):
    header, *rows = sheet_rows(files, tmp_path / "q.csv")
    slots = {slot_id(slot): slot for slot in queue(files.runs)}
    typed = {"share": (yes, True), "deliver": ("", None), "kind": ("Dead End", "dead_end"), "relate": ("None", "none")}
    for row in rows:
        row[2] = typed[row[1]][0]
    write_table(tmp_path / "q.csv", [row[::-1] for row in [[name.title() for name in header], *rows, []]], **how)
    read_sheet(tmp_path / "q.csv", files, "person")
    assert labels(load_runs(path)) == {
        ("one", slot.message.id, slot.key): typed[slot.question][1]
        for slot in slots.values()
        if slot.question != "deliver"
    }
    assert read_sheet(tmp_path / "q.csv", LabelFiles(path), "person") == []


def test_quote_marks_in_plain_tsv_hide_no_row(path, tmp_path):
    files = opened(path, make_run('"Never closed', 'A screen of 5"', '"quoted" at the start'))
    header, *rows = sheet_rows(files, tmp_path / "q.csv")
    rows = sorted(([*row[:2], "no", *row[3:]] for row in rows), key=lambda row: row[4])
    text = "\n".join("\t".join(row).replace("\n", " ") for row in [header, *rows])
    (tmp_path / "q.tsv").write_text(text, encoding="utf-8")
    assert [slot.label for slot in read_sheet(tmp_path / "q.tsv", files, "person")] == [False] * 3


def test_a_sheet_holds_no_formula_and_is_never_overwritten(files, tmp_path):
    cells = {cell for row in sheet_rows(files, tmp_path / "q.csv") for cell in row}
    assert {"'" + TEXTS[1], "'" + TEXTS[4]} <= cells
    assert not any(cell.startswith(("=", "-", "+", "@")) for cell in cells)
    with pytest.raises(InvalidInput, match="exists already"):
        write_sheet(tmp_path / "q.csv", [])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (["{id}", "maybe"], "'maybe' is not a label"),
        (["q00", "yes"], "not a question"),
        (["{id}", "no"], "another label"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_saved(files, path, tmp_path, bad, cause):
    id = slot_id(Slot(files.runs[0], files.runs[0].messages[0], "share"))
    write_table(tmp_path / "q.csv", [["id", "label"], [id, "yes"], [cell.format(id=id) for cell in bad]])
    with pytest.raises(InvalidInput, match=rf"q\.csv:3: .*{cause}"):
        read_sheet(tmp_path / "q.csv", files, "person")
    assert labels(load_runs(path)) == {}


@pytest.fixture
def endpoint(serve_app):
    """It picks the first label on offer, once the scripted replies are used up."""
    app = FastAPI()
    app.state.script, app.state.requests = [], []

    @app.get("/v1/models")
    def models():
        return {"data": [{"id": "mock-1"}]}

    @app.post("/v1/chat/completions")
    async def complete(request: Request):
        body = await request.json()
        app.state.requests.append((request.headers.get("authorization"), body))
        first = body["messages"][0]["content"].split("\n- ")[1].partition(":")[0]
        reply = app.state.script.pop(0) if app.state.script else f"<think>hm</think>\n**{first.title()}**."
        if isinstance(reply, int):
            return Response("refused", reply, {"Retry-After": "0"})
        return {"choices": [{"message": {"content": reply}}]}

    app.state.url = serve_app(app)
    return app.state


def test_a_model_proposes_labels_that_a_person_can_review(endpoint, path, hive_judge, monkeypatch):
    secret = "ghp_" + "a1B2" * 9
    saved(path, make_run(f"The token {secret} has expired.", "The token was renewed."))
    endpoint.script += [429, "I would rather not"]
    monkeypatch.setenv("HIVE_LABEL_KEY", "k1")
    done = hive_judge("label", path, "--with", endpoint.url, "--json")
    slots = labelled_slots(load_runs(path))
    assert len(slots) == json.loads(done.stdout)["saved"] == len(endpoint.requests) - 2
    assert {slot.origin.by for slot in slots} == {"model:mock-1"}
    assert {key for key, _ in endpoint.requests} == {"Bearer k1"}
    assert secret not in str(endpoint.requests)
    assert set(map(slot_id, slots)) <= set(map(slot_id, queue(load_runs(path))))


def test_a_failing_endpoint_loses_no_label(endpoint, files, path):
    endpoint.script += ["unknown", "unknown", 401]
    labeller = Labeller(f"{endpoint.url}/v1/chat/completions", model="other")
    with pytest.raises(HiveError, match="answered 401"):
        propose_labels(files, labeller, 10, lambda *_: None)
    labeller.close()
    assert sum(len(message.origins or ()) for message in load_runs(path)[0].messages) == 2


@pytest.mark.parametrize("name", ["runs.jsonl", "runs.json"])
def test_saving_keeps_a_torn_last_line_to_the_byte(tmp_path, name):
    torn = '{"id": "two", "goal": "Café 🐝'.encode()[:-2]
    path = tmp_path / name
    path.write_bytes("\ufeff".encode() + run_line(make_run("Café")) + b"\r\n" + torn)
    session = Session(LabelFiles(path), "person")
    session.answer(session.current(), False)
    assert labels(load_runs(path)) == {("one", 1, "share"): False}
    assert path.read_bytes().endswith(b"}\n" + torn)


def test_a_torn_file_in_utf16_is_saved_as_utf8(path):
    path.write_text(run_line(make_run("Café")).decode() + '\n{"id": "Café', encoding="utf-16")
    opened_again = LabelFiles(path)
    opened_again.save(opened_again.runs)
    assert path.read_bytes() == run_line(make_run("Café")) + '\n{"id": "Café'.encode()


def test_guesses_come_from_asking_as_a_board_does():
    asked = []

    class Recording(TagJudge):
        def deliver(self, note, kind, focuses):
            asked.append(list(focuses))
            return super().deliver(note, kind, focuses)

    run = make_run("! the cache is stale @c")
    run.agents |= {"lead": "lead work", "c": "c work"}
    add_guesses([run], Recording())
    assert asked == [["b work", "c work"]]
    assert verdicts(run.messages[0]) == {"share": True, "kind": "finding", "deliver:b": False, "deliver:c": True}


def test_guesses_for_a_large_team_are_asked_in_a_boards_groups():
    run, judge = make_run("! the cache is stale @n69"), TagJudge()
    run.agents |= {f"n{n}": f"n{n} work" for n in range(70)}
    add_guesses([run], judge)
    assert [len(focuses) for _, _, focuses in judge.asked("deliver")] == [64, 7]
    assert [key for key, verdict in verdicts(run.messages[0]).items() if verdict is True] == ["share", "deliver:n69"]


def test_a_models_labels_are_saved_together(endpoint, files, path, monkeypatch):
    saves, save = [], files.save
    monkeypatch.setattr(files, "save", lambda runs: saves.append(save(runs)))
    monkeypatch.setattr("judge_training.labelling.proposals._SAVE_SECONDS", 3600)
    with closing(Labeller(endpoint.url)) as labeller:
        assert len(propose_labels(files, labeller, 8, lambda *_: None)) == 8
    assert len(saves) == 2
    assert sum(len(message.origins or ()) for message in load_runs(path)[0].messages) == 8
