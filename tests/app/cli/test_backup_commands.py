import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from akira import Conversation
from akira.cli import app

pytestmark = pytest.mark.sqlite_only
ANA, IN_SHOP, IN_CLUB = (Conversation(user="ana", hub=hub) for hub in ("default", "loja", "clube"))
OLD = Path(__file__).parents[2] / "fixtures/format-0001.db"


@pytest.fixture
def akira(database, monkeypatch):
    monkeypatch.setenv("AKIRA_DATABASE_PER_HUB", "true")
    return lambda *arguments, **options: CliRunner().invoke(app, [*arguments, "--database", str(database)], **options)


def texts(chat):
    return [[each.text for each in chat.history(who)] for who in (ANA, IN_SHOP, IN_CLUB)]


def test_every_hub_comes_back_as_it_was_at_the_backup(akira, open_chat, monkeypatch):
    chat = open_chat()
    for who in (ANA, IN_SHOP):
        chat.listen(who, f"antes, em {who.hub}")
    monkeypatch.setenv("AKIRA_HUB", "loja")
    assert akira("backup", "copy.db").exit_code == 0
    for who in (ANA, IN_SHOP, IN_CLUB):
        chat.listen(who, "depois")
    assert "it is in use" in str(akira("restore", "copy.db", "--yes").exception)
    chat.shutdown()
    assert akira("restore", "copy.db", input="n\n").exit_code == 1

    assert akira("restore", "copy.db", input="y\n").exit_code == 0

    assert texts(open_chat()) == [["antes, em default"], ["antes, em loja"], []]


def test_one_hub_is_restored_alone(akira, open_chat):
    with open_chat() as chat:
        chat.listen(IN_SHOP, "antes")
        akira("backup", "loja.db", "--hub", "loja")
        for who in (ANA, IN_SHOP):
            chat.listen(who, "depois")
    assert akira("restore", "loja.db", "--hub", "loja", "--yes").exit_code == 0
    assert texts(open_chat()) == [["depois"], ["antes"], []]


def test_a_corrupt_database_is_replaced(akira, open_chat, database):
    with open_chat() as chat:
        chat.listen(ANA, "antes")
        chat.backup("copy.db")
    Path(database).write_bytes(b"noise" * 2000)
    assert akira("restore", "copy.db", "--yes").exit_code == 0
    assert texts(open_chat())[0] == ["antes"]


def test_a_bad_backup_changes_nothing(akira, open_chat):
    with open_chat() as chat:
        chat.listen(ANA, "antes")
    Path("noise.db").write_bytes(b"noise" * 2000)
    with closing(sqlite3.connect("theirs.db")) as connection:
        connection.execute("CREATE TABLE theirs (x)")
    for name, reason in [("noise.db", "not a database"), ("theirs.db", "of Akira's"), ("none.db", "no backup")]:
        assert reason in str(akira("restore", name, "--yes").exception)
    assert texts(open_chat())[0] == ["antes"]


def test_an_older_releases_file_is_copied_and_not_upgraded(akira, database):
    shutil.copyfile(OLD, database)
    assert akira("backup", "copy.db").exit_code == 0
    assert Path(database).read_bytes() == OLD.read_bytes()
    with closing(sqlite3.connect("copy.db")) as connection:
        assert connection.execute("SELECT * FROM akira_version").fetchall() == [("0001",)]
