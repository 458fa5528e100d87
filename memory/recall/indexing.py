"""Keeping a room's index in step with its journal."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from akira.language import words
from akira.language.terms import listed, terms
from akira.memory.recall.similarity import schedule_vectors
from akira.memory.services import Services
from akira.state.journal import Entry, Scope
from akira.storage import index as stored
from akira.storage import journal, vectors
from akira.storage.sql import Tx

MOST_TERMS = 20_000

_NAME_OR_TITLE = re.compile(r'(?<=[a-zà-ÿ] )[A-ZÀ-Ý][a-zà-ÿ]|["“«]')
_DIGIT = re.compile(r"\d")


class Trait(IntEnum):
    """What sort of message it is: the bits of a line's `traits`."""

    BOT = 0
    QUESTION = 1
    FIRST_PERSON = 2
    SECOND_PERSON = 3
    TIME = 4
    NAME = 5
    NUMBER = 6


def index(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Index new or edited entries of the scope's room, whoever sent them."""
    stored.add(tx, scope.room, documents(entries))
    live = [entry for entry in entries if entry.origin == "live"]
    if live:
        schedule_vectors(services, tx, scope, answered=any(entry.role == "assistant" for entry in live))


def unindex(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Take entries, given with the text that they were indexed with, out of the index and the vectors."""
    stored.remove(tx, scope.room, documents(entries), journal.head(tx, scope.room).position)
    vectors.remove_messages(tx, scope.room, [entry.key for entry in entries], [entry.position for entry in entries])


def documents(entries: Sequence[Entry]) -> list[stored.Document]:
    return [
        stored.Document(
            entry.key,
            entry.position,
            entry.person,
            int(entry.sent_at.timestamp()),
            _traits(entry),
            Counter(terms(entry.text)[:MOST_TERMS]),
        )
        for entry in entries
        if entry.is_evidence
    ]


def _traits(entry: Entry) -> int:
    said = words(entry.text)
    shown = {
        Trait.BOT: entry.role == "assistant",
        Trait.QUESTION: "?" in entry.text or not listed("question_words").isdisjoint(said[:1]),
        Trait.FIRST_PERSON: not listed("first_person").isdisjoint(said),
        Trait.SECOND_PERSON: not listed("second_person").isdisjoint(said),
        Trait.TIME: not listed("time_words").isdisjoint(said),
        Trait.NAME: _NAME_OR_TITLE.search(entry.text),
        Trait.NUMBER: _DIGIT.search(entry.text),
    }
    return sum(1 << trait for trait, present in shown.items() if present)
