"""A database of each released format opens, whole. These expectations only ever grow."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from akira import Conversation, IsolationError, Message, Quote
from akira.memory import card
from akira.storage import keys
from akira.storage.migrations.format_0003 import OLD_TABLES
from tests.support.privacy import holds
from tests.support.processes import ROOT

ANA, IN_GROUP = Conversation(user="ana", hub="loja"), Conversation(user="ana", group="familia", hub="loja")
RUI = Conversation(user="rui", group="familia", hub="loja")
FIXTURES = sorted((ROOT / "tests/fixtures").glob("format-*.db"))
pytestmark = pytest.mark.sqlite_only


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def released(request):
    return request.param


@pytest.fixture
def chat(released, database, open_chat, clock):
    shutil.copyfile(released, database)
    clock.now = datetime(2026, 3, 6, 9, 5, tzinfo=UTC)
    return open_chat(embeddings=DeterministicFakeEmbedding(size=8))


def test_every_format_has_its_fixture():
    formats = sorted(path.name[:4] for path in (ROOT / "storage/migrations/versions").glob("[0-9]*.py"))
    assert formats == [path.stem.removeprefix("format-") for path in FIXTURES]


def test_no_row_is_lost(chat, released, database):
    def rows(uri):
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            names = [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            return {name: connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in names}

    before, after = rows(f"{released.as_uri()}?immutable=1"), rows(f"file:{database}")
    del before["jobs"], before["sqlite_sequence"]  # the upgrade queues work of its own
    kept = before.keys() & after.keys()
    assert before.keys() - kept <= set(OLD_TABLES), "test_one_store_migration.py follows the rows of these"
    grown = {name for name in kept if name == "rooms" or name.startswith("index_")}  # by the knowledge's own index
    assert {name: after[name] for name in kept - grown} == {name: before[name] for name in kept - grown}
    assert all(after[name] >= before[name] for name in grown)


def test_the_journal_reads_with_its_ids_and_tombstones(chat):
    history = chat.history(Conversation(user="123@lid", hub="loja"))
    assert len(history) == 60
    assert (history[0].id, history[0].name, history[0].text, history[1].parent_id) == (
        "m1",
        "Ana",
        "Moro em Luanda",
        "m1",
    )
    assert history[0].sent_at.date().isoformat() == "2026-03-05"
    assert chat.process_message(ANA, Message(text="Moro em Luanda", id="m1")).replayed
    assert chat.process_message(ANA, Message(text="qual?", quote=Quote(message_id="sent"))).priority == 4
    assert chat.listen(ANA, Message(text="olá", id="deleted")) is None


def test_derived_memory_answers(chat, caplog):
    assert {fact.text for fact in chat.facts(ANA)} == {"Mudei-me para o Lobito", "Paga sempre por transferência"}
    assert [fact.text for fact in chat.facts(ANA, status="superseded")] == ["Moro em Luanda"]
    assert chat.recall(ANA, "chaves no vazo", kinds=["message"])[0].id == "m3"
    assert "Primavera" in chat.recall(ANA, "Ngola", kinds=["knowledge"])[0].text
    assert [episode.closed for episode in chat.episodes(ANA)] == [True, False]
    assert caplog.records == [], "the stored vectors are used without a warning"


def test_the_conversation_goes_on_from_its_checkpoint_summary_and_digest(chat, model):
    assert len(chat.graph.get_state({"configurable": {"thread_id": ANA.id}}).values["window"]) == 60
    chat.process_message(ANA, "cura? tratamento?")
    assert "anemia falciforme" in chat.summary(ANA).resolved
    assert "vaso azul" in model.prompt.partition("<earlier>")[2].partition("</earlier>")[0]


def test_settings_sessions_threads_and_keys_hold(chat, model):
    for conversation, persona in [(ANA, "És a Kianda."), (IN_GROUP, "És o Soba.")]:
        chat.process_message(conversation, "olá")
        assert model.prompt.startswith(persona)
    with pytest.raises(IsolationError):
        chat.graph.invoke({"messages": "olá", "user": "rui"}, {"configurable": {"thread_id": ANA.id}})
    with chat.engine.main.db.read() as tx:
        assert keys.are_required(tx)
        assert [(key.hub, key.name) for key in keys.listed(tx)] == [("loja", "fixture")]


@pytest.mark.parametrize("released", FIXTURES[1:], ids=lambda path: path.stem)
def test_the_card_and_notes_hold(chat):
    duda = Conversation(user="duda", hub="clube")
    assert next((line.text, line.origin) for line in chat.card(duda)) == ("Me chama de Dudinha", "operator")
    assert chat.card(duda)[1].sources == ("Sou alérgica a amendoim",)
    [found] = chat.recall(duda, "mecânico", kinds=["note"])
    assert [(each.id, each.sources) for each in chat.notes(duda)] == [
        (found.id, ("O Mehmet trocou a embraiagem num dia",))
    ]


def test_the_card_and_the_new_index_are_built_after_an_interrupted_upgrade(database, open_chat, monkeypatch):
    def killed(*arguments):
        raise SystemError

    with monkeypatch.context() as patch:
        patch.setattr(card, "learn", killed)
        shutil.copyfile(FIXTURES[0], database)
        chat = open_chat()
        chat.flush()
        assert chat.recall(ANA, "vaso azul", kinds=["message"])[0].id == "m3"
        assert chat.card(RUI) == []
        chat.shutdown()
    chat = open_chat()
    chat.flush()
    assert [line.text for line in chat.card(RUI)] == ["Sou vegetariano"]
    assert chat.recall(ANA, "vaso azul", kinds=["message"])[0].id == "m3"


@pytest.mark.parametrize("released", FIXTURES[:1], ids=lambda path: path.stem)
def test_the_first_releases_prose_goes_with_any_message_that_it_could_hold(chat, model):
    chat.delete_message(ANA, "m3")
    assert not holds(chat, "vaso azul")


def test_vectors_of_the_first_local_model_are_made_anew(database, open_chat):
    shutil.copyfile(FIXTURES[0], database)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(
            "UPDATE vector_spaces SET model = 'sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2'"
        )
    open_chat(embeddings=DeterministicFakeEmbedding(size=4)).flush()
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT DISTINCT dimensions FROM vector_spaces").fetchall() == [(4,)]
