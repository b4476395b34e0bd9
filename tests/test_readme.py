import re
from pathlib import Path


def test_the_readme_s_example_delivers_the_finding_and_not_the_plan(judge_url, tmp_path, monkeypatch, capsys):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", readme, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example.replace('"http://127.0.0.1:8700"', f'"{judge_url}", timeout=60'), {})
    printed = capsys.readouterr().out
    assert "The runner image sets TZ=UTC" in printed
    assert "workflow file" not in printed
