"""The database that a test runs on: a SQLite file, or a new schema on the server that AKIRA_TEST_POSTGRES names."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager

import pytest

from tests.support.processes import ROOT

SERVER = os.environ.get("AKIRA_TEST_POSTGRES")


def pytest_runtest_setup(item):
    if SERVER and item.get_closest_marker("sqlite_only"):
        pytest.skip("looks at the SQLite file itself")


@contextmanager
def new_schema():
    """The URL of a schema that does not exist yet. It is dropped afterwards, with those of its hubs."""
    from akira.storage.postgres.connection import Address

    address, name = Address(SERVER), f"test_{secrets.token_hex(6)}"
    try:
        yield address.with_schema(name)
    finally:
        with address.connect() as connection:
            made = connection.execute("SELECT nspname FROM pg_namespace WHERE starts_with(nspname, %s)", [name])
            for (schema,) in made.fetchall():
                connection.execute(f'DROP SCHEMA "{schema}" CASCADE')


@pytest.fixture
def database(tmp_path):
    if SERVER:
        with new_schema() as url:
            yield url
    else:
        yield str(tmp_path / "akira.db")


@pytest.fixture
def postgres(database):
    """`database`, for a test that only makes sense on PostgreSQL."""
    if not SERVER:
        pytest.skip("set AKIRA_TEST_POSTGRES to a server's URL")
    return database


class OwnServer:
    """A PostgreSQL server that a test may stop and start."""

    def __init__(self):
        self.folder = tempfile.mkdtemp(prefix="akira-postgres-")  # the server's user cannot reach root's tmp_path
        self.url = self.do("start")

    def do(self, verb, check=True):
        command = [ROOT / ".ci/postgres", verb, self.folder]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=check).stdout.strip()


@pytest.fixture
def own_server():
    if not SERVER or subprocess.run([ROOT / ".ci/postgres", "installed"], check=False).returncode:
        pytest.skip("set AKIRA_TEST_POSTGRES, and run `.ci/postgres install`")
    server = OwnServer()
    yield server
    server.do("stop", check=False)
    shutil.rmtree(server.folder)
