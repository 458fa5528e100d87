"""Which analyser each room's index was built with."""

from typing import NamedTuple

from sqlalchemy import bindparam, select

from akira.storage.sql import Tx, upsert
from akira.storage.tables.recall import index_states


class IndexState(NamedTuple):
    language: str
    version: str
    former_language: str | None = None
    next_block: int | None = None
    """Where a rebuild goes on; None if none is under way."""


_state = index_states.c
_OF_ROOM = select(*(_state[name] for name in IndexState._fields)).where(_state.room == bindparam("room"))


def find(tx: Tx, room: int) -> IndexState | None:
    row = tx.execute(_OF_ROOM, {"room": room}).first()
    return IndexState(*row) if row else None


def save(tx: Tx, room: int, state: IndexState) -> None:
    tx.execute(upsert(tx, index_states, *IndexState._fields), {"room": room, **state._asdict()})


def in_use(tx: Tx) -> list[tuple[str, str]]:
    """Each language and version that some room has."""
    return [(language, version) for language, version in tx.execute(select(_state.language, _state.version).distinct())]


def rooms_with(tx: Tx, language: str, version: str) -> list[int]:
    return list(tx.scalars(select(_state.room).filter_by(language=language, version=version)))
