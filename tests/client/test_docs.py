import re
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from hive_client import local
from hive_client.questions import DeliverAnswer, Delivery
from tests.client.support import TagJudge
from tests.manual import examples, shell


class Generous(TagJudge):
    def publish(self, goal, focus, text, source="said"):
        return replace(super().publish(goal, focus, "!", source), yes=source == "said")

    def deliver(self, note, kind, focuses):
        return DeliverAnswer(answers=[Delivery(True, 0.9)] * len(focuses))


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """`follow(page)` runs the page's Python in an empty folder, and returns what it printed and defined."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(local, "HttpJudge", lambda *_, **__: nullcontext(Generous()))

    def follow(page):
        names = {}
        exec("\n".join(examples(page, "python")), names)
        return capsys.readouterr().out, names

    return follow


def test_the_librarys_examples_print_what_the_page_shows(follow, monkeypatch):
    printed, _ = follow("library.md")
    [shown] = examples("library.md", "text")
    assert re.sub(r"#\d+", "#", shown) in re.sub(r"#\d+", "#", printed)
    monkeypatch.setenv("DB_PASSWORD", "nightly")
    [commands] = examples("library.md", "sh")
    assert "What repro held" in shell(commands)
    assert b"nightly" not in Path("clean.db").read_bytes()


def test_the_focus_example_changes_the_focus(follow):
    _, names = follow("focus.md")
    assert names["agent"].focus.startswith("Fix the date comparison")


def test_the_stars_examples_route_rightly_and_pass_the_audit(follow):
    follow("star.md")
    Path("routes.toml").write_text(*examples("star.md", "toml"))
    Path("golden.jsonl").write_text('{"task": "Approve a refund", "worker": null}')
    Path("my_module.py").write_text("def route(task, category): return None")
    printed = shell("".join(examples("star.md", "sh")))
    assert printed.count("Routed rightly: 1 of 1") == 2
    assert "No edge between workers" in printed
