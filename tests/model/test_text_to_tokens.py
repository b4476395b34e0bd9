import base64
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hive_model
from hive_client.questions import Earlier
from judge_server.model import folder, tokens
from judge_server.model.near_copies import restates_differently
from judge_server.model.siblings import commonness

NOTE = "The worker opens the database before it forks, so both children write through one socket."


@pytest.fixture(scope="module")
def tokenize():
    return tokens.Tokenizing((hive_model.FOLDER / folder.TOKENIZER).read_text(encoding="utf-8"))


def words(count):
    return " ".join(["test"] * count)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 1500))
def test_windows_fit_the_encoder_and_leave_out_no_token(tokenize, count):
    chosen = random.Random(count).choices(["test", "file", "run", "log", "cache", "port"], k=count)
    windows = [window[1:-1] for window in tokenize(" ".join(chosen), 4096).windows]
    assert all(len(window) <= tokens.WINDOW - 2 for window in windows)
    assert len(windows[0]) + sum(len(window) - 48 for window in windows[1:]) == count
    assert all(first[-48:] == second[:48] for first, second in zip(windows, windows[1:], strict=False))  # noqa: RUF007


def test_a_special_token_in_a_message_is_text(tokenize):
    (window,) = tokenize("before [SEP] after", 100).windows
    assert window.count(window[-1]) == 1


@pytest.mark.parametrize("over", [0, 1])
def test_truncated_is_exact(shipped_judge, over):
    note, focus = words(tokens.NOTE_TOKENS + over), words(tokens.FOCUS_TOKENS + over)
    assert shipped_judge.publish("g", "f", words(tokens.MESSAGE_TOKENS + over)).truncated == bool(over)
    assert shipped_judge.deliver(note, "finding", ["Run the tests"]).truncated == bool(over)
    assert shipped_judge.deliver(NOTE, "finding", [focus]).truncated == bool(over)
    assert shipped_judge.relate("g", note, [Earlier(NOTE, False)]).truncated == bool(over)
    assert shipped_judge.relate("g", NOTE, [Earlier(note, False)]).truncated == bool(over)


def test_a_text_far_over_its_limit_does_not_push_out_the_other(shipped_judge):
    long, short = f"{NOTE} " * 200, ["Two workers write through one database socket.", "Translate the help pages."]

    def delivered(note, focus):
        return shipped_judge.deliver(note, "finding", [focus]).answers[0].p

    def unrelated(later, earlier):
        return shipped_judge.relate("g", later, [Earlier(earlier, False)]).answers[0].probabilities["none"]

    for ask in (delivered, unrelated):
        assert ask(long, short[0]) != ask(long, short[1])
        assert ask(short[0], long) != ask(short[1], long)


@pytest.mark.parametrize(
    "text",
    [
        "Der Test schlägt fehl, weil der Cache beim Start noch leer ist.",
        "Le test échoue parce que le cache est vide au démarrage.",
        "El error está en el servidor, no en el cliente.",
        "Тест падает только на CI",
        "测试失败是因为 CI 使用 TZ=UTC",
        "🎉🎉🎉",
        "",
        "\x00\x1b[31m\ud800",
        "qwpoe zxmcn lkjasd asdkj",
        base64.b64encode(random.Random(0).randbytes(300)).decode(),
    ],
    ids=ascii,
)
def test_what_the_model_cannot_read_is_unsure_and_a_no(shipped_judge, text):
    published = shipped_judge.publish("Fix the tests", "Read the logs", text)
    delivered = shipped_judge.deliver(text, "finding", ["Read the logs"])
    related = shipped_judge.relate("Fix the tests", text, [Earlier(NOTE, True)])
    assert all("cannot be read" in answer.unsure for answer in (published, delivered, related))
    assert (published.yes, delivered.answers[0].yes, related.answers[0].relation) == (False, False, "none")


@pytest.mark.parametrize(
    "text",
    [
        "The label 東京 is drawn two columns too narrow.",
        "\x1b[31mFAILED\x1b[0m tests/test_pool.py::test_fork - BrokenPipeError",
        "`frobnicate_qux()` in src/zorp/blarg.rs returns `None` for kubelet pods.",
        "Kubernetes",
    ],
)
def test_jargon_and_quoted_foreign_text_are_read(shipped_judge, text):
    assert shipped_judge.publish("g", "f", text).unsure is None


def test_one_unreadable_focus_does_not_silence_its_siblings(shipped_judge):
    focus = "Find out why two workers' database writes get mixed up"
    both = shipped_judge.deliver(NOTE, "finding", ["检查数据库连接", focus])
    assert both.unsure is None
    assert not both.answers[0].yes
    assert both.answers[1] == shipped_judge.deliver(NOTE, "finding", [focus]).answers[0]


@pytest.mark.parametrize(
    ("earlier", "later", "differs"),
    [
        ("The pool holds 20 connections.", "The pool holds 50 connections.", True),
        ("The cache is cleared on deploy.", "Checked. The cache isn't cleared on deploy. Moving on.", True),
        ("The job never retries.", "The job always retries.", True),
        ("The build fails on arm64.", "The build does not fail on arm64.", True),
        ("The pool holds 20 connections.", "The pool holds 20 connections. I saw it too.", False),
        ("The cache isn't cleared on deploy.", "The cache is not cleared on deploy.", False),
        ("The pool holds 20 connections.", "The queue holds 50 jobs.", False),
    ],
)
def test_a_negation_or_changed_number_is_never_supports(shipped_judge, earlier, later, differs):
    assert restates_differently(later, earlier) == differs
    if differs:
        assert shipped_judge.relate("g", later, [Earlier(earlier, False)]).answers[0].relation != "supports"


def test_commonness_marks_what_focuses_share():
    first, _, third = commonness([[1, 2, 3], [1, 2, 4], [1, 5, 6]])
    assert (first.tolist(), third.tolist()) == ([1, 0.5, 0], [1, 0, 0])
    assert commonness([[1, 2]])[0].tolist() == [0, 0]
