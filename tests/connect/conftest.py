import os

import pytest

LOCATIONS = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test here may see the real settings of any client."""
    from huggingface_hub import constants

    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HF_HOME", constants.HF_HOME)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in [name for name in os.environ if name in LOCATIONS or name.startswith("RECALLERY_")]:
        monkeypatch.delenv(name)
    return folder


@pytest.fixture
def data(tmp_path):
    return tmp_path / "Ana's żółta $data"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "My Shop"
    folder.mkdir()
    return folder
