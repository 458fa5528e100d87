"""A person's facts as callers see them, and how long they stay in use."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.memories import StoredFact
from akira.state.results import Recalled
from akira.state.views import Fact, FactStatus
from akira.storage import directory, excerpts, memories
from akira.storage.sql import Tx


def unused_since(services: Services) -> datetime:
    """A fact that was last used before this is archived."""
    return services.now() - timedelta(days=services.settings.archive_after_days)


def listed(services: Services, tx: Tx, scope: Scope, status: FactStatus | None = None) -> list[Fact]:
    """The facts of the scope's person in its room, oldest first: those of one status, or all."""
    cutoff = unused_since(services)
    chosen = [fact for fact in of_person(tx, scope) if status in (None, fact.status(cutoff))]
    sources = memories.sources(tx, [fact.key for fact in chosen], "states")
    said = excerpts.by_keys(tx, scope, {key for keys in sources.values() for key in keys})
    return [
        Fact(
            id=fact.id,
            text=fact.text,
            tags=fact.tags,
            status=fact.status(cutoff),
            origin=fact.origin,
            sources=tuple(said[key].id for key in sources[fact.key] if key in said),
            first_said_at=fact.first_said_at,
            said_at=fact.said_at,
            used_at=fact.used_at,
            superseded_at=fact.replaced_at,
        )
        for fact in chosen
    ]


def own(tx: Tx, scope: Scope, fact_id: str) -> StoredFact | None:
    """The fact with this id, if it is the scope's person's and was learned in its room."""
    found = memories.by_ids(tx, scope.room, StoredFact, [fact_id])
    return next((fact for fact in found if fact.person == scope.person), None)


def note_use(services: Services, tx: Tx, scope: Scope, fact_ids: Collection[str]) -> None:
    """These facts went into a prompt, which keeps them from being archived."""
    memories.note_use(tx, scope.room, [key for each in fact_ids for key in StoredFact.keys_for(each)], services.now())


def of_person(tx: Tx, scope: Scope) -> list[StoredFact]:
    """Of every status, oldest first."""
    return memories.of_person(tx, scope.room, StoredFact, scope.person)


def current_in(tx: Tx, room: int, person: int, slot: str) -> list[StoredFact]:
    return [fact for fact in memories.of_slot(tx, room, [StoredFact], person, slot, [""]) if fact.is_current]


def stated_in(tx: Tx, room: int, message_keys: Collection[int]) -> list[StoredFact]:
    return list({fact.key: fact for _, fact in memories.from_messages(tx, room, StoredFact, message_keys)}.values())


def recalled(tx: Tx, room: int, scored: Sequence[tuple[float, StoredFact]]) -> list[Recalled]:
    names = directory.speakers(tx, room, {fact.person for _, fact in scored})
    return [
        Recalled(kind="fact", id=fact.id, text=fact.text, author=names.get(fact.person), at=fact.said_at, score=score)
        for score, fact in scored
    ]
