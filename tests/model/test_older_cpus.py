import platform
import shutil
import subprocess
import sys

import pytest

TEXTS = [
    "The pool is built before the fork, so children share one socket.",
    "It could be the cache. Let me look.",
    "Still fails after the retry change.",
]
ASK = f"""
from judge_server import LocalJudge
judge = LocalJudge(threads=1)
print(*(judge.deliver(text, "finding", ["Reproduce the failure"]).answers[0].p for text in {TEXTS}))
"""


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user on x86")
def test_a_cpu_without_vnni_gives_the_same_answers(shipped_judge):
    emulated = subprocess.check_output(["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", ASK], text=True)
    native = [shipped_judge.deliver(text, "finding", ["Reproduce the failure"]).answers[0].p for text in TEXTS]
    assert list(map(float, emulated.split())) == pytest.approx(native, abs=0.001)
