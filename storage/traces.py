"""What the model was shown for each of a conversation's latest replies: keys, sizes and scores.

A trace's only text is what the model passed to its lookups. That may repeat any message, so any removal takes it.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Text, bindparam, delete, func, select
from typing_extensions import TypedDict

from akira.state.journal import Scope
from akira.state.results import MemoryKind
from akira.storage.sql import Tx, upsert
from akira.storage.tables.journal import traces

KEPT = 100


class Named(NamedTuple):
    """A recalled item that is known by its id."""

    kind: MemoryKind
    id: str
    score: float


class Lookup(TypedDict):
    """One use of a memory tool."""

    tool: str
    arguments: dict[str, Any] | None
    keys: list[int]
    """Of the messages that it showed."""
    named: list[Named]
    size: int
    """Of its result, in bytes."""


class Trace(TypedDict, total=False):
    """A reply from memory alone has no prompt, so it has only `named`."""

    named: Sequence[Named]
    sizes: dict[str, int]
    """The bytes of each part of the prompt, in the prompt's order."""
    shown: dict[str, list[int]]
    """The keys of the messages behind a part."""
    checksums: list[int]
    """Of the card's lines and the latest messages, as they were."""
    scores: list[int]
    """Of each message in `shown["memory"]`, in hundredths."""
    lengths: list[int]
    """How many characters of each of those were shown: a long message is cut to its best passages."""
    lookups: list[Lookup]
    """Only where the model had the memory tools."""
    usage: dict[str, int]


_OWN = (traces.c.room == bindparam("room"), traces.c.person == bindparam("person"))
_FIRST_TOO_OLD = select(traces.c.message).where(*_OWN).order_by(traces.c.message.desc()).limit(1).offset(KEPT)
_PRUNE = delete(traces).where(*_OWN, traces.c.message <= _FIRST_TOO_OLD.scalar_subquery())
_FIND = select(traces.c["items"]).where(*_OWN, traces.c.message == bindparam("message"))
_EXTENT = select(func.count(), func.min(traces.c.message)).where(*_OWN)


def keep(tx: Tx, scope: Scope, message: int, trace: Trace) -> None:
    """`message` is the key of the message that was answered."""
    tx.execute(upsert(tx, traces, "items"), {**_own(scope), "message": message, "items": trace})
    tx.execute(_PRUNE, _own(scope))


def find(tx: Tx, scope: Scope, message: int) -> Trace:
    """Empty where there is none."""
    trace: Trace = tx.scalar(_FIND, {**_own(scope), "message": message}) or Trace()
    return {**trace, "named": [Named(*item) for item in trace.get("named", ())]}


def drop_arguments(tx: Tx, room: int) -> None:
    having = select(traces).where(traces.c.room == room, traces.c["items"].cast(Text).contains('"arguments": {'))
    for row in tx.execute(having).mappings().all():
        lookups = [{**each, "arguments": None} for each in row["items"]["lookups"]]
        tx.execute(upsert(tx, traces, "items"), {**row, "items": {**row["items"], "lookups": lookups}})


def has_expired(tx: Tx, scope: Scope, message: int) -> bool:
    count, oldest = tx.execute(_EXTENT, _own(scope)).one()
    return bool(count >= KEPT and message < oldest)


def _own(scope: Scope) -> dict[str, int]:
    return {"room": scope.room, "person": scope.person}
