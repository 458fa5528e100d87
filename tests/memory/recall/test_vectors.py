"""Recall by meaning, and what happens when the embedder fails or changes."""

import threading

import httpx
import pytest
from sqlalchemy import literal, select

from akira import Conversation, InputError, ModelError
from akira.models import embeddings
from akira.storage.tables.memories import memories
from akira.storage.tables.recall import message_vectors, vector_sketches
from tests.support.prompts import bury
from tests.support.recall import ASKER, Meanings, fill, found, say

ANA = Conversation(user="ana", group="g")
TALK = ("Ana: acordei com enxaqueca", "Rui: vendi a bicicleta", "Rui: que fila no banco", "Ana: faltou a luz")


@pytest.fixture
def meanings():
    return Meanings()


@pytest.fixture
def chat(open_chat, meanings):
    chat = open_chat(embeddings=meanings)
    say(chat, *TALK)
    chat.flush()
    return chat


def stored(chat):
    with chat.engine.services("default").db.read() as tx:
        of_items = select(memories.c.view, memories.c.key).where(memories.c.vector.is_not(None))
        return tx.execute(of_items.union_all(select(literal("message"), message_vectors.c.message))).all(), tx.execute(
            select(vector_sketches)
        ).all()


def down():
    raise ConnectionError("acordei com enxaqueca")


def test_a_message_is_found_with_no_word_in_common(chat):
    assert found(chat, "cefaleia") == ["acordei com enxaqueca"]


def test_meaning_reaches_far_back_in_a_large_room_and_into_the_prompt(chat, model):
    fill(chat, 2200)
    say(chat, "Rui: cheguei")
    chat.flush()
    chat.process_message(ANA, "como vai a astronomia?")
    assert "vendi a bicicleta" not in model.prompt
    chat.process_message(ANA, "quem deixou de pedalar?")
    assert "vendi a bicicleta" in model.prompt


def test_a_fact_is_found_by_meaning_until_it_is_forgotten(chat):
    before = stored(chat)
    fact = chat.remember(ANA, "Dedico-me à apicultura")
    chat.flush()
    assert [item.id for item in chat.recall(ANA, "abelhas", kinds=["fact"])] == [fact.id]
    chat.forget(ANA, fact_id=fact.id)
    chat.flush()
    assert stored(chat) == before


def test_vectors_follow_edits_and_deletions(chat):
    before = stored(chat)
    say(chat, "Ana: paguei a hipoteca")
    chat.flush()
    chat.edit_message(ANA, "paguei a hipoteca", "vi abelhas")
    chat.flush()
    assert (found(chat, "mortgage"), found(chat, "apicultura")) == ([], ["vi abelhas"])
    chat.delete_message(ANA, "paguei a hipoteca")
    assert stored(chat) == before


def test_a_message_deleted_while_it_is_embedded_gets_no_vector(chat, meanings):
    before, reached, release = stored(chat), threading.Event(), threading.Event()
    meanings.before = lambda: (reached.set(), release.wait(30))
    say(chat, "Ana: paguei a hipoteca")
    assert reached.wait(30)
    chat.delete_message(ANA, "paguei a hipoteca")
    release.set()
    chat.flush()
    assert stored(chat) == before


def test_per_member_finds_no_other_members_message_by_meaning(chat):
    chat.configure(hub="default", group="g", group_memory="per_member")
    assert "acordei com enxaqueca" not in found(chat, "cefaleia", Conversation(user="rui", group="g"))


def test_the_embedder_sees_no_secret_and_no_small_talk(chat, meanings):
    say(chat, "Ana: bom dia pessoal")
    chat.flush()
    chat.recall(ASKER, "o cartão 4111 1111 1111 1111")
    assert "cartão" in meanings.seen[-1]
    assert not [text for text in meanings.seen if "4111" in text or "bom dia" in text]


def test_a_failing_embedder_leaves_recall_by_words_and_catches_up_later(chat, meanings, caplog):
    meanings.before = down
    assert found(chat, "bicicleta") == ["vendi a bicicleta"]
    assert "by words alone" in caplog.text
    calls = len(meanings.seen)
    found(chat, "bicicleta")
    assert len(meanings.seen) == calls

    say(chat, "Ana: paguei a hipoteca")
    chat.flush()
    assert "enxaqueca" not in caplog.text
    meanings.before = lambda: None
    chat.flush()
    assert found(chat, "mortgage") == ["paguei a hipoteca"]


@pytest.mark.parametrize("change", [{"model": "newer"}, {"padding": 3}])
def test_a_changed_model_is_not_used_until_reindex(chat, open_chat, caplog, change):
    chat.shutdown()
    chat = open_chat(embeddings=Meanings(**change))
    say(chat, "Ana: paguei a hipoteca")
    chat.flush()
    assert (found(chat, "cefaleia"), found(chat, "hipoteca")) == ([], ["paguei a hipoteca"])
    assert caplog.text.count("akira reindex") == 1
    assert chat.reindex().vectors == 5 + len(chat.facts(ANA))
    assert found(chat, "cefaleia") == ["acordei com enxaqueca"]


def test_reindex_with_a_failing_embedder_keeps_the_vectors(chat, meanings):
    before = stored(chat)
    meanings.before = down
    with pytest.raises(ModelError, match="embeddings: the provider cannot be reached"):
        chat.reindex()
    assert stored(chat) == before


def test_an_import_alone_embeds_nothing(open_chat, meanings):
    chat = open_chat(embeddings=meanings)
    fill(chat, 10)
    chat.flush()
    assert meanings.seen == []


def test_mistral_embeds_a_room_only_once_the_bot_has_spoken_there(open_chat, mistral):
    chat = open_chat(model=None, embeddings=None)
    say(chat, *TALK)
    say(chat, "Ana: assunto de outro grupo", group="other")
    chat.flush()
    assert (found(chat, "bicicleta"), mistral.embedded) == (["vendi a bicicleta"], [])
    chat.process_message(ANA, "que horas são?")
    chat.flush()
    chat.reindex()
    assert "vendi a bicicleta" in mistral.embedded
    assert "assunto de outro grupo" not in mistral.embedded


@pytest.mark.parametrize(
    ("setting", "reason"),
    [(7, "embeddings: must be"), ("minilm", "provider:name"), ("mistral:mistral-embed", "MISTRAL_API_KEY")],
)
def test_a_bad_setting_says_what_is_wrong(open_chat, setting, reason):
    with pytest.raises(InputError, match=reason):
        open_chat(embeddings=setting).recall(ASKER, "x")


@pytest.mark.local_model
def test_the_local_model_crosses_languages(open_chat):
    chat = open_chat(embeddings="local")
    say(chat, *TALK)
    chat.flush()
    assert found(chat, "Who got rid of a bike?")[0] == "vendi a bicicleta"


def test_a_second_worker_with_another_model_embeds_nothing_in_the_hub(chat, open_chat):
    other = Meanings("newer")
    chat.shutdown()
    chat = open_chat(embeddings=other)
    say(chat, "Ana: paguei a hipoteca", group="new")
    chat.flush()
    assert other.seen == []


def test_a_long_message_is_found_and_shown_by_the_meaning_of_one_passage(chat):
    padding = " ".join(f"A parede {number} precisa de tinta." for number in range(60))
    say(chat, f"Rui: {padding} Falta pagar a hipoteca. {padding}")
    bury(chat, ANA)
    chat.flush()
    [text] = [item.text for item in chat.preview(ANA, "mortgage?").recalled if "hipoteca" in item.text]
    assert len(text) < 1200


def test_requests_are_bounded_in_bytes_and_a_refused_one_is_halved():
    sizes = []

    class Picky(Meanings):
        def embed_documents(self, texts):
            sizes.append(sum(len(text.encode()) for text in texts))
            if len(texts) > 2:
                raise httpx.HTTPStatusError("too many tokens", request=None, response=httpx.Response(400))
            return super().embed_documents(texts)

    assert len(embeddings.Embedder(Picky(), "picky", 5).documents(["😀" * 1000] * 7)) == 7
    assert max(sizes) <= embeddings.BYTES_A_REQUEST


def test_an_openai_compatible_server_is_sent_text_and_not_token_ids(open_chat, mistral, monkeypatch):
    pytest.importorskip("langchain_openai")
    monkeypatch.setenv("OPENAI_API_KEY", mistral.environment["MISTRAL_API_KEY"])
    monkeypatch.setenv("OPENAI_BASE_URL", mistral.environment["MISTRAL_BASE_URL"])
    chat = open_chat(embeddings="openai:mistral-embed")
    say(chat, *TALK)
    chat.flush()
    assert "vendi a bicicleta" in mistral.embedded


@pytest.mark.parametrize("status", [400, 500])
def test_one_text_that_is_refused_holds_up_no_other_and_refusing_all_is_an_error(status):
    class Picky(Meanings):
        def embed_documents(self, texts):
            if any(len(text) > 500 or "§" in text or self.is_down for text in texts):
                raise httpx.HTTPStatusError("no", request=None, response=httpx.Response(status))
            return super().embed_documents(texts)

    picky = Picky()
    picky.is_down, embedder = False, embeddings.Embedder(picky, "picky", 5)
    found = embedder.documents(["bicicleta", "bicicleta " * 150, "§"])
    assert [bool(each.any()) for each in found] == [True, True, False]
    picky.is_down = True
    with pytest.raises(ModelError):
        embedder.documents(["bicicleta"])
