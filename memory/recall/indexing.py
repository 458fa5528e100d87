"""Keeping a room's index in step with its journal."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

from akira.language.reading import Reading, read
from akira.language.terms import Analyser, analyser, listed
from akira.memory.recall.similarity import schedule_vectors
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import index as stored
from akira.storage import index as stored_index
from akira.storage import jobs, journal, vectors
from akira.storage.index import IndexState
from akira.storage.sql import Tx

MOST_TERMS = 20_000
LARGEST_SIZE = 65_535
SIGNALS = ("lasting", "limit", "instruction", "promise", "correction", "small_talk")
"""The learned signals that a line of the index keeps, in order."""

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
    if not entries:
        return
    stored.add(tx, scope.room, documents(entries, current_analyser(services, tx, scope)))
    embedder, live = services.models.embedder, [entry for entry in entries if entry.origin == "live"]
    if live or (embedder and embedder.is_local):  # an import must not run up a bill by itself
        schedule_vectors(services, tx, scope, answered=any(entry.role == "assistant" for entry in live))


def unindex(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Take entries, given with the text that they were indexed with, out of the index and the vectors."""
    found = documents(entries, analysers(tx, scope)[0])
    stored.remove(tx, scope.room, found, journal.head(tx, scope.room).position)
    vectors.remove_messages(tx, scope.room, [entry.key for entry in entries], [entry.position for entry in entries])


def current_analyser(services: Services, tx: Tx, scope: Scope) -> Analyser:
    """The analyser of the room's language. If the index was built with another, a rebuild begins."""
    state = stored_index.state_of(tx, scope.room)
    if state and state.version == analyser(scope.profile.language).version:
        return analyser(state.language)
    language = services.scope_of(
        tx, scope.room, scope.person
    ).profile.language  # one run's own language is not the room's
    wanted = analyser(language)
    if state is None:
        stored_index.save_state(tx, scope.room, IndexState(language, wanted.version))
    elif state.version != wanted.version:
        stored_index.save_state(tx, scope.room, IndexState(language, wanted.version, state.language, next_block=0))
        jobs.schedule(tx, jobs.Job("index", scope.room, WHOLE_ROOM), services.now())
    return wanted


def analysers(tx: Tx, scope: Scope) -> list[Analyser]:
    """Those whose terms the index holds now: two in the middle of a rebuild, so that recall has no gap."""
    state = stored_index.state_of(tx, scope.room)
    languages = [state.language, state.former_language] if state else [scope.profile.language]
    return list({each.version: each for each in map(analyser, filter(None, languages))}.values())


def documents(entries: Sequence[Entry], using: Analyser) -> list[stored.Document]:
    return [_document(entry, read(entry.text), using) for entry in entries if entry.is_evidence]


def _document(entry: Entry, reading: Reading, using: Analyser) -> stored.Document:
    signals = {**reading.signals, "lasting": max(reading.signals["lasting"], reading.signals["relation"])}
    return stored.Document(
        key=entry.key,
        position=entry.position,
        person=entry.person,
        sent_at=int(entry.sent_at.timestamp()),
        traits=_traits(entry, reading),
        size=min(len(entry.text.encode()), LARGEST_SIZE),
        quoted=entry.quoted or 0,
        signals=[round(255 * signals[name]) for name in SIGNALS],
        terms=Counter(using.terms(entry.text)[:MOST_TERMS]),
    )


def _traits(entry: Entry, reading: Reading) -> int:
    shown = {
        Trait.BOT: entry.role == "assistant",
        Trait.QUESTION: reading.is_question,
        Trait.FIRST_PERSON: not listed("first_person").isdisjoint(reading.words),
        Trait.SECOND_PERSON: not listed("second_person").isdisjoint(reading.words),
        Trait.TIME: not listed("time_words").isdisjoint(reading.words),
        Trait.NAME: _NAME_OR_TITLE.search(entry.text),
        Trait.NUMBER: _DIGIT.search(entry.text),
    }
    return sum(1 << trait for trait, present in shown.items() if present)
