"""Backup, restore and the move to PostgreSQL."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from recallery import Conflict, Forbidden, InvalidValue, Memory, Unauthorized, load_settings
from recallery.access.gate import Caller
from recallery.transfer.backups import restore
from tests.support import files_holding, said, texts

embedded = pytest.mark.database("sqlite")


@pytest.fixture
def backup(memory, tmp_path):
    memory.store("The cat is called Miso")
    return Path(memory.transfer.backup(tmp_path / "my 100%?.db"))


@embedded
def test_a_store_in_use_goes_back_to_the_backup_and_a_copy_is_kept(memory, backup, tmp_path):
    assert backup.stat().st_mode & 0o777 == 0o600
    memory.store("The dog is called Rex")
    assert len(memory.search("called")) == 2
    restored = restore(memory.settings, backup)
    # As many changes as were undone, so that only the epoch can tell the loaded index that it is wrong.
    memory.store("The fish is called Bob")
    assert restored.memories == 1
    assert texts(memory.search("dog Rex fish", top_k=1)) == ["The fish is called Bob"]
    assert memory.search("Rex")[0].bm25_score == 0

    assert restore(memory.settings, restored.previous).previous != restored.previous
    assert texts(memory.list()) == ["The dog is called Rex", "The cat is called Miso"]


@embedded
def test_an_erase_reaches_the_copy_that_a_restore_kept(memory, backup, data_dir):
    restore(memory.settings, backup)
    memory.erase(memory.search("Miso")[0].id)
    assert files_holding(data_dir, "Miso") == []


@embedded
def test_a_restore_revives_no_key_and_opens_no_server(memory, backup, tmp_path):
    admin = memory.keys.create("admin", role="admin")
    leaked = memory.keys.create("leaked")
    with_keys = memory.transfer.backup(tmp_path)
    memory.keys.revoke(leaked.id)
    for each in (with_keys, backup):
        restore(memory.settings, each)
        assert memory.authenticate(admin.secret).is_admin
        with pytest.raises(Unauthorized):
            memory.authenticate(leaked.secret)


@embedded
@pytest.mark.parametrize("state", ["missing", "damaged"])
def test_a_store_that_cannot_be_opened_is_restored(backup, tmp_path, state):
    folder = tmp_path / "new 100%?"
    if state == "damaged":
        folder.mkdir()
        (folder / "recallery.db").write_bytes(b"rubbish" * 1_000)
    previous = restore(load_settings(folder), backup).previous
    assert Path(previous).read_bytes() == b"rubbish" * 1_000 if state == "damaged" else previous is None
    with Memory(folder) as memory:
        assert texts(memory.search("pet")) == ["The cat is called Miso"]


@embedded
def test_a_damaged_store_is_not_swapped_under_another_process(memory, backup, data_dir):
    memory.close()
    file = data_dir / "recallery.db"
    hold = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('DROP TABLE streams'); print(); input()"
    with subprocess.Popen([sys.executable, "-uc", hold, file], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as user:
        user.stdout.readline()
        with pytest.raises(Conflict, match="in use"):
            restore(memory.settings, backup)
        user.communicate(b"\n")
    assert restore(memory.settings, backup).memories == 1


@embedded
@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "not a whole"), ("text", "not a whole"), ("empty", "no store"), ("newer", "newer Recallery")],
)
def test_a_bad_backup_is_refused_and_changes_nothing(memory, backup, data_dir, fault, cause):
    if fault == "newer":
        with closing(sqlite3.connect(backup)) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")
    else:
        backup.write_bytes({"cut": backup.read_bytes()[:-8192], "text": b"{}\n" * 999, "empty": b""}[fault])
    memory.store("Later")
    files = sorted(data_dir.iterdir())
    with pytest.raises(InvalidValue, match=cause):
        restore(memory.settings, backup)
    assert (memory.status().memories, sorted(data_dir.iterdir())) == (2, files)


@embedded
def test_a_backup_overwrites_nothing_and_is_for_admins(memory, backup, tmp_path):
    with pytest.raises(Conflict, match="exists"):
        memory.transfer.backup(backup)
    with pytest.raises(InvalidValue, match="cannot write"):
        memory.transfer.backup(tmp_path / "no" / "folder.db")
    for action in ("backup", "migrate_to"):
        with pytest.raises(Forbidden):
            getattr(memory.acting_as(Caller("key", "writer")).transfer, action)(str(tmp_path))


@pytest.mark.database("postgres")
def test_postgresql_is_sent_to_its_own_tools(memory, tmp_path, database_url):
    with pytest.raises(InvalidValue, match="pg_dump"):
        memory.transfer.backup(tmp_path)
    with pytest.raises(InvalidValue, match="pg_restore"):
        restore(memory.settings, tmp_path)
    with pytest.raises(InvalidValue, match="pg_dump"):
        memory.transfer.migrate_to(database_url)


@embedded
def test_a_whole_store_moves_to_postgresql(memory, open_memory, postgres_url, tmp_path):
    key = memory.keys.create("admin", role="admin")
    memory.review.configure("desk", max_memories=7)
    memory.review.propose("desk", "u", "User wants PDF invoices")
    memory.ingest(said("I live in Porto", "I have moved to Ghent"), conversation_id="c")
    memory.store("Żółw", metadata={"n": 1.5})
    (tmp_path / "note.md").write_text("Queued for indexing")
    memory.embed_missing()
    memory.close()
    source = open_memory()
    source.transfer.import_path(tmp_path / "note.md")

    def state(store):
        return list(store.transfer.export()), store.review.pending(), store.review.settings("desk"), store.status()

    before = state(source)
    migrated = source.transfer.migrate_to(postgres_url)
    assert (migrated.rows["jobs"], migrated.rows["credentials"], migrated.warning) == (1, 1, None)
    moved = open_memory(storage={"database_url": postgres_url})
    assert state(moved) == state(source) == before
    assert moved.authenticate(key.secret).is_admin
    assert moved.ingest(said("Again"), conversation_id="c").stored == 0
    assert texts(moved.search("where do I live?")) == texts(source.search("where do I live?"))
    with pytest.raises(Conflict, match="already holds"):
        source.transfer.migrate_to(postgres_url)


@embedded
def test_an_interrupted_move_leaves_the_target_empty_and_a_late_write_is_reported(memory, postgres_url):
    memory.store("First")

    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        memory.transfer.migrate_to(postgres_url, on_progress=interrupt)
    migrated = memory.transfer.migrate_to(postgres_url, on_progress=lambda *_: memory.store("Late"))
    assert migrated.rows["memories"] == 1
    assert "changed" in migrated.warning
