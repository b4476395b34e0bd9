import json
import platform
import shutil
import subprocess
import sys

import pytest

ASK = """
import json
from hive_client.questions import Earlier
from judge_server import LocalJudge

judge, verdicts, chances = LocalJudge(threads=1), [], []
texts = [
    "The pool is built before the fork, so children share one socket.",
    "It could be the cache. Let me look.",
    "Still fails after the retry change.",
]
for text in texts:
    published = judge.publish("Fix the tests", "Read the pool", text)
    [delivered] = judge.deliver(text, "finding", ["Reproduce the failure"]).answers
    verdicts += [published.yes, published.kind, delivered.yes]
    chances += [published.p, *published.kinds.values(), delivered.p]
[related] = judge.relate("Fix the tests", texts[2], [Earlier(texts[1], True)]).answers
print(json.dumps([[*verdicts, related.relation], [*chances, *related.probabilities.values()]]))
"""


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user on x86")
def test_a_cpu_without_vnni_gives_the_same_answers():
    native, emulated = (
        json.loads(subprocess.check_output([*cpu, sys.executable, "-c", ASK]))
        for cpu in ([], ["qemu-x86_64", "-cpu", "Haswell"])
    )
    assert emulated == [native[0], pytest.approx(native[1], abs=0.001)]
