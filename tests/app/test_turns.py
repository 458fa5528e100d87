import asyncio
import inspect
from datetime import UTC, datetime, timedelta

import pytest

import akira
from akira import ChatManager, Conversation, InputError, Message, ModelError, Quote, StorageError
from tests.support.anemia import FOLLOW_UP, OPENING, assert_resolved
from tests.support.prompts import chat_of, sections

ANA = Conversation(user="ana")


def texts(chat, conversation=ANA):
    return [message.text for message in chat.history(conversation)]


def test_the_same_id_three_times_is_one_message_one_call_and_one_reply(chat, model):
    model.script = ["primeira", "outra"]
    first = chat.process_message(ANA, Message(text="olá", id="m1"))
    chat.process_message(ANA, "entretanto")
    again = [chat.process_message(ANA, Message(text="olá", id="m1")) for _ in range(2)]
    assert {(reply.text, reply.message_id, reply.replayed) for reply in again} == {("primeira", first.message_id, True)}
    assert not first.replayed
    assert "".join(chat.stream_message(ANA, Message(text="olá", id="m1"))) == "primeira"
    assert texts(chat) == ["olá", "primeira", "entretanto", "outra"]
    assert len(model.calls) == 2


def test_after_a_failure_the_message_is_kept_and_its_retry_answered_once(chat, model):
    model.script = [RuntimeError("down")]
    with pytest.raises(ModelError):
        chat.process_message(ANA, Message(text="olá", id="m1"))
    assert texts(chat) == ["olá"]
    assert not chat.process_message(ANA, Message(text="olá", id="m1")).replayed
    assert texts(chat) == ["olá", "Ok."]


def test_a_listened_message_is_answered_later_once_and_comes_last(chat, model):
    ana, rui = Conversation(user="ana", group="g"), Conversation(user="rui", group="g")
    assert chat.listen(ana, Message(text="quem ganhou o jogo?", id="m1")) == "m1"
    chat.listen(rui, "não sei")
    assert model.calls == []
    replies = [chat.process_message(ana, Message(text="quem ganhou o jogo?", id="m1")) for _ in range(2)]
    assert [reply.replayed for reply in replies] == [False, True]
    assert model.prompt.endswith('"rui": "não sei"\n"ana": "quem ganhou o jogo?"')
    assert texts(chat, ana) == ["quem ganhou o jogo?", "não sei", "Ok."]


def test_streaming_gives_pieces_and_stores_the_whole(chat, model):
    async def collect():
        return [piece async for piece in chat.astream_message(ANA, "outra")]

    model.answer = "um dois três"
    assert list(chat.stream_message(ANA, "olá")) == asyncio.run(collect()) == ["um", " dois", " três"]
    assert texts(chat)[1::2] == ["um dois três"] * 2


def test_a_stream_that_is_dropped_frees_the_conversation(chat, model):
    model.answer = "um dois três"
    pieces = chat.stream_message(ANA, "olá")
    next(pieces)
    pieces.close()
    chat.process_message(ANA, "ainda aí?")
    assert "um" not in texts(chat)


@pytest.mark.parametrize("tools", [False, True])
def test_the_two_halves_give_the_prompt_of_a_whole_turn(open_chat, model, tools):
    chat = open_chat(memory_tool=tools)
    for text in OPENING:
        prepared = chat.prepare(ANA, text)
        chat.record_reply(ANA, "Ok.", reply_to=prepared.message_id)
    prepared = chat.prepare(ANA, FOLLOW_UP, tools=tools)
    assert model.calls == []
    assert_resolved("\n".join(message.text for message in prepared.messages))
    for text in [*OPENING, FOLLOW_UP]:
        chat.process_message(Conversation(user="rui"), text)
    assert sections(prepared.notes) == sections(prepared.messages[0].text) == sections(model.prompt)
    assert [message.text for message in prepared.messages[1:]] == chat_of(model.calls[-1])


def test_a_recorded_reply_is_linked_stored_once_and_replayed(chat):
    chat.prepare(ANA, Message(text="olá", id="m1"))
    assert not chat.record_reply(ANA, "bom dia", id="r1").replayed
    assert chat.record_reply(ANA, "bom dia", id="r1").replayed
    assert chat.record_reply(ANA, "bom dia", reply_to="m1").replayed
    chat.record_reply(ANA, "fala a Rosa, do apoio", id="r2", reply_to="m1")
    assert [(m.id, m.parent_id) for m in chat.history(ANA)[1:]] == [("r1", "m1"), ("r2", "m1")]
    assert chat.prepare(ANA, Message(text="olá", id="m1")).reply.text == "bom dia"


def test_history_is_paged_and_linked(chat):
    chat.process_message(ANA, Message(text="O que é a malária?", id="m1", name="Ana"))
    chat.process_message(ANA, Message(text="e os sintomas?", id="m2"))
    first, answer, second, _ = chat.history(ANA)
    assert (first.role, first.author, first.name, first.topic_changed) == ("user", "ana", "Ana", True)
    assert (answer.role, answer.author, answer.parent_id) == ("assistant", None, "m1")
    assert second.parent_id in ("m1", answer.id)
    assert not second.topic_changed
    assert chat.history(ANA, limit=1, before="m2") == [answer]
    assert chat.history(Conversation(user="nobody")) == []


def test_a_naive_time_is_in_the_configured_zone_and_a_late_reply_stays_beside_it(open_chat):
    chat = open_chat(timezone="Africa/Luanda")
    for minute in (0, 1):
        chat.process_message(ANA, Message(text=f"m{minute}", sent_at=datetime(2025, 1, 1, 10, minute)))  # noqa: DTZ001
    assert chat.history(ANA)[0].sent_at == datetime(2025, 1, 1, 9, tzinfo=UTC)
    assert texts(chat) == ["m0", "Ok.", "m1", "Ok."]


def test_conversations_are_listed_by_hub_newest_first(chat, clock):
    every = [ANA, Conversation(user="ana", group="g"), Conversation(user="rui", group="g")]
    for conversation in [*every, Conversation(user="ana", hub="other")]:
        chat.listen(conversation, Message(text="olá", sent_at=clock() + timedelta(seconds=1)))

    def listed(**options):
        return [info.conversation for info in chat.conversations(hub="default", **options)]

    assert listed() == every[::-1]
    assert listed(limit=1, offset=1) == [every[1]]
    assert listed(user="ana") == [every[1], ANA]
    assert listed(user="nobody") == []


@pytest.mark.parametrize(
    "text", ["a\x00b", "\ud83d sozinho", "👍🏿", "\u202e", "x" * 65_536, "'; DROP TABLE messages; --"]
)
def test_odd_text_is_stored_and_answered(open_chat, text):
    for chat in (open_chat(), open_chat(model="none")):
        message = Message(text=text, name=text[:9], quote=Quote(text=text), metadata={text[:9]: text[:9]})
        assert chat.process_message(ANA, message).text
        assert texts(chat)[-2] == text.replace("\x00", "\ufffd").replace("\ud83d", "\ufffd")


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda chat: chat.process_message(Conversation(user=""), "olá"), "user"),
        (lambda chat: chat.process_message(Conversation(user="a\x00"), "olá"), "user"),
        (lambda chat: chat.process_message(Conversation(user=244), "olá"), "user"),
        (lambda chat: chat.process_message(Conversation(user="ana", group=""), "olá"), "group"),
        (lambda chat: chat.process_message("ana", "olá"), "conversation"),
        (lambda chat: chat.process_message(ANA, " \n"), "text"),
        (lambda chat: chat.process_message(ANA, None), "text"),
        (lambda chat: chat.stream_message(ANA, ""), "text"),
        (lambda chat: chat.listen(ANA, "x" * 65_537), "text"),
        (lambda chat: chat.listen(ANA, Message(text="olá", id="x" * 257)), "id"),
        (lambda chat: chat.listen(ANA, Message(text="olá", sent_at="ontem")), "sent_at"),
        (lambda chat: chat.listen(ANA, Message(text="olá", metadata={"a": object()})), "metadata"),
        (lambda chat: chat.record_reply(ANA, ""), "text"),
        (lambda chat: chat.record_reply(ANA, "olá", reply_to="unknown"), "reply_to"),
        (lambda chat: chat.mark_sent(ANA, "unknown", "w1"), "message_id"),
        (lambda chat: chat.history(ANA, limit=-1), "limit"),
    ],
)
def test_bad_input_names_the_field_and_stores_nothing(chat, call, field):
    with pytest.raises(InputError, match=rf"^{field}\b"):
        call(chat)
    assert chat.conversations(hub="default") == []


def test_a_manager_that_was_shut_down_says_so(chat):
    chat.shutdown()
    chat.shutdown()
    with pytest.raises(StorageError, match="shut down"):
        chat.process_message(ANA, "olá")


def test_every_public_method_has_an_async_twin():
    public = {name: each for name, each in inspect.getmembers(ChatManager, callable) if not name.startswith("_")}
    twins = {n for n, each in public.items() if inspect.iscoroutinefunction(each) or inspect.isasyncgenfunction(each)}
    assert {f"a{name}" for name in public.keys() - twins} == twins


def test_every_public_name_loads():
    assert [getattr(akira, name).__name__ for name in akira.__all__] == akira.__all__
