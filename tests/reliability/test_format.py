"""The stored format, and stores that cannot be used."""

import os
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from recallery import InvalidValue, Memory, Unavailable, load_settings
from recallery.storage import schema
from recallery.storage.database import Database
from tests.support import texts


def test_the_migrations_make_the_schema_that_the_code_expects(database_url, data_dir):
    with closing(Database(database_url, data_dir)) as database, database.read() as connection:
        context = MigrationContext.configure(connection)

        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.tables) == []


def test_a_store_from_a_newer_release_is_refused_and_left_alone(data_dir):
    with Memory(data_dir) as memory:
        memory.store("Kept")

    def set_format(revision):
        with closing(sqlite3.connect(data_dir / "recallery.db")) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = ?", (revision,))

    set_format("9999")
    with pytest.raises(Unavailable, match="newer Recallery"):
        Memory(data_dir)
    set_format(schema.REVISION)
    with Memory(data_dir) as memory:
        assert texts(memory.list()) == ["Kept"]


def test_nodes_that_start_together_migrate_once(postgres_url, data_dir):
    with ThreadPoolExecutor(4) as pool:
        databases = list(pool.map(lambda _: Database(postgres_url, data_dir), range(4)))

    with databases[0].read() as connection:
        assert connection.scalars(text("SELECT version_num FROM alembic_version")).all() == [schema.REVISION]
    for database in databases:
        database.close()


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_only_the_owner_can_read_the_files(data_dir):
    with Memory(data_dir) as memory:
        memory.store("Private")

        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (data_dir, *data_dir.iterdir())} == {0}


def test_a_file_that_is_no_database_is_named_as_such_and_left_alone(data_dir):
    data_dir.mkdir()
    (data_dir / "recallery.db").write_text("My shopping list\n" * 100)

    with pytest.raises(Unavailable, match="not a database"):
        Memory(data_dir)
    assert (data_dir / "recallery.db").read_text() == "My shopping list\n" * 100


@pytest.mark.parametrize("url", ["mysql://host/name", "no url", "sqlite://"])
def test_a_database_that_is_not_supported_is_refused(data_dir, url):
    with pytest.raises(InvalidValue, match="database_url"):
        Memory(settings=load_settings(data_dir, storage={"database_url": url}))


CRAMPED = """
import os, resource, signal, sys, tempfile
from pathlib import Path
from recallery import Memory, Unavailable

signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
with tempfile.TemporaryDirectory() as folder:
    with Memory(folder) as memory:
        kept = [memory.store("The first note").id]
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, resource.RLIM_INFINITY))
        try:
            while True:
                kept.append(memory.store(f"Note {len(kept)}").id)
        except Unavailable as error:
            print("full:", error)
        assert memory.search("first note")[0].id == kept[0]
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        kept.append(memory.store("Room again").id)

    # Root may write anywhere, so the read-only folder is tried as somebody else.
    user = os.geteuid()
    for path, mode in [*((file, 0o444) for file in Path(folder).iterdir()), (Path(folder), 0o555)]:
        path.chmod(mode)
    os.seteuid(user or 65534)
    for target in (folder, f"{folder}/new"):
        try:
            Memory(target).store("Refused")
        except Unavailable as error:
            print("read-only:", error)
    os.seteuid(user)
    for path in (Path(folder), *Path(folder).iterdir()):
        path.chmod(0o700)
    with Memory(folder) as memory:
        assert [item.id for item in memory.list(limit=1000).items] == kept[::-1]
"""


@pytest.mark.skipif(os.name != "posix", reason="resource limits are POSIX")
def test_a_full_disk_and_a_read_only_folder_give_clear_errors_and_lose_nothing():
    run = subprocess.run([sys.executable, "-c", CRAMPED], capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
    full, existing, new = run.stdout.splitlines()
    assert full.startswith("full: the database is unavailable") and "disk" in full
    assert "readonly database" in existing
    assert "Permission denied" in new


OFFLINE = """
import socket, sys

def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "socket.gethostbyname"):
        attempts.append((event, arguments))
        raise OSError("no network in this test")

attempts = []
sys.addaudithook(forbid)
from recallery import Memory
from recallery.server.app import create_app

with Memory(sys.argv[1], serving=True) as memory:
    create_app(memory)
    memory.store("The cat is called Miso")
    memory.embed_missing()
    assert memory.search("pet")[0].vector_score > 0
assert not attempts, attempts
"""


@pytest.mark.database("sqlite")
def test_with_the_model_at_hand_nothing_reaches_for_the_network(memory, tmp_path):
    memory.store("Makes sure that the model has been downloaded")

    run = subprocess.run([sys.executable, "-c", OFFLINE, tmp_path / "offline"], capture_output=True, text=True)

    assert run.returncode == 0, run.stderr
