import json
import logging

import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hive_client.errors import InvalidInput
from judge_training.runs import load_runs


def run(name="one", **changes):
    first = {"id": 1, "agent": "a", "text": "Café\u2028🐝", "share": True, "kind": "dead_end"}
    return {"id": name, "goal": "g", "agents": {"a": "x", "b": "y"}, "messages": [first | changes]}


def lines(*runs):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in runs)


@pytest.fixture
def load(tmp_path):
    def load(content, name="runs.jsonl"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_runs(path)

    return load


RUNS = [run("one"), run("two")]
SAVED = {
    "mark, CRLF and blank lines": "\ufeff\r\n" + lines(*RUNS).replace("\n", "\r\n\r\n"),
    "no last line break": lines(*RUNS).rstrip(),
    "two files joined": "".join("\ufeff" + lines(one) for one in RUNS),
    "array": json.dumps(RUNS),
    "indented array": "\ufeff\n" + json.dumps(RUNS, indent=2) + "\n",
    "two arrays joined": "".join("\ufeff" + json.dumps([one]) + "\n" for one in RUNS),
    "Windows PowerShell's >": lines(*RUNS).replace("\n", "\r\n").encode("utf-16"),
    "Notepad's UTF-16 BE": ("\ufeff" + lines(*RUNS)).encode("utf-16-be"),
    "indented objects": "\n".join(json.dumps(one, indent=2) for one in RUNS),
    "label in title case": lines(*RUNS).replace("dead_end", "Dead End"),
    "label with a hyphen": lines(*RUNS).replace("dead_end", " DEAD-END"),
    "truth as a word": lines(*RUNS).replace("true", '"TRUE"'),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", ["runs.json", "runs.txt"])
def test_every_ordinary_way_of_saving_gives_the_same_runs(load, way, name):
    assert [one.model_dump(exclude_unset=True) for one in load(SAVED[way], name)] == RUNS


@pytest.mark.parametrize(
    "save",
    [
        lambda table: table.to_json(),
        lambda table: table.to_json(orient="records"),
        lambda table: table.to_json(orient="records", lines=True),
        lambda table: json.dumps(table.to_dict("records")),
    ],
)
def test_what_pandas_fills_gaps_with_is_missing(load, save):
    messages = [*run(source="bash", deliver={"b": True})["messages"], {"id": 2, "agent": "b", "text": "t"}]
    runs = [run("one") | {"format": 1, "source": "s"}, run("two") | {"messages": messages}]
    table = pandas.DataFrame([one | {"messages": pandas.DataFrame(one["messages"]).to_dict("records")} for one in runs])
    assert [one.model_dump() for one in load(save(table))] == [one.model_dump() for one in load(lines(*runs))]


def test_null_and_missing_labels_are_unknown(load):
    null = run(share=None, kind=None, deliver=None, relate=None, source=None)
    missing = run() | {"messages": [{"id": 1, "agent": "a", "text": "Café\u2028🐝"}]}
    one, other = (loaded.messages[0] for loaded in load(lines(null, missing)))
    assert one.model_dump() == other.model_dump()
    assert (one.share, one.kind, one.source, one.is_note) == (None, None, "said", False)


def test_unknown_fields_are_kept(load):
    assert load(lines(run(time=5)))[0].messages[0].model_dump()["time"] == 5


def test_a_last_line_torn_at_any_byte_is_reported_and_the_rest_used(load, caplog):
    whole, last = lines(*RUNS).encode(), lines(run("three")).encode().rstrip()
    for cut in range(1, len(last)):
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            assert [one.id for one in load(whole + last[:cut])] == ["one", "two"]
        assert "runs.jsonl:3: the last line is torn" in caplog.text


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (lines(run(kind="hunch")), r"messages\[0\].kind: Input should be 'finding'"),
        (lines(run(share="maybe")), r"messages\[0\].share"),
        (lines(run(agent="c")), r"messages\[0\].agent: 'c' is not in"),
        (lines(run(deliver={"c": True})), r"messages\[0\].deliver: 'c' is not in"),
        (lines(run(relate={"1": "supports"})), r"messages\[0\].relate: 1 is not"),
        (lines(run() | {"messages": run()["messages"] * 2}), r"messages\[1\].id: 1 is used twice"),
        (lines(run() | {"format": 2}), "format: .*upgrade"),
        (lines({"id": "x"}), "goal: Field required"),
        ("5\n", "Input should be"),
        ('{"id": \n', "this is not valid JSON"),
        ("[" * 100_000 + "\n", "this is not valid JSON"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_names_file_line_and_field(load, fault, named):
    with pytest.raises(InvalidInput, match=rf"runs.jsonl:3: {named}"):
        load(lines(run()) + "\n" + fault + lines(run()))


def test_a_fault_in_an_array_names_the_line_of_its_run(load):
    with pytest.raises(InvalidInput, match=r":3: messages\[0\].kind"):
        load("[\n" + ",\n".join(map(json.dumps, [run(), run(kind=3)])) + "\n]")


def test_a_local_encoding_is_refused_and_never_misread(load):
    with pytest.raises(InvalidInput, match="save the file as UTF-8"):
        load(lines(run()).encode("cp1252", "replace"))


def test_a_folder_gives_each_run_file_once(tmp_path):
    for name in ["b.jsonl", "a/deep.json", "notes.md", ".hidden/c.jsonl"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(lines(run(name)).encode())
    assert [one.id for one in load_runs([tmp_path, tmp_path / "b.jsonl"])] == ["a/deep.json", "b.jsonl"]


def test_a_missing_file_or_an_empty_folder_is_named(tmp_path):
    for path in [tmp_path / "gone.jsonl", tmp_path]:
        with pytest.raises(InvalidInput, match=path.name):
            load_runs(path)


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(st.characters()))
def test_any_text_survives_loading(load, text):
    saved = json.dumps(run(text=text))
    assert load(saved)[0].messages[0].text == json.loads(saved)["messages"][0]["text"]


def test_a_mistyped_last_line_is_a_fault_and_not_a_torn_one(tmp_path):
    line = '{"id": "a", "goal": "g", "agents": {}, "messages": []}'
    (tmp_path / "runs.jsonl").write_text(f"{line}\n{line[:-1]},}}\n")
    with pytest.raises(InvalidInput, match=r"runs\.jsonl:2: this is not valid JSON"):
        load_runs(tmp_path / "runs.jsonl")
