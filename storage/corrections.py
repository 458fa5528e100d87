"""Which messages correct which."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, select

from akira.storage.packed import batches
from akira.storage.sql import Tx, insert_missing
from akira.storage.tables.context import corrections
from akira.storage.tables.journal import messages

_link = corrections.c
_OF = select(_link.corrected, _link.message).where(
    _link.room == bindparam("room"), _link.corrected.in_(bindparam("keys", expanding=True))
)


def add(tx: Tx, room: int, message: int, corrected: Collection[int]) -> None:
    if corrected:
        rows = [{"room": room, "message": message, "corrected": key} for key in corrected]
        tx.execute(insert_missing(tx, corrections), rows)


def remove(tx: Tx, room: int, keys: Collection[int]) -> None:
    """The links from and to these messages."""
    for batch in batches(keys):
        for end in (_link.message, _link.corrected):
            tx.execute(delete(corrections).where(_link.room == room, end.in_(batch)))


def of(tx: Tx, room: int, keys: Collection[int]) -> dict[int, list[int]]:
    """For each of these messages that was corrected, the keys of those that did it."""
    found: dict[int, list[int]] = {}
    for batch in batches(keys):
        for corrected, message in tx.execute(_OF, {"room": room, "keys": batch}):
            found.setdefault(corrected, []).append(message)
    return found


def corrected_between(tx: Tx, room: int, first: int, last: int) -> set[int]:
    """The keys of the corrected messages among those of these positions."""
    within = select(messages.c.key).where(messages.c.room == room, messages.c.position.between(first, last))
    return set(tx.scalars(select(_link.corrected).where(_link.room == room, _link.corrected.in_(within))))
