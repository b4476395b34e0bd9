import shutil

import httpx
import pytest
from fastapi import HTTPException, Request
from playwright.sync_api import expect, sync_playwright

from hive_panel.page import panel_router
from judge_server.access import Access
from judge_server.app import guarded_app
from tests.panel.support import ACCEPT, agent

TOKEN = {"Authorization": "Bearer test-token"}


def guard(request: Request):
    if request.headers.get("authorization") != TOKEN["Authorization"]:
        raise HTTPException(401, "no token")


@pytest.fixture
def url(serve_app, panel):
    app = guarded_app(Access())
    app.include_router(panel_router(panel, guard))
    return serve_app(app)


@pytest.fixture
def client(url):
    with httpx.Client(base_url=url, trust_env=False) as client:
        yield client


def test_every_route_is_behind_the_guard(panel, client):
    for route in panel_router(panel, guard).routes:
        [method] = route.methods
        assert client.request(method, route.path.format(run_id="one", name="a")).status_code == 401


def test_a_refusal_is_shown_and_an_unknown_run_is_not_found(repo, run, client):
    run(agent("a", ACCEPT))
    (repo.path / "app.py").write_text("mine")
    refused = client.post("/panel/runs/one/harvest", headers=TOKEN)
    assert (refused.status_code, "uncommitted changes" in refused.text) == (409, True)
    assert "the run has no" in client.post("/panel/runs/one/rerun/nobody", headers=TOKEN).text
    assert client.get("/panel/runs/two", headers=TOKEN).status_code == 404
    assert client.get("/panel/runs/one/brief", headers=TOKEN).text.startswith("# Brief for run one")


def test_the_page_follows_stops_reruns_and_harvests_a_run(repo, live_run, url):
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(extra_http_headers=TOKEN)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{url}/panel")
        page.get_by_role("link", name="live").click()
        expect(page.locator("#state-slow")).to_have_text("running")
        expect(page.locator("#log")).to_have_text("waiting")
        page.get_by_role("button", name="Stop all").click()
        expect(page.locator("#state-slow")).to_have_text("exited 143, stopped")

        repo.configure(agent("slow", f"echo '<b>bold</b>'; {ACCEPT}"))
        page.get_by_role("button", name="Rerun slow").click()
        expect(page.locator("#state-slow")).to_have_text("exited 0")
        expect(page.locator("#log")).to_have_text("<b>bold</b>")
        page.get_by_role("button", name="Rerun judge").click()
        expect(page.locator("#summary")).to_have_text("promoted to agent-work")
        page.get_by_role("button", name="Harvest").click()
        expect(page.get_by_role("alert")).to_contain_text("main now holds the result")
    assert repo.tip("refs/heads/main") == repo.tip()
