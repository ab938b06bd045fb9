import io
import runpy
from pathlib import Path

from tests.mock_openai import MockOpenAI

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(monkeypatch, name, typed, *arguments):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    monkeypatch.setattr("sys.argv", [name, *arguments])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")


def test_the_chat_remembers_an_earlier_run(monkeypatch, data_dir):
    with MockOpenAI() as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        monkeypatch.setenv("RECALLERY_DATA_DIR", str(data_dir))

        run(monkeypatch, "chat.py", "I am allergic to peanuts.\n", "any-model")
        run(monkeypatch, "chat.py", "What am I allergic to?\n", "any-model")

    assert "peanuts" in str(endpoint.requests[-1])


def test_the_agent_knows_only_what_was_approved(monkeypatch, capsys):
    run(monkeypatch, "approvals.py", "y\nn\n")

    known = capsys.readouterr().out.partition("The agent now knows:")[2]
    assert "PDF" in known
    assert "Porto" not in known
