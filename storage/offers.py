"""What the bot last offered to forget, so that "2" or "sim" can be understood."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, delete, select

from akira.state.journal import Entry, Scope
from akira.storage import journal
from akira.storage.sql import Tx, unindexed, upsert
from akira.storage.tables.journal import messages, offers

FOLLOWED = 200

OfferKind = Literal["listing", "choice", "everything"]


class Offer(NamedTuple):
    kind: OfferKind
    memories: Sequence[int]
    """The keys of the facts and card lines, in the order shown."""
    messages: Sequence[int]
    """The keys of the messages that go with a yes to all of it."""
    language: str
    position: int
    """That of the request which led to it."""
    made_at: datetime


_FIND = select(*(offers.c[name] for name in Offer._fields)).filter_by(
    room=bindparam("room"), person=bindparam("person")
)


def find(tx: Tx, scope: Scope) -> Offer | None:
    row = tx.execute(_FIND, {"room": scope.room, "person": scope.person}).first()
    return Offer(*row) if row else None


def make(tx: Tx, scope: Scope, offer: Offer) -> None:
    tx.execute(upsert(tx, offers, *Offer._fields), {"room": scope.room, "person": scope.person, **offer._asdict()})


def withdraw(tx: Tx, scope: Scope) -> None:
    tx.execute(delete(offers).filter_by(room=scope.room, person=scope.person))


def exchanges_since(tx: Tx, scope: Scope, offer: Offer, before: int) -> list[Entry]:
    """The first of the person's messages and replies from the offer's request on, in order of arrival."""
    column = messages.c
    since = column.position >= offer.position, column.position < before, unindexed(column.person) == scope.person
    return journal.entries(tx, journal.ENTRIES.where(*since).order_by(column.position).limit(FOLLOWED), room=scope.room)
