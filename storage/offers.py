"""What the bot last offered to forget, so that "2" or "sim" can be understood."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, delete, select

from akira.state.journal import Scope
from akira.storage.sql import Tx, upsert
from akira.storage.tables.commands import offers
from akira.storage.tables.journal import messages

OfferKind = Literal["listing", "choice", "everything"]


class Offer(NamedTuple):
    kind: OfferKind
    facts: Sequence[int]
    """Their keys, in the order shown. A line of the card stands among them as the negative of its key."""
    messages: Sequence[int]
    """The keys of other messages that go if all the facts do."""
    language: str
    position: int
    """That of the command which led to it."""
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


def said_other_than(tx: Tx, scope: Scope, text: str, after: int) -> bool:
    """Whether the person has sent anything but `text` since that position."""
    query = select(messages.c.key).filter_by(room=scope.room, role="user")
    # Adding 0 keeps SQLite on the index of positions.
    later = messages.c.position > after, messages.c.person + 0 == scope.person, messages.c.text != text
    return tx.scalar(query.where(*later).limit(1)) is not None
