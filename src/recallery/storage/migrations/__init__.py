"""The steps that bring a database to this release's format."""

import threading
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from recallery.errors import Unavailable

# Alembic keeps the running migration in module globals.
_running = threading.Lock()


def upgrade(connection: Connection) -> None:
    """Run every missing step inside the caller's transaction, so that a crash leaves the old format whole."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in known:
        raise Unavailable(f"this store has format {found}, from a newer Recallery; upgrade Recallery to open it")
    with _running:
        command.upgrade(config, "head")
