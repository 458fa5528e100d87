"""Format 0002 kept each kind of memory in tables of its own. Every item moves to the one store, on either database."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from langchain_core.embeddings import DeterministicFakeEmbedding

from akira import Conversation, Message
from akira.storage import migrations
from akira.storage.migrations import format_0003
from tests.support.processes import ROOT

ANA, DUDA = Conversation(user="ana", hub="loja"), Conversation(user="duda", hub="clube")
ALLERGY = "Sou alérgica a amendoim"


@pytest.fixture
def old(tmp_path):
    """A copy of the fixture, to read or change as release 0.2.0 left it."""
    path = shutil.copyfile(ROOT / "tests/fixtures/format-0002.db", tmp_path / "old.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        yield connection


@pytest.fixture
def upgraded(old, database, tmp_path, open_chat, clock):
    def opened():
        clock.now = datetime(2026, 3, 6, 9, 5, tzinfo=UTC)
        return open_chat(embeddings=DeterministicFakeEmbedding(size=8))

    def upgrade():
        if "://" in database:
            copy_to_postgres(tmp_path / "old.db", database)
        else:
            old.execute("VACUUM INTO ?", (database,))
        return opened()

    upgrade.again = opened
    return upgrade


def copy_to_postgres(path, url):
    from akira.storage.postgres.connection import Address

    address = Address(url)
    source = sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool)
    target = sa.create_engine("postgresql+psycopg://", creator=address.connect, poolclass=sa.NullPool)
    with source.connect() as ours, target.begin() as theirs:
        theirs.exec_driver_sql(f'BEGIN; CREATE SCHEMA IF NOT EXISTS "{address.schema}"')
        migrations.upgrade(theirs, "0002")
        tables = sa.MetaData()
        tables.reflect(theirs)
        for table in tables.sorted_tables:
            theirs.execute(table.delete())
            for row in ours.execute(sa.Table(table.name, sa.MetaData(), autoload_with=ours).select()).mappings():
                theirs.execute(table.insert().values({name: value for name, value in row.items() if value is not None}))
        for name, last in ours.exec_driver_sql("SELECT name, seq FROM sqlite_sequence"):
            theirs.exec_driver_sql(f"SELECT setval(pg_get_serial_sequence('{name}', 'key'), {last or 1})")


def test_every_item_keeps_its_id_status_and_sources(old, upgraded):
    chat = upgraded()
    facts = [fact for each in all_conversations(chat) for fact in chat.facts(each, status="all")]
    stated = """SELECT 'f' || f.key, f.text, f.superseded_at IS NOT NULL, m.id FROM facts f
        JOIN fact_statements s USING (room, person, slot, sense) LEFT JOIN messages m ON m.key = s.message"""
    found = {(f.id, f.text, f.status == "superseded", source) for f in facts for source in f.sources or [None]}
    assert found == set(old.execute(stated))
    lines = {(line.id, line.text, line.origin) for each in all_conversations(chat) for line in chat.card(each)}
    assert lines == set(old.execute("SELECT 'c' || key, text, origin FROM card_lines"))
    assert [(note.id, note.text) for note in chat.notes(DUDA)] == list(
        old.execute("SELECT 'n' || key, text FROM notes")
    )
    told = {(each.id, each.summary) for one in all_conversations(chat) for each in chat.episodes(one)}
    assert told >= set(
        old.execute("SELECT 'e' || key, json_extract(account, '$.summary') FROM episodes WHERE account NOT NULL")
    )


def all_conversations(chat):
    return [each.conversation for hub in ("loja", "clube") for each in chat.conversations(hub=hub)]


def test_moved_items_are_found_changed_and_erased_like_new_ones(upgraded):
    chat = upgraded()
    assert chat.recall(ANA, "transferência", kinds=["fact"])[0].text == "Paga sempre por transferência"
    assert chat.recall(ANA, "vaso azul", kinds=["episode"])
    chat.delete_message(ANA, "m2")
    assert [fact.text for fact in chat.recall(ANA, "Luanda", kinds=["fact"])] == ["Moro em Luanda"]
    [allergy] = chat.facts(DUDA)[-1:]
    assert chat.forget(DUDA, fact_id=allergy.id).facts == 1
    assert ALLERGY not in [line.text for line in chat.card(DUDA)]


def test_an_ended_card_line_returns_when_what_ended_it_goes(old, upgraded):
    ender = "O Mehmet trocou a embraiagem num dia"
    old.execute(
        "UPDATE card_lines SET closed_by = (SELECT key FROM messages WHERE id = ?) WHERE text = ?", (ender, ALLERGY)
    )
    chat = upgraded()
    assert ALLERGY not in [line.text for line in chat.card(DUDA)]
    chat.delete_message(DUDA, ender)
    assert ALLERGY in [line.text for line in chat.card(DUDA)]


def test_an_id_that_was_given_and_removed_is_not_given_again(old, upgraded):
    old.execute("UPDATE sqlite_sequence SET seq = 500 WHERE name = 'facts'")
    chat = upgraded()
    chat.listen(ANA, Message(text="Tenho um cão chamado Bobi", id="new"))
    assert [int(fact.id[1:]) > 500 for fact in chat.facts(ANA) if "new" in fact.sources] == [True]


def test_an_interrupted_move_loses_nothing(old, upgraded, monkeypatch):
    def killed(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(format_0003._Mover, "accounts", killed)
        with pytest.raises(KeyboardInterrupt):
            upgraded()
    chat = upgraded.again()
    assert sum(len(chat.facts(each, status="all")) for each in all_conversations(chat)) == len(
        old.execute("SELECT key FROM facts").fetchall()
    )
