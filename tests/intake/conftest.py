import pytest

from recallery.intake import Intake
from recallery.settings import PiiSettings


@pytest.fixture(scope="session")
def intake(tmp_path_factory):
    return Intake(PiiSettings(blocklist_file=tmp_path_factory.mktemp("intake") / "missing.txt"))
