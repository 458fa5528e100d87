"""What was recalled for each of a conversation's latest replies, as ids and scores."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select

from akira.state.journal import Scope
from akira.state.results import MemoryKind
from akira.storage.sql import Tx, upsert
from akira.storage.tables.journal import traces

KEPT = 100


class Traced(NamedTuple):
    kind: MemoryKind
    id: str
    score: float


_OWN = (traces.c.room == bindparam("room"), traces.c.person == bindparam("person"))
_FIRST_TOO_OLD = select(traces.c.message).where(*_OWN).order_by(traces.c.message.desc()).limit(1).offset(KEPT)
_PRUNE = delete(traces).where(*_OWN, traces.c.message <= _FIRST_TOO_OLD.scalar_subquery())


def keep(tx: Tx, scope: Scope, message: int, items: Sequence[Traced]) -> None:
    own = {"room": scope.room, "person": scope.person}
    tx.execute(upsert(tx, traces, "items"), {**own, "message": message, "items": items})
    tx.execute(_PRUNE, own)


def of_conversation(tx: Tx, scope: Scope) -> dict[int, list[Traced]]:
    """By the key of the message that was answered."""
    query = select(traces.c.message, traces.c["items"]).where(*_OWN)
    rows = tx.execute(query, {"room": scope.room, "person": scope.person})
    return {message: [Traced(*item) for item in items] for message, items in rows}
