"""A conversation's latest calls of the operator's tools, so that none is made twice and the next turn has the result.

What a tool was given or gave back may repeat any message, so any removal in the room takes both.
"""

import json
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from akira.state.journal import Scope
from akira.storage.sql import Tx, mark
from akira.storage.tables.journal import tool_calls

KEPT = 6


class MadeCall(NamedTuple):
    thread: int
    made_at: datetime
    position: int
    """That of the message which was being answered."""
    name: str
    mark: bytes
    """A keyed hash of the name and arguments, by which the same call is known even after a removal."""
    arguments: str | None
    result: str | None


_call = tool_calls.c
_OWN = _call.room == bindparam("room"), _call.person == bindparam("person")
_LATEST = select(*(_call[name] for name in MadeCall._fields)).where(*_OWN).order_by(_call.key)
_FIRST_TOO_OLD = select(_call.key).where(*_OWN).order_by(_call.key.desc()).limit(1).offset(KEPT)
_PRUNE = delete(tool_calls).where(*_OWN, _call.key <= _FIRST_TOO_OLD.scalar_subquery())


def mark_of(tx: Tx, name: str, arguments: dict[str, Any]) -> bytes:
    return mark(tx, "tool", name, json.dumps(arguments, sort_keys=True, default=str))


def add(tx: Tx, scope: Scope, call: MadeCall) -> None:
    own = {"room": scope.room, "person": scope.person}
    tx.execute(insert(tool_calls), own | call._asdict())
    tx.execute(_PRUNE, own)


def of(tx: Tx, scope: Scope) -> list[MadeCall]:
    """Oldest first."""
    return [MadeCall(*row) for row in tx.execute(_LATEST, {"room": scope.room, "person": scope.person})]


def drop_texts(tx: Tx, room: int) -> None:
    tx.execute(update(tool_calls).where(_call.room == room).values(arguments=None, result=None))
