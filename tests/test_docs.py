"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from recallery import Settings, load_settings
from recallery.cli import app, main
from recallery.settings import Section
from tests.server.support import LOCAL, serving

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in (ROOT / "README.md", ROOT / "ARCHITECTURE.md", *sorted(ROOT.glob("docs/*.md")))}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGES[page].read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page, program):
    lines = re.sub(r"\\\n|\n +", " ", "".join(blocks(page, "sh"))).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RECALLERY_DATA_DIR", str(tmp_path / "default"))


@pytest.mark.database("sqlite")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python") or commands(page, "curl")])
def test_the_python_and_curl_examples_run(page, memory):
    with serving(memory) as url:
        names = {"__name__": "__main__", "memory": memory}  # Short examples assume an open store.
        for code in blocks(page, "python"):
            exec(compile(code.replace(LOCAL, url), page, "exec"), names)
        for arguments in commands(page, "curl"):
            local = [re.sub(r"^(http://)?(127\.0\.0\.1|localhost):3030", url, argument) for argument in arguments]
            assert any(argument.startswith(url) for argument in local), "an example must use the local server"
            run = subprocess.run(["curl", "--silent", "--fail-with-body", *local], capture_output=True, text=True)
            assert run.returncode == 0, (arguments, run.stdout)


def test_the_quickstart_runs(capsys):
    for arguments in commands("quickstart.md", "recallery"):
        if arguments[0] not in ("import", "connect", "serve"):
            main(arguments)

    printed = capsys.readouterr().out
    assert "Replaced:" in printed
    assert "The cat is called Miso" in printed


def test_every_command_in_the_manual_parses():
    found = [arguments for page in PAGES for arguments in commands(page, "recallery")]

    for arguments in found:
        end = next((place for place, word in enumerate(arguments) if word in (">", "|")), None)
        app.parse_args(arguments[:end], exit_on_error=False)
    assert len(found) > 15


def test_the_settings_in_the_manual_load_and_none_is_left_out(tmp_path, caplog):
    for text in (text for page in PAGES for text in blocks(page, "toml") if "[[entity]]" not in text):
        (tmp_path / "config.toml").write_text(text, encoding="utf-8")
        load_settings(tmp_path)
    assert caplog.text == ""

    reference = PAGES["configuration.md"].read_text(encoding="utf-8")
    tables = {name: field.annotation for name, field in Settings.model_fields.items() if name != "namespaces"}
    assert all(issubclass(table, Section) for table in tables.values())
    keys = {f"{name}.{key}" for name, table in tables.items() for key in table.model_fields}
    assert {key for key in keys if f"`{key}`" not in reference} == {
        "server.auth_token",
        "llm.api_key",
        "embedding.api_key",
    }


def test_links_lead_to_files_and_headings():
    broken = []
    for page in PAGES.values():
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            headings = (
                re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M) if anchor and target.exists() else []
            )
            anchors = {"", *(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)}
            if not target.exists() or anchor not in anchors:
                broken.append(f"{page.name}: {path}#{anchor}")

    assert broken == []
