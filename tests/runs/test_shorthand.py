import pytest

from hive_client.errors import InvalidInput
from judge_training.runs import load_runs
from tests.manual import examples

HEAD = "== demo\ngoal: Fix it\n@a: First line\\nsecond: line\n@b: B\n@c: C\n@d: D\n1 a said finding+ >b ?c | x | y\n"


def load(tmp_path, text):
    path = tmp_path / "runs.txt"
    path.write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    return load_runs(path)


def test_marks_become_labels(tmp_path):
    [run] = load(tmp_path, HEAD + "2 b bash other | ls\\nsrc\n\n3 b said blocker~ | m\n4 c said decision+ S1 | d\n")
    assert (run.id, run.goal, run.agents["a"]) == ("demo", "Fix it", "First line\nsecond: line")
    assert [(m.source, m.text, m.share, m.kind, m.deliver, m.relate) for m in run.messages] == [
        ("said", "x | y", True, "finding", {"b": True, "c": None, "d": False}, {}),
        ("bash", "ls\nsrc", False, "other", None, None),
        ("said", "m", None, "blocker", None, None),
        ("said", "d", True, "decision", None, {1: "supersedes"}),
    ]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("1 a said other | t", "id"),
        ("2 z said other | t", "agent"),
        ("2 a said hunch | t", "kind"),
        ("2 a said other+ | t", "kind"),
        ("2 a said finding >b | t", "marks"),
        ("2 a said finding+ >a | t", "marks"),
        ("2 a said finding+ S2 | t", "marks"),
        ("some prose", "a message is written"),
        ("@e", "an agent is written"),
    ],
)
def test_a_fault_names_its_line_and_field(tmp_path, line, named):
    with pytest.raises(InvalidInput, match=rf"runs.txt:8: {named}"):
        load(tmp_path, HEAD + line)


def test_the_manuals_two_examples_are_the_same_run(tmp_path):
    as_json, as_shorthand = examples("runs.md", "(?:json|text)")
    assert load(tmp_path, as_json)[0].model_dump() == load(tmp_path, as_shorthand)[0].model_dump()
