"""A conversation's open session."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select

from akira.state.journal import Scope
from akira.storage.sql import Tx, upsert
from akira.storage.tables.directory import sessions


class Stored(NamedTuple):
    id: str
    started_at: datetime
    used_at: datetime
    overrides: dict[str, Any]


_OWN = (sessions.c.room == bindparam("room"), sessions.c.person == bindparam("person"))
_FIND = select(*(sessions.c[name] for name in Stored._fields)).where(*_OWN)


def find(tx: Tx, scope: Scope) -> Stored | None:
    row = tx.execute(_FIND, {"room": scope.room, "person": scope.person}).first()
    return Stored(*row) if row else None


def save(tx: Tx, scope: Scope, session: Stored) -> None:
    values = {"room": scope.room, "person": scope.person, **session._asdict()}
    tx.execute(upsert(tx, sessions, *Stored._fields), values)


def remove(tx: Tx, scope: Scope) -> None:
    tx.execute(delete(sessions).where(*_OWN), {"room": scope.room, "person": scope.person})
