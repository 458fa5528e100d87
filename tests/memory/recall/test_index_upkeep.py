"""The index follows edits and removals, and can be built anew."""

import json
from datetime import timedelta

import pytest
from sqlalchemy import delete, select
from typer.testing import CliRunner

from akira import Conversation
from akira.background import worker
from akira.cli.loading import commands
from akira.language.terms import Analyser
from akira.storage import index
from akira.storage.tables.recall import index_pages, index_postings, index_spellings
from tests.support.privacy import holds
from tests.support.recall import LONG_AGO, fill, found, say

ANA = Conversation(user="ana", group="g")
TABLES = (index_postings, index_pages, index_spellings)


def rows(chat):
    with chat.engine.services("default").db.read() as tx:
        return [sorted(map(tuple, tx.execute(select(table)))) for table in TABLES]


def test_deleting_a_message_leaves_the_index_as_it_was_before(chat):
    say(chat, "Rui: a marmelada acabou")
    before = rows(chat)
    say(chat, "Ana: marmelada de tamarindo")
    assert rows(chat) != before
    chat.delete_message(ANA, "marmelada de tamarindo")
    assert rows(chat) == before
    assert not holds(chat, "tamarind")


def test_terms_of_an_older_stemmer_are_removed_too(chat, monkeypatch):
    say(chat, "Rui: a marmelada acabou")
    before = rows(chat)
    with monkeypatch.context() as patch:
        patch.setattr(Analyser, "terms", lambda self, text: text.split())
        say(chat, "Ana: marmelada de tamarindo")
    chat.delete_message(ANA, "marmelada de tamarindo")
    assert rows(chat) == before


def test_an_edited_message_is_found_by_its_new_words_only(chat):
    say(chat, "Ana: levo tamarindo", "Rui: levo gelo")
    chat.edit_message(ANA, "levo tamarindo", "levo maracujá")
    assert found(chat, "tamarindo") == []
    assert found(chat, "maracuja") == ["levo maracujá"]


def test_a_spelling_stays_while_another_block_uses_it(chat, monkeypatch):
    monkeypatch.setattr(index, "BLOCK", 64)
    say(chat, "Rui: o tamarindo floriu")
    fill(chat, 200)
    say(chat, "Ana: sumo de tamarindo")
    assert {"o tamarindo floriu", "sumo de tamarindo"} <= set(found(chat, "tamarindo"))
    chat.delete_message(ANA, "sumo de tamarindo")
    assert found(chat, "tamarnido") == ["o tamarindo floriu"]


@pytest.mark.parametrize("block", [64, index.BLOCK])
def test_reindex_restores_a_lost_index(chat, monkeypatch, block):
    monkeypatch.setattr(index, "BLOCK", block)
    say(chat, "Ana: o tamarindo floriu")
    fill(chat, 200)
    before = rows(chat)[:2]
    with chat.engine.services("default").db.write() as tx:
        tx.execute(delete(index_spellings))
        tx.execute(delete(index_pages))
    report = chat.reindex()
    assert (report.rooms, report.messages, report.vectors) == (1, 201, 0)
    assert rows(chat)[:2] == before
    assert found(chat, "tamarnido") == ["o tamarindo floriu"]
    assert chat.reindex(hub="other").rooms == 0


def test_the_command_reports_what_it_rebuilt(chat, database):
    say(chat, "Ana: o tamarindo floriu")
    result = CliRunner().invoke(commands, ["reindex", "--database", database, "--json"])
    assert json.loads(result.stdout) == {"rooms": 1, "messages": 1, "vectors": 0}


def test_another_language_rebuilds_the_index_with_no_gap_in_recall(chat, monkeypatch):
    say(chat, "Ana: mes chevaux mangeaient des pommes")
    with monkeypatch.context() as patch:
        patch.setitem(worker.PASSES, "index", lambda services, scope: 1 / 0)
        chat.configure(hub="default", group="g", language="fr")
        say(chat, "Rui: nous chantions", at=LONG_AGO + timedelta(days=1))
        chat.flush()
        assert (found(chat, "chevaux"), found(chat, "chantions")) == (
            ["mes chevaux mangeaient des pommes"],
            ["nous chantions"],
        )
    chat.flush()
    assert found(chat, "cheval") == ["mes chevaux mangeaient des pommes"]
