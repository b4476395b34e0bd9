import random
import signal

import pytest

from hive_cli.train import NOT_RECOMMENDED
from judge_server import LocalJudge
from tests.fit.conftest import runs, tiny_encoder  # noqa: F401
from tests.resilience.support import SmallDisk, lives_of, needs_mounts
from tests.retraining.support import saved

FULL = "full"
# In order: a stage, and either a full disk or the most seconds from its start to a kill.
MISHAPS = [
    ("starting", FULL),
    *[("starting", 1)] * 3,
    ("training", FULL),
    *[("training", 0.05)] * 3,
    ("exporting", 1),
    ("calibrating", 0.1),
    ("old judge", 0.1),
    ("new judge", 0.01),
    ("new judge", FULL),
]


@needs_mounts
@pytest.mark.timeout(900)  # it exports a real model twice
def test_after_kills_and_a_full_disk_the_same_command_finishes_the_model(tiny_encoder, runs, tmp_path):  # noqa: F811
    disk, moments = SmallDisk(tmp_path / "disk", "200m"), random.Random(0)
    own = saved(tmp_path / "runs.jsonl", *runs[:3])
    arguments = [own, "--base", tiny_encoder("bert"), "--epochs", 12, "--out", disk.path / "judge"]
    with lives_of("tests.resilience.programs.trainer", disk.prefix) as program:
        files = disk.seen_by(program.pid)
        for stage, mishap in MISHAPS:
            drawn = mishap if mishap == FULL else moments.uniform(0, mishap)
            life = program.start(disk.path, stage, drawn, *arguments)
            lines = list(life)
            assert life.status == (1 if mishap == FULL else -signal.SIGKILL), "\n".join([stage, *lines])
            if mishap == FULL:
                assert lines[-1].endswith("is full; make room, and the same command carries on")
            assert not (files / "judge").exists()

        life = program.start(disk.path, "never", FULL, *arguments)
        lines = list(life)
        assert life.status == NOT_RECOMMENDED, "\n".join(lines)
        assert "stage training" not in lines
        assert [path.name for path in files.iterdir()] == ["judge"]
        assert LocalJudge(files / "judge").name in (files / "judge/report.html").read_text(encoding="utf-8")
