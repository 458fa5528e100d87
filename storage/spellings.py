"""The terms that a room has used, shelved by initial and length, so that a word's other spellings can be found.

Letters are swapped for other bytes. That is no encryption: it keeps words out of the stray copies that a database
may leave of a row which is rewritten this often.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import bindparam, delete, select

from akira.storage import sql
from akira.storage.sql import Tx, among
from akira.storage.tables.recall import index_spellings

LENGTHS = range(4, 21)
SHELF_BYTES = 16_000
"""Terms that find their shelf full are matched as spelt only, which bounds the cost of a query."""

Shelf = tuple[str, int]

_SWAP = bytes(byte ^ 0xD5 for byte in range(256))
_column = index_spellings.c
_EVERY = select(_column.shelf, _column.data).where(_column.room == bindparam("room"))
_SOME = _EVERY.where(among(_column.shelf, "shelves"))


def has_spellings(term: str) -> bool:
    """Numbers and short words are left out: one slip turns them into something else."""
    return len(term) in LENGTHS and term.isalpha()


def shelves(tx: Tx, room: int, wanted: Collection[Shelf]) -> dict[Shelf, list[str]]:
    numbered = {_number(shelf): shelf for shelf in wanted if shelf[1] in LENGTHS}
    rows = tx.execute(_SOME, {"room": room, "shelves": list(numbered)}).all() if numbered else ()
    return {numbered[number]: _unpack(data) for number, data in rows}


def every(tx: Tx, room: int) -> list[str]:
    return [term for _, data in tx.execute(_EVERY, {"room": room}) for term in _unpack(data)]


def add(tx: Tx, room: int, terms: Iterable[str]) -> None:
    coming = _shelved(terms)
    stored = shelves(tx, room, coming)
    rows: dict[tuple[int, ...], bytes] = {}
    for shelf, given in coming.items():
        there = stored.get(shelf, [])
        space = max(SHELF_BYTES // (shelf[1] + 1) - len(there), 0)
        if new := sorted(given.difference(there))[:space]:
            rows[room, _number(shelf)] = _pack(new)
    sql.append_packed(tx, index_spellings, rows)


def remove(tx: Tx, room: int, terms: Iterable[str]) -> None:
    going = _shelved(terms)
    rows: dict[tuple[int, ...], bytes] = {
        (room, _number(shelf)): _pack(term for term in there if term not in going[shelf])
        for shelf, there in shelves(tx, room, going).items()
    }
    sql.replace_packed(tx, index_spellings, rows)


def clear(tx: Tx, room: int) -> None:
    tx.execute(delete(index_spellings).where(_column.room == room))


def _shelved(terms: Iterable[str]) -> dict[Shelf, set[str]]:
    grouped = defaultdict(set)
    for term in filter(has_spellings, terms):
        grouped[term[0], len(term)].add(term)
    return grouped


def _number(shelf: Shelf) -> int:
    initial, length = shelf
    return ord(initial) * LENGTHS.stop + length


def _pack(terms: Iterable[str]) -> bytes:
    return "".join(f"{term} " for term in terms).encode().translate(_SWAP)


def _unpack(data: bytes) -> list[str]:
    return data.translate(_SWAP).decode().split()
