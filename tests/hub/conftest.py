import pytest

from tests.client.support import TagJudge
from tests.hub.support import hosting


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("hub"), TagJudge()) as hosted:
        yield hosted


@pytest.fixture
def hive(hosted):
    with hosted.connect(goal="Fix the build") as hive:
        yield hive
