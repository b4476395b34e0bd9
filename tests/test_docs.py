import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from hive_cli.main import COMMANDS

DOCS = Path(__file__).parents[1] / "docs"
PAGES = sorted(DOCS.rglob("*.md"))


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    spans = (span for block in blocks(page) for span in block.children or ())
    return [link for span in spans if (link := span.attrGet("href") or span.attrGet("src"))]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = [text.content for start, text in pairwise(blocks(page)) if start.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    return target.exists() and (not url.fragment or url.fragment in anchors(target))


@pytest.mark.parametrize("page", [DOCS.parent / "README.md", *PAGES], ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_every_command_is_mentioned():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert set(COMMANDS) - set(re.findall(r"hive-judge ([a-z]+)", text)) == set()
