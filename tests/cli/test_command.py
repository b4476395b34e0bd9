import subprocess
import sys

import pytest

from hive_cli.main import COMMANDS
from hive_cli.output import print_table, print_text


def test_help_lists_every_command_and_imports_none():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from hive_cli.main import main; main()"
    printed = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True).stdout
    *listing, modules = printed.splitlines()
    assert set(COMMANDS) <= {line.split()[0] for line in listing if line}
    heavy = ("hive_", "judge_", "rich", "pydantic", "numpy")
    assert {name for name in modules.split() if name.startswith(heavy)} == {"hive_cli", "hive_cli.main"}


@pytest.mark.parametrize("command", ["serve", "ask publish", "ask deliver", "ask relate", "replay", "compare", "eval"])
def test_help_gives_an_example(hive_judge, command):
    assert f"  hive-judge {command}" in hive_judge(*command.split(), "--help").stdout


def test_an_error_is_one_plain_line(hive_judge):
    done = hive_judge("eval", "no\nsuch\x1b[2J.jsonl", status=1)
    assert done.stdout == ""
    assert done.stderr.startswith("error: no such\\x1b[2J.jsonl: ")
    assert done.stderr.count("\n") == 1


def test_agents_text_reaches_the_terminal_as_text(capsys):
    text = "[bold]a[/bold] :bee: \x1b]0;title\x07\r\x9b\u202e\ud800"
    print_text(text)
    print_table([text], [[text]], title=text)
    assert capsys.readouterr().out.count(r"[bold]a[/bold] :bee: \x1b]0;title\x07\r\x9b\u202e\ud800") == 4


def test_in_a_pipe_a_long_row_is_one_line_and_pads_no_other(capsys):
    print_table(["by", "text"], [["蜂蜂", "x" * 20_000], ["a", "short"], ["b", ""]])
    assert capsys.readouterr().out.splitlines() == [
        "by     text",
        "-" * 11,
        "蜂蜂   " + "x" * 20_000,
        "a      short",
        "b",
    ]
