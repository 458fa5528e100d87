"""What every query module shares."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Connection,
    Dialect,
    Executable,
    LargeBinary,
    Table,
    Text,
    TypeDecorator,
    bindparam,
    cast,
    delete,
    func,
    literal_column,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

Tx = Connection
"""An open transaction, from `Database.read` or `Database.write`."""


@cache
def _insert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


@cache
def _insert_missing(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return _insert(dialect, table).on_conflict_do_nothing()


@cache
def _upsert(dialect: str, table: Table, columns: tuple[str, ...]) -> sqlite.Insert | postgresql.Insert:
    insert = _insert(dialect, table)
    changes = {name: insert.excluded[name] for name in columns}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)


def dialect_insert(tx: Tx, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return _insert(tx.dialect.name, table)


def insert_missing(tx: Tx, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that passes over rows which are there already."""
    return _insert_missing(tx.dialect.name, table)


def upsert(tx: Tx, table: Table, *columns: str) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that overwrites `columns` where the primary key is there already."""
    return _upsert(tx.dialect.name, table, columns)


class _Numbers(TypeDecorator[Iterable[int]]):
    impl = Text
    cache_ok = True

    def load_dialect_impl(self, dialect: Dialect) -> Any:
        return Text() if dialect.name == "sqlite" else postgresql.ARRAY(BigInteger)

    def process_bind_param(self, value: Iterable[int] | None, dialect: Dialect) -> Any:
        return json.dumps(list(value or ())) if dialect.name == "sqlite" else list(value or ())


class _Among(FunctionElement[Any]):
    inherit_cache = True


@compiles(_Among)
def _among_as_sql(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, numbers = (compiler.process(each, **options) for each in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({numbers}))"
    return f"{column} = ANY ({numbers})"


def among(column: ColumnElement[int], numbers: str | Iterable[int]) -> ColumnElement[bool]:
    """An IN clause for some numbers, or for the parameter of this name. The list is one value, so it may be of any
    length, and the database plans the statement once.
    """
    given = bindparam(numbers, type_=_Numbers) if isinstance(numbers, str) else bindparam(None, list(numbers), _Numbers)
    return _Among(column, given)


def unindexed(column: ColumnElement[int]) -> ColumnElement[int]:
    """For a condition that only checks. SQLite might otherwise search by it, and read a whole room for a few keys."""
    return column + literal_column("0")


def mark(tx: Tx, *parts: str | int) -> bytes:
    """A hash of `parts` under this database's own key: it recognises a value again without holding it."""
    return hashlib.blake2b(json.dumps(parts).encode(), key=tx.info["secret"], digest_size=16).digest()


T = TypeVar("T")
Rows = Mapping[tuple[int, ...], bytes]
"""Data by primary key."""

VALUES_PER_STATEMENT = 5000


def append_packed(tx: Tx, table: Table, rows: Rows) -> None:
    if len(rows) > 1 and tx.dialect.name == "postgresql":  # one statement over arrays costs a server far less
        columns = zip(*((*key, data) for key, data in rows.items()), strict=True)
        arrays = {f"all_{name}": list(values) for name, values in zip(_names(table), columns, strict=True)}
        tx.execute(_append_arrays(dialect_insert(tx, table)), arrays)
    elif rows:
        tx.execute(_appending(dialect_insert(tx, table)), _parameters(table, rows))


def replace_packed(tx: Tx, table: Table, rows: Rows) -> None:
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
    return _appending(insert.from_select(names, select(*arrays)))


@cache
def _appending(insert: Any) -> Executable:
    joined = cast(insert.table.c.data.op("||")(insert.excluded.data), LargeBinary)  # SQLite's || gives text
    statement: Executable = insert.on_conflict_do_update(index_elements=insert.table.primary_key, set_={"data": joined})
    return statement
