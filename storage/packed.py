"""Rows whose `data` is a run of fixed-size records: read in one piece, appended to without being read."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import ARRAY, Executable, LargeBinary, Table, bindparam, cast, delete, func, select

from akira.storage.sql import Tx, dialect_insert, upsert

T = TypeVar("T")
Rows = Mapping[tuple[int, ...], bytes]
"""Data by primary key."""

VALUES_PER_STATEMENT = 5000


def append(tx: Tx, table: Table, rows: Rows) -> None:
    if len(rows) > 1 and tx.dialect.name == "postgresql":  # one statement over arrays costs a server far less
        columns = zip(*((*key, data) for key, data in rows.items()), strict=True)
        arrays = {f"all_{name}": list(values) for name, values in zip(_names(table), columns, strict=True)}
        tx.execute(_append_arrays(dialect_insert(tx, table)), arrays)
    elif rows:
        tx.execute(_append(dialect_insert(tx, table)), _parameters(table, rows))


def replace(tx: Tx, table: Table, rows: Rows) -> None:
    """A row that is left with no data is deleted."""
    if kept := {key: data for key, data in rows.items() if data}:
        tx.execute(upsert(tx, table, "data"), _parameters(table, kept))
    if emptied := {key: data for key, data in rows.items() if not data}:
        matching = (column == bindparam(column.name) for column in table.primary_key)
        tx.execute(delete(table).where(*matching), _parameters(table, emptied))


def batches(values: Iterable[T]) -> Iterator[list[T]]:
    """Lists that are short enough for an IN clause."""
    rest = iter(values)
    while batch := list(islice(rest, VALUES_PER_STATEMENT)):
        yield batch


def _parameters(table: Table, rows: Rows) -> list[dict[str, Any]]:
    names = table.primary_key.columns.keys()
    return [dict(zip(names, key, strict=True), data=data) for key, data in rows.items()]


def _names(table: Table) -> list[str]:
    return [*table.primary_key.columns.keys(), "data"]


@cache
def _append_arrays(insert: Any) -> Executable:
    names, columns = _names(insert.table), insert.table.c
    arrays = (func.unnest(bindparam(f"all_{name}", type_=ARRAY(columns[name].type))) for name in names)
    return _append(insert.from_select(names, select(*arrays)))


@cache
def _append(insert: Any) -> Executable:
    joined = cast(insert.table.c.data.op("||")(insert.excluded.data), LargeBinary)  # SQLite's || gives text
    statement: Executable = insert.on_conflict_do_update(index_elements=insert.table.primary_key, set_={"data": joined})
    return statement
