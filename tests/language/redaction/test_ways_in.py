"""No way in lets a secret reach the database, a checkpoint, a model or a log."""

import asyncio
import logging
from contextlib import nullcontext

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

from akira import Conversation, Message, ModelError, Quote
from tests.support.privacy import Parrot, holds

ANA = Conversation(user="ana")
SECRET = "Acacia#4471"
TEXT = f"anota, a senha é {SECRET}"
THREAD = {"configurable": {"thread_id": ANA.id}}


def import_it(chat, folder):
    (folder / "chat.txt").write_text(f"25/01/2026, 10:05 - Ana: {TEXT}\n", "utf-8")
    chat.import_chat(folder / "chat.txt", user="ana", names={"Ana": "ana"})


WAYS = {
    "message": lambda chat, _: chat.process_message(ANA, TEXT),
    "async": lambda chat, _: asyncio.run(chat.aprocess_message(ANA, TEXT)),
    "stream": lambda chat, _: list(chat.stream_message(ANA, TEXT)),
    "listen": lambda chat, _: chat.listen(ANA, TEXT),
    "prepare": lambda chat, _: chat.prepare(ANA, TEXT),
    "record_reply": lambda chat, _: chat.record_reply(ANA, TEXT),
    "quote": lambda chat, _: chat.process_message(ANA, Message("qual?", quote=Quote(text=TEXT))),
    "name": lambda chat, _: chat.process_message(ANA, Message("olá", name=TEXT)),
    "metadata": lambda chat, _: chat.process_message(ANA, Message("olá", metadata={"raw": [TEXT]})),
    "edit": lambda chat, _: chat.edit_message(ANA, "m1", TEXT),
    "remember": lambda chat, _: chat.remember(ANA, TEXT),
    "import": import_it,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_secret_is_replaced_on_every_way_in(open_chat, tmp_path_factory, caplog, way):
    caplog.set_level(logging.DEBUG, "akira")
    parrot, embedded = Parrot(), []

    class Recording(DeterministicFakeEmbedding):
        def _get_seed(self, text):
            embedded.append(text)
            return super()._get_seed(text)

    chat = open_chat(model=parrot, embeddings=Recording(size=8))
    chat.process_message(ANA, Message("vou dar-te uma coisa para guardar", id="m1"))
    WAYS[way](chat, tmp_path_factory.mktemp("exports"))
    chat.process_message(ANA, "o que anotaste?")
    chat.flush()
    assert holds(chat, "[redacted:password]")
    assert not holds(chat, SECRET)
    assert embedded
    assert SECRET not in "".join([*parrot.prompts, *embedded, caplog.text])


def test_a_secret_in_a_reply_is_not_stored(open_chat):
    chat = open_chat(model=Parrot(script=TEXT))
    chat.process_message(ANA, "inventa uma senha")
    assert chat.history(ANA)[-1].text == "anota, a senha é [redacted:password]"
    assert not holds(chat, SECRET)


def test_a_secret_in_a_tool_result_reaches_the_model_and_not_the_database(open_chat):
    seen = []

    @tool
    def vault() -> str:
        """Opens the vault."""
        return TEXT

    class Caller(GenericFakeChatModel):
        def bind_tools(self, tools, **kwargs):
            return self

        def _generate(self, messages, *args, **kwargs):
            seen.append(messages[-1].text)
            return super()._generate(messages, *args, **kwargs)

    answers = [AIMessage("", tool_calls=[{"name": "vault", "args": {}, "id": "call00001"}]), "Feito."]
    chat = open_chat(model=Caller(messages=iter(answers), disable_streaming=True), tools=[vault])
    chat.graph.invoke({"messages": ["abre o cofre"], "user": "ana"}, THREAD, durability="sync")
    assert seen[-1] == TEXT
    assert not holds(chat, SECRET)


class Broken(Parrot):
    def _call(self, messages, *args, **kwargs):
        raise ValueError(f"cannot answer {messages[-1].text}")


@pytest.mark.parametrize("durability", ["sync", "async", "exit"])
@pytest.mark.parametrize("fails", [False, True])
def test_calling_the_graph_directly_stores_no_secret(open_chat, durability, fails):
    chat = open_chat(model=Broken() if fails else Parrot(), model_retries=0, checkpoints_kept=50)
    given = {"messages": [{"role": "user", "content": TEXT}], "user": "ana", "quote": {"text": f"pwd={SECRET}"}}
    config = {"configurable": {"thread_id": ANA.id, "note": TEXT}}
    for run in (chat.graph.invoke, lambda *args, **kwargs: asyncio.run(chat.graph.ainvoke(*args, **kwargs))):
        with pytest.raises(ModelError) if fails else nullcontext():
            run(given, config, durability=durability)
        assert holds(chat, "[redacted:password]")
        assert not holds(chat, SECRET)


def test_the_settings_add_and_disable_kinds(open_chat):
    chat = open_chat(redact_patterns={"staff": r"EMP-\d+"}, redact_disabled=["cpf"])
    chat.listen(ANA, "EMP-41 tem o cpf 529.982.247-25")
    assert chat.history(ANA)[0].text == "[redacted:staff] tem o cpf 529.982.247-25"


@pytest.mark.parametrize("method", ["process_message", "listen"])
def test_metadata_keeps_no_secret_and_any_number(chat, method):
    who, huge = Conversation(user="ana"), 98765432109876543210123
    getattr(chat, method)(who, Message("Segue", metadata={"form": {"senha": "trovoada"}, "order": huge}))
    assert chat.process_message(who, "Chegou?").text
    stored = chat.export_user("ana", hub="default")["messages"][0]["metadata"]
    assert stored == {"form": {"senha": "[redacted:password]"}, "order": str(huge)}
