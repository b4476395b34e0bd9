"""Takes the picture in the docs, of a run that play.py made. Needs Playwright and Chromium."""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from judge_server.home import default_home

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("url", help="the address that play.py printed")
parser.add_argument("--home", type=Path, default=default_home())
parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "docs/images/dashboard.png")
options = parser.parse_args()

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    token = {"Authorization": f"Bearer {(options.home / 'token').read_text().strip()}"}
    page = browser.new_page(viewport={"width": 1280, "height": 900}, extra_http_headers=token)
    page.goto(options.url)
    page.locator("#chart .point.said", has_text="Correction").click()
    page.locator("#inspector blockquote").wait_for()
    page.screenshot(path=options.out)
