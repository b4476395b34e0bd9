import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from hive_client import BoardError, InvalidInput
from tests.conftest import EFFORT
from tests.fuzz.readers import READERS

DEEP = b"[" * 5000 + b"]" * 5000


@pytest.mark.skipif(not find_spec("atheris"), reason="atheris has no wheel for this platform")
@pytest.mark.timeout(300 * EFFORT)
def test_no_file_crashes_its_reader(tmp_path):
    command = [sys.executable, "-m", "tests.fuzz.fuzz", tmp_path, f"-runs={4000 * EFFORT}", "-seed=1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr[-5000:]


@pytest.mark.parametrize(
    ("name", "sound", "odd", "error", "cause"),
    [
        ("board.txt", b'"yes":', b'"yet":', BoardError, "damaged"),
        ("board.txt", b'"coder"', DEEP, BoardError, "damaged"),
        ("golden.jsonl", b'"bug"', DEEP, InvalidInput, "line 1"),
        ("rules.json", b'"bug"', DEEP, InvalidInput, "rules.json"),
        ("rules.toml", b"{2}", b"{99999999999}", InvalidInput, "not a regular expression"),
        ("answers.jsonl", b'"Translate the help pages"', b"null", InvalidInput, "answers.jsonl:2"),
        ("mu.jsonl", b'"to": "bob"', b'"to": null', InvalidInput, "gate.jsonl:2"),
        ("mu.jsonl", b'"score": 0.8', b'"score": ' + b"9" * 400, InvalidInput, "gate.jsonl:4"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_once_crashed_a_reader_is_named(tmp_path, name, sound, odd, error, cause):
    reader, seed = READERS[name]
    (tmp_path / name).write_bytes(seed.replace(sound, odd))
    with pytest.raises(error, match=cause):
        reader(tmp_path / name)
