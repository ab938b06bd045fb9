import os
import subprocess
import sys

import httpx2

from tests.server.support import TOKEN, ok


def test_the_demo_serves_its_sample_whatever_is_configured_and_leaves_nothing_behind(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    configured = {
        "TMPDIR": str(scratch),
        "RECALLERY_DATA_DIR": str(tmp_path / "own"),
        "RECALLERY_DATABASE_URL": f"sqlite:///{tmp_path / 'own.db'}",
        "RECALLERY_CONFIG": str(tmp_path / "missing.toml"),
        "RECALLERY_AUTH_TOKEN": TOKEN,
    }
    command = [sys.executable, "-m", "recallery", "demo", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | configured, stdout=subprocess.PIPE, text=True) as demo:
        try:
            with httpx2.Client(base_url=demo.stdout.readline().split()[-1], trust_env=False, timeout=30) as client:
                assert len(list(scratch.glob("recallery-demo-*"))) == 1
                best = ok(client.post("/v1/search", json={"query": "Where does Noor live?"}))["results"][0]
                assert "Glasgow" in best["content"]
                assert len(ok(client.get(f"/api/memories/{best['id']}/history"))["versions"]) == 3
                assert [bool(each["source_message"]) for each in ok(client.get("/memory-approvals/pending"))] == [
                    True
                ] * 4
                assert len(ok(client.get("/v1/graph"))["edges"]) > 10
                assert len(ok(client.get("/v1/stats?days=90"))["samples"]) > 5
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert list(tmp_path.rglob("*")) == [scratch]
