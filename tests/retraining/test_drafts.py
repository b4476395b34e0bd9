import subprocess
import sys

import pytest

from hive_client import InvalidInput
from judge_training.retraining.drafts import drafting

FIRST, SECOND = "a" * 64, "b" * 64


def interrupt(out, digest):
    with pytest.raises(KeyboardInterrupt), drafting(out, digest) as draft:  # noqa: PT012
        (draft / "checkpoint").touch()
        raise KeyboardInterrupt
    return draft


@pytest.mark.parametrize("digest", [FIRST, SECOND])
def test_one_folder_is_made_by_one_training_at_a_time_and_only_once(tmp_path, digest):
    out = tmp_path / "new" / "judge"
    with drafting(out, FIRST) as draft:
        (draft / "model").touch()
        with pytest.raises(InvalidInput, match="another `train`"), drafting(out, digest):
            pass
    with pytest.raises(InvalidInput, match="never written over"), drafting(out, digest):
        pass
    assert sorted(out.parent.rglob("*")) == [out, out / "model"]


def test_finishing_removes_the_abandoned_drafts_of_that_folder_alone(tmp_path):
    out = tmp_path / "judge[1]"
    out.mkdir()
    abandoned, anothers = interrupt(out, FIRST), interrupt(tmp_path / "judge[1].new", FIRST)
    interrupt(out, SECOND)
    with drafting(out, SECOND):
        assert abandoned.exists()
    assert {path.parent for path in tmp_path.glob("*/checkpoint")} == {out, anothers}
    assert not abandoned.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="mounts with bubblewrap")
def test_a_mount_point_is_refused_before_training(tmp_path):
    out = tmp_path / "judge"
    out.mkdir()
    script = f"""
from pathlib import Path
from {drafting.__module__} import drafting
with drafting(Path({str(out)!r}), {FIRST!r}):
    print("trained")
"""
    mounted = ["bwrap", "--dev-bind", "/", "/", "--bind", out, out]
    done = subprocess.run([*mounted, sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == ""
    assert "give a folder inside it" in done.stderr.splitlines()[-1]
