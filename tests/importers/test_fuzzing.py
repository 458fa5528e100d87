"""A damaged file is imported, or refused with an InputError. No other error may escape."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from akira import InputError

ROUNDS = int(os.environ.get("AKIRA_TEST_FUZZ_ROUNDS", 40))
EXAMPLES = Path(__file__).parents[2] / "examples"
RECORD = {
    "id": "m1",
    "user": "ana",
    "text": "olá",
    "sent_at": 1710504000,
    "metadata": {"a": [1]},
    "quote": {"text": "x"},
}
TELEGRAM = {
    "id": 1,
    "type": "message",
    "date": "2024-03-15T10:00:00",
    "from": "Ana",
    "from_id": "user1",
    "text": ["a", {"type": "bold", "text": "b"}],
    "poll": {"question": "q", "answers": [{"text": "a"}]},
    "rich_message": {"blocks": [{"items": [{"task_state": "none", "text": {"text": "a"}}], "rows": [{"cells": []}]}]},
}
DOCUMENTS = {
    "mem0": json.loads((EXAMPLES / "mem0.json").read_text()),
    "list": [
        {"role": "user", "name": "a", "id": "1", "created": 1710504000, "content": [{"type": "text", "text": "a"}]}
    ],
    "akira": {"format": "akira-export", "version": 1, "messages": [RECORD | {"group": None, "role": "user"}]},
    "record": RECORD,
    "telegram": {"name": "g", "type": "personal_chat", "id": 1, "messages": [TELEGRAM]},
}
ODD_VALUES = [
    *(None, True, -1, 10**30, 1e308, 0.5, [], {}, [[]], [None], {"text": {}}, ["a", "b"]),
    *("", " ", "\0", "\ud800", "x" * 300, "0001-01-01T00:00:00+23:59", "8999-12-31T23:59:59-23:59", "1970-01-01", "²"),
]
ODD_BYTES = [b"", b"\n", b"\0", b"\xff", b": ", b"99", b"[", b'"', b"\\u", b"1e999", "\u200e".encode(), "²٣".encode()]


def mutated(value, chance):
    if chance.random() < 0.06:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: mutated(item, chance) for key, item in value.items() if chance.random() > 0.02}
    return [mutated(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", DOCUMENTS)
def test_odd_values(chat, file, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        with suppress(InputError):
            chat.import_chat(file(json.dumps(mutated(DOCUMENTS[name], chance))), user="ana")


@pytest.mark.parametrize("name", ["whatsapp", *DOCUMENTS])
def test_odd_bytes(chat, file, name):
    chance = random.Random(name)
    whole = json.dumps(DOCUMENTS[name]).encode() if name in DOCUMENTS else (EXAMPLES / "familia.txt").read_bytes()[:600]
    for _ in range(ROUNDS):
        content = bytearray(whole)
        for at in chance.sample(range(len(whole)), chance.randint(1, 3)):
            content[at : at + chance.randint(0, 3)] = chance.choice(ODD_BYTES)
        with suppress(InputError):
            chat.import_chat(file(bytes(content)), group="g", chat="belmira" if name == "mem0" else None, dry_run=True)
