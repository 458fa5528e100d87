"""A hub's library: its documents, and the passages of those and of its entities.

A library has a room of its own, in which no one speaks. Its passages stand in that room's index as messages would.
"""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from akira.storage.sql import Tx, among, upsert
from akira.storage.tables.directory import rooms
from akira.storage.tables.hubs import documents, entities, libraries, passages

ENTITIES = ""
"""In place of a document's name, for the passages that stand for entities. The heading of each is its entity's id."""


class Library(NamedTuple):
    room: int
    language: str
    version: str
    """That of the analyser which its index was built with. It is empty until there is an index."""
    last_position: int = 0
    passages: int = 0
    mean_terms: float = 0
    size: int = 0
    """The characters of its documents."""
    names: Collection[str] = ()
    """Those of its first few documents."""


class Document(NamedTuple):
    name: str
    title: str
    loaded_at: datetime
    """When it was last loaded with other content."""
    digest: str
    passages: int
    size: int
    is_described: bool
    """It comes from the `documents` of the hub's description, and goes when it has left them."""


class Passage(NamedTuple):
    heading: str
    text: str


class Placed(NamedTuple):
    position: int
    document: str
    number: int
    """Its place in its document."""
    heading: str
    text: str
    terms: int

    @property
    def passage(self) -> Passage:
        return Passage(self.heading, self.text)


_library, _document, _passage = libraries.c, documents.c, passages.c
_LIBRARY = select(*(_library[name] for name in Library._fields)).where(_library.hub == bindparam("hub"))
_PLACED = select(*(_passage[name] for name in Placed._fields)).where(_passage.hub == bindparam("hub"))
_WITH_DOCUMENT = _PLACED.add_columns(_document.title, _document.loaded_at).outerjoin_from(
    passages, documents, (_document.hub == _passage.hub) & (_document.name == _passage.document)
)
_AT_POSITIONS = _WITH_DOCUMENT.where(among(_passage.position, "positions"))
_OF_DOCUMENTS = _WITH_DOCUMENT.where(_passage.document > ENTITIES).order_by(_passage.document, _passage.number)

Dated = tuple[Placed, str | None, datetime | None]
"""A passage with its document's title and date."""


def library(tx: Tx, hub: str) -> Library | None:
    row = tx.execute(_LIBRARY, {"hub": hub}).first()
    return Library(*row) if row else None


def new_room(tx: Tx, hub: str) -> int:
    return int(tx.execute(insert(rooms).returning(rooms.c.key), {"hub": hub, "in_group": False}).scalar_one())


def save_library(tx: Tx, hub: str, state: Library) -> None:
    tx.execute(upsert(tx, libraries, *Library._fields), {"hub": hub, **state._asdict()})


def hubs_with_knowledge(tx: Tx) -> set[str]:
    return {*tx.scalars(select(entities.c.hub).distinct()), *tx.scalars(select(_library.hub))}


def listed(tx: Tx, hub: str) -> list[Document]:
    query = select(*(_document[name] for name in Document._fields)).where(_document.hub == hub)
    return sorted(Document(*row) for row in tx.execute(query))


def save(tx: Tx, hub: str, document: Document) -> None:
    tx.execute(upsert(tx, documents, *Document._fields[1:]), {"hub": hub, **document._asdict()})


def remove(tx: Tx, hub: str, name: str) -> None:
    tx.execute(delete(documents).filter_by(hub=hub, name=name))


def of_document(tx: Tx, hub: str, name: str) -> list[Placed]:
    return [Placed(*row) for row in tx.execute(_PLACED.where(_passage.document == name), {"hub": hub})]


def after(tx: Tx, hub: str, position: int, limit: int | None = None) -> list[Placed]:
    query = _PLACED.where(_passage.position > position).order_by(_passage.position).limit(limit)
    return [Placed(*row) for row in tx.execute(query, {"hub": hub})]


def terms_by_position(tx: Tx, hub: str) -> Mapping[int, int]:
    return dict(tx.execute(select(_passage.position, _passage.terms).where(_passage.hub == hub)).all())


def at_positions(tx: Tx, hub: str, positions: Collection[int]) -> dict[int, Dated]:
    rows = tx.execute(_AT_POSITIONS, {"hub": hub, "positions": positions}) if positions else ()
    return {row[0]: (Placed(*row[:-2]), row[-2], row[-1]) for row in rows}


def in_reading_order(tx: Tx, hub: str) -> list[Dated]:
    return [(Placed(*row[:-2]), row[-2], row[-1]) for row in tx.execute(_OF_DOCUMENTS, {"hub": hub})]


def place(tx: Tx, hub: str, placed: Collection[Placed], instead_of: Collection[int]) -> None:
    tx.execute(delete(passages).where(_passage.hub == hub, among(_passage.position, instead_of)))
    if placed:
        tx.execute(insert(passages), [{"hub": hub, **each._asdict()} for each in placed])
