"""A room's inverted index: which messages hold a term, and what else ranking knows of each message."""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import blake2s
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import bindparam, delete, exists, or_, select

from akira.storage import spellings, sql
from akira.storage.sql import Tx, among, mark, upsert
from akira.storage.tables.directory import rooms
from akira.storage.tables.journal import messages
from akira.storage.tables.memories import memories
from akira.storage.tables.recall import index_pages, index_postings, index_states

BLOCK = 1 << 14
PAGE = 32
MOST_REPEATS = 4  # a posting has 14 bits for the place in its block and 2 for this
TAGS = 1 << 16

LINE = np.dtype(
    [
        ("key", "<i8"),
        ("position", "<i4"),
        ("person", "<i8"),
        ("sent_at", "<i8"),
        ("traits", "u1"),
        ("length", "<u2"),
        ("novelty", "<u2"),
        ("size", "<u2"),
        ("quoted", "<i8"),
        ("signals", "u1", 6),
    ]
)
"""One message: `length` counts its distinct terms, and `novelty` those that it was the first in its block to use.

`size` is in bytes, `quoted` is the key of the message that it quotes or 0, and `signals` are probabilities in 255ths.
"""
Lines = NDArray[np.void]

_POSTING = np.dtype([("place", "<u2"), ("tag", "<u2")])
_pack_posting = struct.Struct("<HH").pack
_postings, _pages = index_postings.c, index_pages.c

_IN_BLOCKS = (_postings.room == bindparam("room"), among(_postings.block, "blocks"))
_OF_TERMS = among(_postings.term, "terms")
_ALL_POSTINGS = select(_postings.block, _postings.term, _postings.data).where(*_IN_BLOCKS)
_POSTINGS = _ALL_POSTINGS.where(_OF_TERMS)
_KNOWN = select(_postings.term).where(*_IN_BLOCKS, _OF_TERMS)
_PAGES = select(_pages.page, _pages.data).where(_pages.room == bindparam("room"), among(_pages.page, "pages"))
_SENT = (
    select(messages.c.position, messages.c.sent_at)
    .where(messages.c.room == bindparam("room"))
    .where(messages.c.sent_at >= bindparam("start"), messages.c.sent_at < bindparam("end"))
    .limit(1)
)
_FIRST_SENT = _SENT.order_by(messages.c.sent_at, messages.c.position)
_LAST_SENT = _SENT.order_by(messages.c.sent_at.desc(), messages.c.position.desc())


class Document(NamedTuple):
    """A message as the index sees it."""

    key: int
    position: int
    person: int
    sent_at: int
    traits: int
    size: int
    quoted: int
    signals: Sequence[int]
    terms: Mapping[str, int]


class Postings(NamedTuple):
    """The occurrences of one term."""

    positions: NDArray[np.int64]
    repeats: NDArray[np.int64]
    tags: NDArray[np.int64]
    """The person's key modulo TAGS: enough to choose pages by, while a line says for certain whose it is."""


class Stretch(NamedTuple):
    """The first and the last message that were sent within some time."""

    first_position: int
    first_at: datetime
    last_position: int
    last_at: datetime


def add(tx: Tx, room: int, documents: Sequence[Document]) -> None:
    for block, together in _by_block(documents).items():
        hashes = _hashes(tx, room, {term for document in together for term in document.terms})
        known = _known(tx, room, [block], hashes.values())
        unseen = {term for term, hashed in hashes.items() if hashed not in known}
        spellings.add(tx, room, unseen)
        postings: dict[tuple[int, ...], bytes] = defaultdict(bytes)
        pages: dict[tuple[int, ...], bytes] = defaultdict(bytes)
        for document in together:
            novel = unseen.intersection(document.terms)
            unseen -= novel
            line = (*document[:5], len(document.terms), len(novel), *document[5:-1])
            pages[room, document.position // PAGE] += np.array(line, LINE).tobytes()
            for term, repeats in document.terms.items():
                place = document.position % BLOCK + BLOCK * (min(repeats, MOST_REPEATS) - 1)
                postings[room, block, hashes[term]] += _pack_posting(place, document.person % TAGS)
        sql.append_packed(tx, index_postings, postings)
        sql.append_packed(tx, index_pages, pages)


def remove(tx: Tx, room: int, documents: Sequence[Document], last_position: int) -> None:
    """Take the documents out, and every spelling that only they had."""
    doubtful: set[str] = set()
    for block, together in _by_block(documents).items():
        positions = [document.position for document in together]
        hashes = _hashes(tx, room, {term for document in together for term in document.terms})
        rows = _read(tx, room, [block], hashes.values())
        if _remove_lines(tx, room, positions) != _remove_postings(tx, room, rows, positions):
            # They were indexed under other terms, by another release's stemmer: look at everything.
            _remove_postings(tx, room, tx.execute(_ALL_POSTINGS, {"room": room, "blocks": [block]}).all(), positions)
            doubtful.update(spellings.every(tx, room))
        doubtful.update(hashes)
    hashes = _hashes(tx, room, doubtful)
    known = _known(tx, room, _blocks(last_position), hashes.values())
    spellings.remove(tx, room, {term for term, hashed in hashes.items() if hashed not in known})


def clear_block(tx: Tx, room: int, block: int) -> None:
    first, last = block * BLOCK // PAGE, (block + 1) * BLOCK // PAGE - 1
    tx.execute(delete(index_postings).where(_postings.room == room, _postings.block == block))
    tx.execute(delete(index_pages).where(_pages.room == room, _pages.page.between(first, last)))


def rooms_of(tx: Tx, hub: str) -> list[int]:
    """The hub's rooms that anything was said or remembered in."""
    used = or_(rooms.c.last_position > 0, exists().where(memories.c.room == rooms.c.key))
    return list(tx.scalars(select(rooms.c.key).where(rooms.c.hub == hub, used).order_by(rooms.c.key)))


def postings(tx: Tx, room: int, terms: Collection[str], last_position: int) -> dict[str, Postings]:
    """Those of the terms that the room has, each with its older blocks first."""
    names = {hashed: term for term, hashed in _hashes(tx, room, terms).items()}
    rows = sorted((hashed, block, data) for block, hashed, data in _read(tx, room, _blocks(last_position), names))
    records = np.frombuffer(b"".join(data for _, _, data in rows), _POSTING)
    sizes = [len(data) // _POSTING.itemsize for _, _, data in rows]
    repeats, offsets = np.divmod(records["place"].astype(np.int64), BLOCK)
    positions = offsets + np.repeat(np.array([block * BLOCK for _, block, _ in rows], np.int64), sizes)
    columns = (positions, repeats + 1, records["tag"].astype(np.int64))
    ends = dict(zip((hashed for hashed, _, _ in rows), np.cumsum(sizes).tolist(), strict=True))
    return {
        names[hashed]: Postings(*(column[start:end] for column in columns))
        for start, (hashed, end) in zip([0, *ends.values()], ends.items(), strict=False)
    }


def lines(tx: Tx, room: int, pages: Collection[int]) -> Lines:
    """The lines of these pages, by position."""
    rows = tx.execute(_PAGES, {"room": room, "pages": list(pages)}).all()
    found = np.frombuffer(b"".join(data for _, data in rows), LINE)
    return found.take(np.argsort(found["position"], kind="stable"))


def stretch(tx: Tx, room: int, start: datetime, end: datetime) -> Stretch | None:
    values = {"room": room, "start": start, "end": end}
    first = tx.execute(_FIRST_SENT, values).first()
    return Stretch(*first, *tx.execute(_LAST_SENT, values).one()) if first else None


def _remove_lines(tx: Tx, room: int, positions: list[int]) -> int:
    """Returns how many postings those lines had."""
    changed: dict[tuple[int, ...], bytes] = {}
    count = 0
    for page, data in tx.execute(_PAGES, {"room": room, "pages": list({at // PAGE for at in positions})}).all():
        records = np.frombuffer(data, LINE)
        going = np.isin(records["position"], positions)
        changed[room, page] = records[~going].tobytes()
        count += int(records["length"][going].sum())
    sql.replace_packed(tx, index_pages, changed)
    return count


def _remove_postings(tx: Tx, room: int, rows: Iterable[Any], positions: list[int]) -> int:
    going = np.zeros(BLOCK, bool)
    going[np.array(positions) % BLOCK] = True
    changed: dict[tuple[int, ...], bytes] = {}
    count = 0
    for block, hashed, data in rows:
        records = np.frombuffer(data, _POSTING)
        kept = records[~going[records["place"] % BLOCK]]
        if len(kept) < len(records):
            changed[room, block, hashed] = kept.tobytes()
            count += len(records) - len(kept)
    sql.replace_packed(tx, index_postings, changed)
    return count


def _read(tx: Tx, room: int, blocks: list[int], hashes: Iterable[int]) -> Sequence[Any]:
    return tx.execute(_POSTINGS, {"room": room, "blocks": blocks, "terms": hashes}).all()


def _known(tx: Tx, room: int, blocks: list[int], hashes: Iterable[int]) -> set[int]:
    return set(tx.scalars(_KNOWN, {"room": room, "blocks": blocks, "terms": hashes}).all())


def _hashes(tx: Tx, room: int, terms: Iterable[str]) -> dict[str, int]:
    key = mark(tx, "terms", room)
    return {
        term: int.from_bytes(blake2s(term.encode(), key=key, digest_size=6).digest(), signed=True) for term in terms
    }


def _blocks(last_position: int) -> list[int]:
    return list(range(last_position // BLOCK + 1))


def _by_block(documents: Iterable[Document]) -> dict[int, list[Document]]:
    blocks = defaultdict(list)
    for document in documents:
        blocks[document.position // BLOCK].append(document)
    return blocks


class IndexState(NamedTuple):
    language: str
    version: str
    former_language: str | None = None
    next_block: int | None = None
    """Where a rebuild goes on; None if none is under way."""


_state = index_states.c
_STATE = select(*(_state[name] for name in IndexState._fields)).where(_state.room == bindparam("room"))


def state_of(tx: Tx, room: int) -> IndexState | None:
    row = tx.execute(_STATE, {"room": room}).first()
    return IndexState(*row) if row else None


def save_state(tx: Tx, room: int, state: IndexState) -> None:
    tx.execute(upsert(tx, index_states, *IndexState._fields), {"room": room, **state._asdict()})


def analysers_in_use(tx: Tx) -> list[tuple[str, str]]:
    """Each language and version that some room has."""
    return [(language, version) for language, version in tx.execute(select(_state.language, _state.version).distinct())]


def rooms_analysed_by(tx: Tx, language: str, version: str) -> list[int]:
    return list(tx.scalars(select(_state.room).filter_by(language=language, version=version)))
