import pytest

from hive_client import JudgeError
from hive_client.questions import RelateAnswer, Related
from judge_training.runs import Run, load_runs
from judge_training.runs.playback import EXAMPLE
from judge_training.scoring import policies
from judge_training.scoring.compare import compare, has_labels, outcome
from tests.client.support import TagJudge
from tests.scoring.oracle import Oracle

RUNS = load_runs(EXAMPLE)


def counts(result):
    return result.arrived, result.needed, result.uncorrected, result.retired_held


def run_of(*messages):
    numbered = [{"id": n, "agent": agent, "text": text} | more for n, (agent, text, more) in enumerate(messages, 1)]
    return Run(id="r", goal="Goal", agents={"a": "Work on A", "b": "Test B", "c": "Read C"}, messages=numbered)


def test_a_perfect_judge_delivers_all_that_is_needed_and_corrects_it():
    assert {name: counts(result) for name, result in compare(Oracle(RUNS), RUNS).items()} == {
        "judge": (4, 4, 0, 1),
        "broadcast": (4, 4, 0, 2),
        "parent-only": (0, 4, 0, 0),
        "tagged": (0, 4, 0, 0),
    }


def test_the_boards_correction_reaches_a_holder_whom_deliver_would_pass_over():
    played = [
        run_of(
            ("a", "The port is closed.", {"share": True, "kind": "blocker", "deliver": {"b": True}, "relate": {}}),
            ("a", "The port is open.", {"share": True, "kind": "finding", "relate": {1: "contradicts"}}),
        )
    ]

    class BlindToRelations(Oracle):
        def relate(self, goal, later, earlier):
            return RelateAnswer(answers=[Related("none", {"none": 1.0})] * len(earlier))

    assert counts(compare(Oracle(played), played)["judge"]) == (1, 1, 0, 1)
    assert counts(compare(BlindToRelations(played), played)["judge"]) == (1, 1, 1, 1)


def test_the_tag_rule_forwards_tagged_prose_and_misses_an_untagged_correction():
    run = run_of(
        ("a", "Done.\n**FOUND:** x", {"share": True, "deliver": {"b": True}}),
        ("a", "FOUND: y", {"source": "bash"}),
        ("c", "I found: not x after all", {"share": True, "relate": {1: "supersedes"}}),
    )
    assert [(each.receiver, *each.carries) for each in policies.tagged(run)] == [("b", 1), ("c", 1)]
    assert counts(outcome(run, policies.tagged(run))) == (1, 1, 2, 2)


def test_a_parent_briefs_only_those_who_start_after_a_report():
    decision = {"share": True, "kind": "decision"}
    run = run_of(("a", "first", {}), ("b", "start", {}), ("a", "last words", decision), ("c", "x", {"source": "ls"}))
    handed = list(policies.parent_only(run))
    assert [each.receiver for each in handed if each.carries == {3}] == ["lead", "c"]
    assert counts(outcome(run, handed)) == (1, 2, 0, 0)


def test_tokens_count_every_copy():
    run = run_of(("a", "x" * 397, {}))
    assert outcome(run, policies.broadcast(run)).tokens == 200


def test_a_failing_judge_is_an_error_and_not_a_low_score():
    with pytest.raises(JudgeError, match="run sideways-thumbnails, message 1: KeyError"):
        compare(Oracle([]), RUNS)


def test_single_questions_are_left_out():
    single = run_of(("a", "The port is closed.", {"deliver": {"b": True}}))
    single.goal, single.question = "", "deliver"
    assert not has_labels(single)
    assert compare(Oracle(RUNS), [*RUNS, single]) == compare(Oracle(RUNS), RUNS)


def test_a_run_whose_log_gave_no_goal_or_focus_can_be_played():
    run = run_of(("a", "! the cache is stale @B", {"share": True, "deliver": {"b": True}}))
    run.goal, run.agents["a"], run.agents["lead"] = "", " ", ""
    assert counts(compare(TagJudge(), [run])["judge"]) == (1, 1, 0, 0)
