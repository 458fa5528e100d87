"""A person's facts as callers see them, and how long they stay in use."""

from collections.abc import Collection
from datetime import datetime, timedelta

from akira.memory.services import Services
from akira.state.facts import Fact, FactStatus, StoredFact, fact_key
from akira.state.journal import Scope
from akira.storage import facts as stored
from akira.storage.sql import Tx


def unused_since(services: Services) -> datetime:
    """A fact that was last used before this is archived."""
    return services.now() - timedelta(days=services.settings.archive_after_days)


def listed(services: Services, tx: Tx, scope: Scope, status: FactStatus | None = None) -> list[Fact]:
    """The facts of the scope's person in its room, oldest first: those of one status, or all."""
    cutoff = unused_since(services)
    chosen = [fact for fact in stored.of_person(tx, scope.room, scope.person) if status in (None, fact.status(cutoff))]
    sources = stored.source_ids(tx, scope.room, scope.person) if chosen else {}
    return [
        Fact(
            id=fact.id,
            text=fact.text,
            tags=fact.tags,
            status=fact.status(cutoff),
            origin=fact.origin,
            sources=tuple(dict.fromkeys(sources.get((fact.slot, fact.sense), ()))),
            first_said_at=fact.first_said_at,
            said_at=fact.said_at,
            used_at=fact.used_at,
            superseded_at=fact.superseded_at,
        )
        for fact in chosen
    ]


def own(tx: Tx, scope: Scope, fact_id: str) -> StoredFact | None:
    """The fact with this id, if it is the scope's person's and was learned in its room."""
    found = stored.by_keys(tx, scope.room, _keys([fact_id]))
    return next((fact for fact in found if fact.person == scope.person), None)


def note_use(services: Services, tx: Tx, scope: Scope, fact_ids: Collection[str]) -> None:
    """These facts went into a prompt, which keeps them from being archived."""
    stored.note_use(tx, scope.room, _keys(fact_ids), services.now())


def _keys(fact_ids: Collection[str]) -> list[int]:
    return [key for key in map(fact_key, fact_ids) if key]
