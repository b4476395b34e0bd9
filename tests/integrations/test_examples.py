import runpy
import sys
from pathlib import Path

import pytest

from tests.integrations.support import ServedTags

EXAMPLES = Path(__file__).parents[2] / "examples" / "integrations"
SCRIPTS = ["as_mu_asks", "with_another_judge", "with_langchain", "with_langgraph", "with_mcp"]
SCRIPTS += ["with_openai_agents", "with_pydantic_ai"]


class StoryJudge(ServedTags):
    def publish(self, goal, focus, text, source="said"):
        return super().publish(goal, focus, "!" if "TZ=UTC" in text else "", source)

    def deliver(self, note, kind, focuses):
        return super().deliver("@Reproduce", kind, focuses)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_finding_reaches_only_the_sibling_who_needs_it(script, serve_judge, monkeypatch, capfd):
    path = str(EXAMPLES / f"{script}.py")
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.delitem(sys.modules, "story", raising=False)
    monkeypatch.setattr(sys, "argv", [path, serve_judge(StoryJudge())])
    runpy.run_path(path, run_name="__main__")
    assert capfd.readouterr().out.splitlines() == ["ci: got nothing", "repro: got the finding", "docs: got nothing"]
