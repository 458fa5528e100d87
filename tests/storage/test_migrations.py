import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from akira import StorageError
from akira.storage.migrations import VERSION_TABLE
from akira.storage.tables import metadata


def test_the_migrations_make_exactly_the_schema(chat):
    def is_ours(name, kind, parents):
        return kind != "table" or not name.startswith(("checkpoint", "writes"))

    with chat.engine.services("default").db.read() as tx:
        context = MigrationContext.configure(tx, opts={"version_table": VERSION_TABLE, "include_name": is_ours})
        assert compare_metadata(context, metadata) == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (
            f"CREATE TABLE {VERSION_TABLE} (version_num TEXT); INSERT INTO {VERSION_TABLE} VALUES ('9999')",
            "newer release",
        ),
        ("CREATE TABLE messages (body TEXT)", "another program"),
    ],
)
def test_a_database_that_is_not_ours_to_change_is_refused_untouched(open_chat, database, tmp_path, script, reason):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)
    before = Path(database).read_bytes()
    with pytest.raises(StorageError, match=reason):
        open_chat()
    assert Path(database).read_bytes() == before
    assert list(tmp_path.iterdir()) == [Path(database)]


@pytest.mark.sqlite_only
def test_only_its_owner_can_read_the_database(chat, tmp_path):
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("akira.db*") if file.is_file()} == {0o600}
