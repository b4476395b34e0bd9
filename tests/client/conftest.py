"""Tests that use `open_hive` or `hive` run once for each backend in `BACKENDS`."""

from contextlib import ExitStack

import pytest

from hive_client import Hive
from tests.client.support import TagJudge
from tests.hub.support import over_a_hub


def local(tmp_path, goal, **options):
    return Hive(goal, board=tmp_path / "run.db", **options)


# Each takes a fresh folder, a goal and the options of `Hive`, and gives a context manager that yields a `Hive`.
BACKENDS = {"local": local, "hub": over_a_hub}


@pytest.fixture
def judge():
    return TagJudge()


@pytest.fixture(params=BACKENDS)
def open_hive(request, tmp_path_factory, judge):
    with ExitStack() as hives:

        def open_hive(goal="Fix the build", **options):
            folder = tmp_path_factory.mktemp("hive")
            return hives.enter_context(
                BACKENDS[request.param](folder, goal, **{"judge": judge, "timeout": 10} | options)
            )

        yield open_hive


@pytest.fixture
def hive(open_hive):
    return open_hive()
