import re
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from hive_client import local
from hive_client.questions import DeliverAnswer, Delivery
from tests.client.support import TagJudge


class Generous(TagJudge):
    def publish(self, goal, focus, text, source="said"):
        return replace(super().publish(goal, focus, "!", source), yes=source == "said")

    def deliver(self, note, kind, focuses):
        return DeliverAnswer(answers=[Delivery(True, 0.9)] * len(focuses))


@pytest.mark.parametrize("page", ["library.md", "focus.md", "star.md"])
def test_the_examples_run_and_print_what_the_page_shows(page, tmp_path, monkeypatch, capsys):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(local, "HttpJudge", lambda *_, **__: nullcontext(Generous()))
    examples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
    printed = re.sub(r"#\d+", "#", capsys.readouterr().out)
    assert all(re.sub(r"#\d+", "#", shown) in printed for shown in re.findall(r"```text\n(.*?)```", text, re.DOTALL))
