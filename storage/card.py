"""Reading and writing card lines."""

from collections.abc import Collection
from dataclasses import asdict, fields
from typing import Any

from sqlalchemy import Executable, bindparam, delete, insert, select, union, update

from akira.state.card import CardDraft, CardKind, StoredCardLine
from akira.storage.packed import batches
from akira.storage.sql import Tx
from akira.storage.tables.context import card_lines

LATEST_READ = 60
"""Of one person's lines of one kind. A card shows far fewer."""

_line = card_lines.c
_FIELDS = [field.name for field in fields(StoredCardLine)]
_IN_ROOM = select(*(_line[name] for name in _FIELDS)).where(_line.room == bindparam("room"))
_OF_PERSON = _IN_ROOM.where(_line.person == bindparam("person"))
_OPEN = _OF_PERSON.where(_line.closed_by.is_(None))
_OPEN_OR_EVERYONES = union(_OPEN, _IN_ROOM.where(_line.for_everyone, _line.closed_by.is_(None)))
_OPEN_OF_KIND = _OPEN.where(_line.kind == bindparam("kind")).order_by(_line.said_at.desc()).limit(LATEST_READ)
_OF_MESSAGES = _IN_ROOM.where(_line.message.in_(bindparam("keys", expanding=True)))
_INSERT = insert(card_lines)


def open_lines(tx: Tx, room: int, person: int, *, everyones: bool) -> list[StoredCardLine]:
    """A person's lines that nothing has closed; with `everyones`, also those that others meant for the whole room."""
    return _read(tx, _OPEN_OR_EVERYONES if everyones else _OPEN, room=room, person=person)


def open_of_kind(tx: Tx, room: int, person: int, kind: CardKind) -> list[StoredCardLine]:
    """The latest first."""
    return _read(tx, _OPEN_OF_KIND, room=room, person=person, kind=kind)


def of_person(tx: Tx, room: int, person: int) -> list[StoredCardLine]:
    """Closed ones too."""
    return _read(tx, _OF_PERSON, room=room, person=person)


def of_messages(tx: Tx, room: int, keys: Collection[int]) -> list[StoredCardLine]:
    return [line for batch in batches(keys) for line in _read(tx, _OF_MESSAGES, room=room, keys=batch)]


def add(tx: Tx, room: int, draft: CardDraft) -> None:
    tx.execute(_INSERT, {"room": room, **asdict(draft)})


def change(tx: Tx, room: int, keys: Collection[int], **values: Any) -> None:
    if keys:
        tx.execute(update(card_lines).where(_line.room == room, _line.key.in_(keys)).values(**values))


def remove(tx: Tx, room: int, keys: Collection[int]) -> None:
    for batch in batches(keys):
        tx.execute(delete(card_lines).where(_line.room == room, _line.key.in_(batch)))


def remove_of_messages(tx: Tx, room: int, keys: Collection[int]) -> None:
    """Their lines go, and the lines that they closed are open again."""
    for batch in batches(keys):
        tx.execute(delete(card_lines).where(_line.room == room, _line.message.in_(batch)))
        tx.execute(update(card_lines).where(_line.room == room, _line.closed_by.in_(batch)).values(closed_by=None))


def _read(tx: Tx, query: Executable, **values: Any) -> list[StoredCardLine]:
    return [StoredCardLine(**dict(zip(_FIELDS, row, strict=True))) for row in tx.execute(query, values)]
