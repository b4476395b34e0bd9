import httpx
import pytest
from playwright.sync_api import expect

from judge_training.labelling.files import LabelFiles
from judge_training.labelling.page import label_app
from judge_training.labelling.queue import add_guesses
from judge_training.labelling.session import Session
from judge_training.runs import load_runs
from tests.client.support import TagJudge
from tests.dashboard.conftest import browser  # noqa: F401
from tests.retraining.support import labels, make_run, saved

MARKUP = "! the cache <img src=x onerror=alert(1)> is stale"


@pytest.fixture
def path(tmp_path):
    return saved(tmp_path / "runs.jsonl", make_run(MARKUP, "! the cache was rebuilt"))


@pytest.fixture
def url(serve_app, path):
    files = LabelFiles(path)
    add_guesses(files.runs, TagJudge())
    app, root = label_app(Session(files, "person"))
    return serve_app(app) + root


def test_all_four_labels_are_given_and_undone_from_the_keyboard(browser, url, path):  # noqa: F811
    page = browser.new_page()
    page.goto(url)
    keys, shown = {"share": "y", "kind": "2", "deliver": "n", "relate": "1"}, set()

    def press(key, saved):
        page.wait_for_load_state()
        page.keyboard.press(key)
        expect(page.locator("#count")).to_contain_text(f"{saved} saved", timeout=30_000)
        page.wait_for_load_state()

    assert "judge had said" not in page.content()
    for count in range(1, 8):
        shown.update(page.locator(".subject").all_inner_texts())
        press(keys[page.locator("#question").inner_text()], count)
        assert len(labels(load_runs(path))) == count
    expect(page.get_by_role("heading")).to_have_text("Nothing is left to label")
    assert MARKUP in shown
    first, second = load_runs(path)[0].messages
    assert (first.share, first.kind, first.deliver, second.relate) == (
        True,
        "dead_end",
        {"b": False},
        {1: "supersedes"},
    )

    press("z", 6)
    assert len(labels(load_runs(path))) == 6
    press("s", 7)
    assert len(labels(load_runs(path))) == 6
    page.close()


def test_only_the_page_itself_can_label(url, path):
    with httpx.Client(trust_env=False) as client:
        assert client.get(url.rsplit("/", 2)[0]).status_code == 404
        assert client.post(f"{url}undo/0", headers={"Origin": "http://elsewhere.example"}).status_code == 403
        assert client.post(f"{url}answer/qstale/yes").status_code == 409
    assert labels(load_runs(path)) == {}


def test_half_an_emoji_does_not_stop_the_page(serve_app, tmp_path):
    files = LabelFiles(saved(tmp_path / "cut.jsonl", make_run("\x1b[31mcut \ud83d")))
    app, root = label_app(Session(files, "person"))
    assert ">cut \ufffd<" in httpx.get(serve_app(app) + root, trust_env=False, timeout=30).text
