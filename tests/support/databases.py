"""The database that a test runs on."""

import pytest


@pytest.fixture
def database(tmp_path):
    return str(tmp_path / "akira.db")
