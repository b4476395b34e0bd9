import json
import shutil
from dataclasses import replace

import pytest

import hive_model
from hive_client.errors import InvalidInput
from hive_client.questions import Earlier
from judge_server import LocalJudge
from judge_server.model import folder
from judge_server.model.referral import Referral
from judge_server.model.verdicts import Bars, Calibration

FILES = folder.ModelFolder.open(hive_model.FOLDER).header.files


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(hive_model.FOLDER, tmp_path / "model")


def test_no_shipped_file_is_over_50_mb():
    assert max((hive_model.FOLDER / name).stat().st_size for name in FILES) < 50_000_000


def test_a_folder_that_is_no_model_is_refused_by_name(tmp_path):
    with pytest.raises(folder.ModelError, match=r"is not a model folder: cannot read judge\.json"):
        LocalJudge(tmp_path)


@pytest.mark.parametrize("name", [folder.HEADER, *FILES])
def test_a_damaged_file_is_refused_by_name(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-40])
    with pytest.raises(folder.ModelError, match=f"{name} is damaged"):
        LocalJudge(copy)


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 4}, "format 4; this release reads up to 3"), ({"bars": {"share": 7}}, "share")]
)
def test_a_header_that_cannot_be_used_says_why(copy, change, message):
    header = copy / folder.HEADER
    header.write_text(json.dumps(json.loads(header.read_text()) | change))
    with pytest.raises(folder.ModelError, match=message):
        LocalJudge(copy)


def test_a_header_of_format_2_refers_pairs_as_its_release_did(copy):
    stored = json.loads((copy / folder.HEADER).read_text())
    stored.pop("referral", None)
    (copy / folder.HEADER).write_text(json.dumps(stored | {"format": 2}))
    expected = Referral(window=128, unrelated=0.75, doubt=0.08, head_weight=0.7, referee_weight=0.9)
    assert folder.ModelFolder.open(copy).header.referral == expected


def test_the_header_says_how_much_the_referee_counts(copy):
    def chance_of_retiring(**referral):
        header = folder.ModelFolder.open(copy).header
        folder.write_header(copy, replace(header, referral=replace(header.referral, **referral)))
        earlier = [Earlier("The staging database is down.", same_agent=True)]
        answer = LocalJudge(copy).relate("", "The staging database is back up.", earlier).answers[0]
        return answer.probabilities["supersedes"] + answer.probabilities["contradicts"]

    with_referee = chance_of_retiring(head_weight=1.0)
    assert chance_of_retiring(referee_weight=0.0) == pytest.approx(chance_of_retiring(referee_weight=1.0, doubt=1.0))
    assert with_referee > chance_of_retiring()


def test_an_unknown_bar_is_refused():
    with pytest.raises(InvalidInput, match="no bar named 'sharing'"):
        Bars().overridden({"sharing": 0.5})


def test_supersedes_needs_more_across_agents():
    bars = Bars(supersedes_own=0.6, supersedes_across=0.9)
    probabilities = {"supersedes": 0.7, "contradicts": 0.1, "supports": 0.1, "none": 0.1}
    assert bars.relation(probabilities, same_agent=True) == "supersedes"
    assert bars.relation(probabilities, same_agent=False) == "none"


@pytest.mark.parametrize(
    ("bar", "source", "kind"), [(0.5, "said", "decision"), (0.7, "said", "finding"), (0.5, "bash", "finding")]
)
def test_a_decision_below_its_bar_or_from_a_tool_is_a_finding(bar, source, kind):
    kinds = {"finding": 0.2, "dead_end": 0.05, "decision": 0.6, "blocker": 0.05, "other": 0.1}
    assert Bars(decision=bar).kind(kinds, shared=True, source=source) == kind


def test_a_shared_message_is_never_other():
    kinds = {"finding": 0.3, "dead_end": 0.05, "decision": 0.05, "blocker": 0.05, "other": 0.55}
    assert Bars().kind(kinds, shared=True, source="said") == "finding"
    assert Bars().kind(kinds, shared=False, source="said") == "other"


@pytest.mark.parametrize(("finding", "kind"), [(0.45, "finding"), (0.3, "dead_end")])
def test_a_doubtful_finding_is_the_next_likeliest_kind_of_note(finding, kind):
    kinds = {"finding": finding, "dead_end": 0.46 - finding, "decision": 0.0, "blocker": 0.04, "other": 0.5}
    assert Bars(finding=0.75).kind(kinds, shared=True, source="said") == kind


@pytest.mark.parametrize("relation", ["supersedes", "contradicts"])
def test_notes_that_were_read_in_part_retire_only_at_the_higher_bar(relation):
    bars = Bars(supersedes_own=0.6, contradicts=0.6, supersedes_long=0.9)
    probabilities = {"supersedes": 0.0, "contradicts": 0.0, "supports": 0.1, "none": 0.1} | {relation: 0.8}
    assert bars.relation(probabilities, same_agent=True) == relation
    assert bars.relation(probabilities, same_agent=True, in_part=True) == "none"


def test_length_never_counts_against_a_message_and_has_a_ceiling():
    added = [Calibration(length=1.5).for_length(chars) for chars in (0, 200, 400, 900, 100_000)]
    assert added == pytest.approx([0, 0, 1.04, 2.26, 2.26], abs=0.01)


def test_another_agent_s_note_that_was_read_in_part_needs_the_most():
    probabilities = {"supersedes": 0.95, "contradicts": 0.02, "supports": 0.02, "none": 0.01}
    bars = Bars(supersedes_across=0.9, supersedes_long_across=0.97)
    assert bars.relation(probabilities, same_agent=False) == "supersedes"
    assert bars.relation(probabilities, same_agent=False, in_part=True) == "none"
    assert bars.relation(probabilities, same_agent=True, in_part=True) == "supersedes"
    assert Bars().relation(probabilities, same_agent=False, in_part=True) == "supersedes"
