import json

import numpy as np
import pytest
from sqlalchemy import select

from akira import Conversation, InputError, Message
from akira.storage.tables import metadata
from tests.support.processes import akira
from tests.support.recall import Meanings

pytest.importorskip("psycopg")
from akira.storage.postgres import moving

ANA = Conversation(user="ana")
RUI = Conversation(user="rui", group="família")
FILE = "old.db"


def every_row(chat):
    def plain(value):
        return value.tolist() if isinstance(value, np.ndarray) else value

    with chat.engine.services("default").db.read() as tx:
        return {
            name: sorted(repr([plain(value) for value in row]) for row in tx.execute(select(table)))
            for name, table in metadata.tables.items()
        }


@pytest.fixture
def old(open_chat, clock):
    chat = open_chat(database=FILE, embeddings=Meanings())
    chat.configure(hub="default", group="família", timezone="Africa/Luanda")
    chat.process_message(ANA, Message(text="Moro em Luanda e tenho enxaqueca", id="a1", metadata={"via": ["sms", 1]}))
    chat.process_message(RUI, Message(text="Gosto de pedalar 🚲", id="r1", name="Rui"))
    clock.advance(hours=2)
    chat.listen(ANA, Message(text="O cofre fica atrás do espelho", id="gone"))
    chat.delete_message(ANA, "gone")
    chat.process_message(RUI, "E a bicicleta nova?")
    chat.flush()
    return chat


def test_every_row_and_checkpoint_arrives(old, postgres, open_chat):
    thread = {"configurable": {"thread_id": RUI.id}}
    rows, state, found = every_row(old), old.graph.get_state(thread), old.recall(ANA, "cefaleia")
    with old.engine.main.db.read() as tx:
        stored = tx.execute(select(metadata.tables["memories"])).all()
    old.shutdown()
    facts = [each for each in stored if each.view == "fact"]
    vectors = [*rows["message_vectors"], *(each for each in stored if each.vector)]

    done = akira("migrate", postgres, "--database", FILE, "--json")

    copied = {"rooms": rows["rooms"], "messages": rows["messages"], "facts": facts, "vectors": vectors}
    assert json.loads(done.stdout) == {name: len(each) for name, each in copied.items()}
    new = open_chat(embeddings=Meanings())
    assert all([facts, vectors, *(rows[name] for name in ("tombstones", "profiles", "episodes"))])
    assert every_row(new) == rows
    assert new.graph.get_state(thread).values == state.values != {}
    assert [item.id for item in new.recall(ANA, "cefaleia")] == [item.id for item in found] != []


def test_life_goes_on_where_it_stopped(old, postgres, open_chat):
    old.remember(ANA, "Tenho um gato")
    forgotten = next(fact.id for fact in old.facts(ANA) if "gato" in fact.text)
    old.forget(ANA, fact_id=forgotten)
    old.shutdown()
    moving.move(FILE, postgres)

    new = open_chat()
    assert new.process_message(ANA, Message(text="Moro em Luanda e tenho enxaqueca", id="a1")).replayed
    assert new.listen(ANA, Message(text="O cofre fica atrás do espelho", id="gone")) is None
    new.process_message(Conversation(user="novo"), "Sou enfermeiro")
    new.remember(ANA, "Tenho um cão")
    ids = [fact.id for who in (ANA, Conversation(user="novo")) for fact in new.facts(who)]
    assert forgotten not in ids


def test_each_hubs_file_gets_its_schema(postgres, open_chat):
    shop = Conversation(user="ana", hub="Loja Nº 1")
    with open_chat(database=FILE, database_per_hub=True) as old:
        old.listen(shop, "olá")
    moving.move(FILE, postgres)
    assert [entry.text for entry in open_chat(database_per_hub=True).history(shop)] == ["olá"]
    assert open_chat().history(shop) == []


def test_a_target_with_data_is_refused_and_nothing_is_copied(postgres, open_chat):
    shop = Conversation(user="ana", hub="loja")
    with open_chat(database=FILE, database_per_hub=True) as old:
        old.process_message(ANA, "do ficheiro")
        old.listen(shop, "do ficheiro")
    with open_chat(database_per_hub=True) as new:
        new.listen(shop, "já cá estava")

    with pytest.raises(InputError, match="is not empty"):
        moving.move(FILE, postgres)

    new = open_chat(database_per_hub=True)
    assert [entry.text for who in (ANA, shop) for entry in new.history(who)] == ["já cá estava"]


def test_a_target_that_is_open_elsewhere_is_refused(old, postgres, chat):
    with pytest.raises(InputError, match="open in another process"):
        moving.move(FILE, postgres)


def test_a_source_that_is_being_written_is_refused(old, postgres, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(moving, "_copy_checkpoints", lambda *_: old.listen(ANA, "ainda aqui"))
        with pytest.raises(InputError, match="stop the bot"):
            moving.move(FILE, postgres)
    old.shutdown()
    assert moving.move(FILE, postgres)["messages"] == 7


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("missing.db", "postgresql://127.0.0.1/akira", "there is no file missing.db"),
        ("postgresql://ana:s3gredo@127.0.0.1/akira", "postgresql://127.0.0.1/akira", "must be a SQLite file"),
        (__file__, "other.db", "must be a postgresql:// URL"),
    ],
)
def test_wrong_arguments_are_named(source, target, cause):
    with pytest.raises(InputError, match=cause) as refused:
        moving.move(source, target)
    assert "s3gredo" not in str(refused.value)
