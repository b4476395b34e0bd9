import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.client.support import TagJudge
from tests.hub.support import hosting


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def judge():
    return TagJudge()


@pytest.fixture(scope="module")
def hosted(tmp_path_factory, judge):
    with hosting(tmp_path_factory.mktemp("hub"), judge) as hosted:
        yield hosted


@pytest.fixture
def hive(hosted):
    with hosted.connect(goal="Fix the build") as hive:
        yield hive


@pytest.fixture
def page(browser, hosted):
    """Signed in. A script error, a breach of the content policy or a request to another server fails the test."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(hosted.url) or faults.append(request.url))
        page.goto(f"{hosted.url}/?token={hosted.token}")
        yield page
    assert faults == []


@pytest.fixture
def show(page, hosted):
    def show(id):
        page.goto(f"{hosted.url}/dashboard/runs/{id}")
        expect(page.locator("#connection")).to_have_text("Live", timeout=120_000)
        expect(page.locator("#figures")).to_contain_text("Messages")

    return show
