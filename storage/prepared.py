"""A connection that remembers how it ran each statement.

A turn runs about fifty small statements. SQLAlchemy's general path costs more than the database spends on each,
so a statement object that comes a second time is compiled once more, by SQLAlchemy, and from then on bound here.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import (
    BindParameter,
    Connection,
    Dialect,
    Engine,
    IteratorResult,
    PoolProxiedConnection,
    Select,
    UpdateBase,
)
from sqlalchemy.engine.result import SimpleResultMetaData
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import NullType, TupleType

Convert = Callable[[Any], Any] | None

# PostgreSQL takes a list as one array, so that the statement is the same for any length and the server plans it once.
_IN_LIST = re.compile(r"(NOT )?IN \(__\[POSTCOMPILE_(\w+)\]\)")


class _Parameter(NamedTuple):
    name: str
    default: Any
    convert: Convert
    is_list: bool


class _Result(IteratorResult[Any]):
    rowcount = 0


class _Plan:
    """It must not hold its statement, which is the weak key that it is found by."""

    def __init__(self, statement: Select[Any] | UpdateBase, compiled: SQLCompiler, dialect: Dialect) -> None:
        defaults = {column.key: getattr(column.default, "arg", None) for column in compiled.prefetch}
        self._sql = compiled.string
        self._by_name = not dialect.positional
        if self._by_name:
            self._sql = _IN_LIST.sub(lambda found: _any_of(compiled, found[2], negated=bool(found[1])), self._sql)
        self._has_odd_list = "POSTCOMPILE" in self._sql
        self._parameters = [
            _Parameter(
                name,
                defaults.get(name, bind.effective_value),
                bind.type.dialect_impl(dialect).bind_processor(dialect),
                bind.expanding,
            )
            for name in (compiled.bind_names.values() if self._by_name else compiled.positiontup or ())
            for bind in [compiled.binds[name]]
        ]
        columns = statement.exported_columns
        self._dialect, self._types = dialect, [column.type.dialect_impl(dialect) for column in columns]
        self._converters: list[tuple[int, Callable[[Any], Any]]] | None = None
        self._columns = SimpleResultMetaData([str(key) for key in columns.keys()])  # noqa: SIM118 (not a mapping)

    def run(self, pooled: PoolProxiedConnection, batch: Sequence[Mapping[str, Any]]) -> _Result:
        # A psycopg cursor that runs the same statement again keeps its converters.
        cursors, own = pooled.info.setdefault("cursors", {}), self._sql if self._by_name else ""
        if (cursor := cursors.get(own)) is None:
            cursor = cursors[own] = pooled.cursor()
        rows: list[Any] = []
        changed = 0
        if self._by_name and len(batch) > 1 and not self._types:
            cursor.executemany(self._sql, [self._bound(values)[1] for values in batch])  # in one round trip
            batch, changed = (), cursor.rowcount
        for values in batch:
            cursor.execute(*self._bound(values))
            rows += cursor.fetchall() if self._types else ()
            changed += cursor.rowcount
        if rows and self._converters is None:
            found = (
                each.result_processor(self._dialect, told[1])
                for each, told in zip(self._types, cursor.description, strict=True)
            )
            self._converters = [(place, convert) for place, convert in enumerate(found) if convert]
        result = _Result(self._columns, map(self._converted, rows) if self._converters else iter(rows))
        result.rowcount = changed
        return result

    def serves(self, batch: Sequence[object]) -> bool:
        """For PostgreSQL, SQLAlchemy keeps any list outside an IN, and batches of rows that each return something."""
        return not self._by_name or not (self._has_odd_list or (self._types and len(batch) > 1))

    def _bound(self, values: Mapping[str, Any]) -> tuple[str, list[Any] | dict[str, Any]]:
        sql = self._sql
        bound: list[Any] = []
        for name, default, convert, is_list in self._parameters:
            value = values.get(name, default)
            if not is_list:
                bound.append(convert(value) if convert else value)
            elif self._by_name:
                bound.append(list(map(convert, value) if convert else value))
            else:
                sql = sql.replace(f"__[POSTCOMPILE_{name}]", ",".join("?" * len(value)))
                bound.extend(map(convert, value) if convert else value)
        return sql, {
            each.name: value for each, value in zip(self._parameters, bound, strict=True)
        } if self._by_name else bound

    def _converted(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        values = list(row)
        for place, convert in self._converters or ():
            values[place] = convert(values[place])
        return tuple(values)


Plans = WeakKeyDictionary[Any, dict[tuple[str, ...], _Plan | None]]
"""By statement, then by the names of the values that it came with."""


class PreparedConnection(Connection):
    def __init__(self, engine: Engine, plans: Plans) -> None:
        super().__init__(engine)
        self.plans = plans
        self._own_info: dict[Any, Any] = {}

    @property
    def info(self) -> dict[Any, Any]:
        """This transaction's own notes. SQLAlchemy's would stay with the pooled connection."""
        return self._own_info

    def execute(self, statement: Any, parameters: Any = None, *, execution_options: Any = None) -> Any:
        batch = parameters if isinstance(parameters, list) else [parameters or {}]
        if batch and not execution_options and (plan := self._plan(statement, tuple(batch[0]))) and plan.serves(batch):
            return plan.run(self.connection, batch)
        return super().execute(statement, parameters, execution_options=execution_options)

    def scalar(self, statement: Any, parameters: Any = None, *, execution_options: Any = None) -> Any:
        return self.execute(statement, parameters, execution_options=execution_options).scalar()

    def _plan(self, statement: Any, names: tuple[str, ...]) -> _Plan | None:
        if not isinstance(statement, Select | UpdateBase):
            return None
        if (known := self.plans.get(statement)) is None:
            self.plans[statement] = {}  # most statements that are built on the spot never come again
            return None
        if names not in known:
            compiled: Any = statement.compile(dialect=self.dialect, column_keys=list(names))
            plain = all(_is_plain(bind, name, names) for bind, name in compiled.bind_names.items())
            known[names] = _Plan(statement, compiled, self.dialect) if plain else None
        return known[names]


def _any_of(compiled: SQLCompiler, name: str, *, negated: bool) -> str:
    element = compiled.binds[name].type.compile(compiled.dialect).partition(" COLLATE")[0]
    return f"{'!= ALL' if negated else '= ANY'} (%({name})s::{element}[])"


def _is_plain(bind: BindParameter[Any], name: str, given: tuple[str, ...]) -> bool:
    """Anything else, a missing value included, is left to SQLAlchemy."""
    is_odd_list = bind.expanding and isinstance(bind.type, TupleType | NullType)
    return not (bind.literal_execute or is_odd_list or (bind.required and name not in given))
