"""Mem0's memories and lists of messages."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import (
    AIMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_openai_messages,
    messages_to_dict,
)
from typer.testing import CliRunner

from akira import Conversation, InputError
from akira.cli.loading import commands
from tests.support.service import client_of

EXAMPLES = Path(__file__).parents[2] / "examples"
ANA = Conversation(user="ana")
TALK = [
    SystemMessage("Be brief."),
    HumanMessage("Moro em Benguela"),
    AIMessage("", tool_calls=[{"name": "weather", "args": {}, "id": "c1"}]),
    ToolMessage("31 graus", tool_call_id="c1"),
    AIMessage("<think>Hum.</think>Faz calor aí."),
    HumanMessage("sim"),
    HumanMessage([{"type": "text", "text": "sim"}, {"type": "image_url", "image_url": {"url": "data:,"}}]),
]
SHAPES = {
    "openai": lambda talk: [convert_to_openai_messages(talk)],
    "request": lambda talk: [{"model": "any", "messages": convert_to_openai_messages(talk)}],
    "one to a line": convert_to_openai_messages,
    "messages_to_dict": lambda talk: [messages_to_dict(talk)],
    "dumpd": lambda talk: [[dumpd(message) for message in talk]],
    "graph state": lambda talk: [{"messages": [message.model_dump() for message in talk]}],
    "pairs": lambda talk: [[[message.type, message.content] for message in talk]],
}


def memory(text, user="ana", **more):
    return {"id": text, "memory": text, "user_id": user, "created_at": "2025-01-05T10:00:00-08:00"} | more


def facts(chat, who=ANA):
    return [fact.text for fact in chat.facts(who)]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_list_of_messages_is_imported_once_and_may_grow(chat, file, shape):
    first = chat.import_chat(file(*SHAPES[shape](TALK)), user="ana")
    longer = chat.import_chat(file(*SHAPES[shape]([*TALK, AIMessage("Bonita foto.")])), user="ana")
    assert [(each.messages, each.skipped, each.duplicates) for each in (first, longer)] == [(4, 3, 0), (1, 3, 4)]
    assert [(each.role, each.text, each.kind) for each in chat.history(ANA)] == [
        ("user", "Moro em Benguela", "text"),
        ("assistant", "Faz calor aí.", "text"),
        ("user", "sim", "text"),
        ("user", "sim", "image"),
        ("assistant", "Bonita foto.", "text"),
    ]
    assert facts(chat) == ["Moro em Benguela"]


def test_a_message_has_its_own_time_or_else_the_files_and_stays_forgotten(chat, file, clock):
    dated = [{"role": "user", "content": "olá", "created_at": 1710504000}, {"role": "assistant", "content": "Olá!"}]
    undated = file(convert_to_openai_messages(TALK[1:2]))
    os.utime(undated, (1720000000, 1720000000))
    for path in (file(dated), undated):
        chat.import_chat(path, user="ana")
    assert [each.sent_at.timestamp() for each in chat.history(ANA)] == [1710504000, 1710504000, 1720000000]
    chat.forget(ANA, matching="Benguela")
    clock.advance(days=3)
    assert chat.import_chat(file(convert_to_openai_messages(TALK[1:2])), user="ana").messages == 0


@pytest.mark.parametrize("shape", [lambda found: [{"results": found}], lambda found: [found], lambda found: found])
def test_memories_become_dated_facts_once(chat, file, shape):
    found = [
        memory("Likes jazz", categories=["music"], updated_at="2025-03-01T00:00:00Z"),
        memory("The wifi password is Girassol#88"),
        memory("Is in Porto this week", expiration_date="2025-01-12"),
        memory("Owns a boat", user="rui"),
    ]
    path = file(*shape(found))
    reports = [chat.import_chat(path, user="ana", dry_run=dry) for dry in (True, False, False)]
    assert [(each.facts, each.skipped, each.duplicates) for each in reports] == [(2, 1, 0), (2, 1, 0), (0, 1, 2)]
    secret, jazz = chat.facts(ANA)
    assert (secret.text, secret.origin) == ("The wifi password is [redacted:password]", "manual")
    assert (jazz.said_at, "music" in jazz.tags) == (datetime(2025, 3, 1, tzinfo=UTC), True)
    assert "Likes jazz" in [item.text for item in chat.recall(ANA, "jazz")]


@pytest.mark.parametrize(
    "remove", [lambda chat: chat.forget(ANA, matching="jazz"), lambda chat: chat.erase_user("ana", hub="default")]
)
def test_a_memory_that_was_removed_does_not_come_back(chat, file, remove):
    path = file([memory("Likes jazz")])
    chat.import_chat(path, user="ana")
    remove(chat)
    assert (chat.import_chat(path, user="ana").facts, facts(chat)) == (0, [])


def test_memories_reach_only_the_person_and_the_room_that_were_named(chat, file):
    path = file([memory("Likes jazz", run_id="club"), memory("Owns a boat", "rui", run_id="club"), memory("Is ill")])
    with pytest.raises(InputError, match="pass one of 'ana', 'rui' as chat"):
        chat.import_chat(path, user="244900000001")
    with pytest.raises(InputError, match="private chat"):
        chat.import_chat(path, group="g")
    chat.import_chat(path, group="g", chat="club")
    members = [Conversation(user=user, group="g") for user in ("ana", "rui")]
    assert [facts(chat, who) for who in (*members, ANA)] == [["Likes jazz"], ["Owns a boat"], []]


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([memory("Likes jazz"), {"memory": 7}], "memory 2: memory"),
        ([{"role": "user", "content": "olá"}, {"role": "critic", "content": "hm"}], "message 2: must be a message"),
        ([{"role": "user", "content": "olá"}, {"role": "user", "content": 7}], "message 2: content"),
    ],
)
def test_a_bad_item_is_named_and_nothing_is_stored(chat, file, items, cause):
    with pytest.raises(InputError, match=cause):
        chat.import_chat(file(items), user="ana")
    assert chat.conversations(hub="default") == []


def test_an_old_fact_does_not_outrank_a_newer_one(chat, clock):
    chat.remember(ANA, "Moro em Luanda")
    old = chat.remember(ANA, "Moro em Benguela", at=datetime(2020, 5, 1, tzinfo=UTC))
    assert (old.status, old.said_at.year, facts(chat)) == ("superseded", 2020, ["Moro em Luanda"])
    with pytest.raises(InputError, match="at: must not be in the future"):
        chat.remember(ANA, "Moro no Huambo", at=clock.now + timedelta(days=2))
    sent = client_of(chat).post("/v1/facts?user=ana", json={"text": "Gosto de jazz", "at": "2021-02-03T10:00:00Z"})
    assert sent.json()["said_at"].startswith("2021-02-03T10:00")


def test_the_examples_are_imported_from_the_command_line():
    def run(name):
        result = CliRunner().invoke(commands, ["import", str(EXAMPLES / name), "--user", "belmira", "--json"])
        return json.loads(result.stdout)

    assert (run("mem0.json")["facts"], run("messages.json")["messages"]) == (2, 2)
    assert [run(name)["duplicates"] for name in ("mem0.json", "messages.json")] == [2, 2]


def test_a_part_keeps_its_text_whatever_its_type_unless_it_is_a_thought(chat, file):
    answer = [{"type": "reasoning_text", "text": "Hum."}, {"type": "Text", "text": "Boa cidade."}]
    talk = [{"role": "user", "content": [{"text": "Moro em Benguela"}]}, {"role": "assistant", "content": answer}]
    chat.import_chat(file(talk), user="ana")
    assert [each.text for each in chat.history(ANA)] == ["Moro em Benguela", "Boa cidade."]
