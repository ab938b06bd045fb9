import io
import json
from dataclasses import dataclass

import pytest

from recallery.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(data_dir, database_url, capsys, monkeypatch):
    """Runs a command in this process, on the test's store."""
    if database_url:
        monkeypatch.setenv("RECALLERY_DATABASE_URL", database_url)

    def cli(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"))
        code = 0
        try:
            main([*map(str, arguments), "--data-dir", str(data_dir)])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return Run(1, out, err + code) if isinstance(code, str) else Run(code or 0, out, err)

    return cli
