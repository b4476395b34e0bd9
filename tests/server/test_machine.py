import os

import pytest

from judge_server.machine import usable_cpus

V1 = {"cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("groups", "files", "cpus"),
    [
        pytest.param(None, {}, 8, id="no control groups"),
        pytest.param("0::/\n", {"cpu.max": "max 100000\n"}, 8, id="no limit"),
        pytest.param("0::/\n", {"cpu.max": "200000 100000\n"}, 2, id="a container"),
        pytest.param("0::/\n", {"cpu.max": "25000 100000\n"}, 1, id="part of a core"),
        pytest.param("0::/\n", {"cpu.max": "3200000 100000\n"}, 8, id="a quota over the affinity"),
        pytest.param(
            "0::/system.slice/judge.service\n",
            {"system.slice/cpu.max": "250000 100000\n", "system.slice/judge.service/cpu.max": "400000 100000\n"},
            3,
            id="a service under a stricter slice",
        ),
        pytest.param("2:cpu,cpuacct:/docker/1f\n", V1 | {"cpu/cpu.cfs_quota_us": "300000\n"}, 3, id="version 1"),
        pytest.param("2:cpu:/\n0::/\n", V1 | {"cpu/cpu.cfs_quota_us": "-1\n"}, 8, id="version 1, no limit"),
    ],
)
def test_usable_cpus_are_the_least_of_affinity_and_quotas(tmp_path, monkeypatch, groups, files, cpus):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == cpus
