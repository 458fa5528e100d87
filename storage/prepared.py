"""A SQLite connection that remembers how it ran each statement.

A turn runs about fifty small statements. SQLAlchemy's general path costs ten times what SQLite then spends on each,
so a statement object that comes a second time is compiled once more, by SQLAlchemy, and from then on bound here.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import BindParameter, Connection, Dialect, IteratorResult, Select, UpdateBase
from sqlalchemy.engine.result import SimpleResultMetaData
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import TupleType

Convert = Callable[[Any], Any] | None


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
        self._parameters = [
            _Parameter(
                name,
                defaults.get(name, bind.effective_value),
                bind.type.dialect_impl(dialect).bind_processor(dialect),
                bind.expanding,
            )
            for name in compiled.positiontup or ()
            for bind in [compiled.binds[name]]
        ]
        columns = statement.exported_columns
        converters = [column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns]
        self._converters = [(place, convert) for place, convert in enumerate(converters) if convert]
        self._columns = SimpleResultMetaData([str(key) for key in columns.keys()])  # noqa: SIM118 (not a mapping)

    def run(self, driver: Any, batch: Sequence[Mapping[str, Any]]) -> _Result:
        rows, changed = [], 0
        for values in batch:
            cursor = driver.execute(*self._bound(values))
            rows += cursor.fetchall()
            changed += cursor.rowcount
        result = _Result(self._columns, map(self._converted, rows) if self._converters else iter(rows))
        result.rowcount = changed
        return result

    def _bound(self, values: Mapping[str, Any]) -> tuple[str, list[Any]]:
        sql = self._sql
        bound: list[Any] = []
        for name, default, convert, is_list in self._parameters:
            value = values.get(name, default)
            if is_list:
                sql = sql.replace(f"__[POSTCOMPILE_{name}]", ",".join("?" * len(value)))
                bound.extend(map(convert, value) if convert else value)
            else:
                bound.append(convert(value) if convert else value)
        return sql, bound

    def _converted(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        values = list(row)
        for place, convert in self._converters:
            values[place] = convert(values[place])
        return tuple(values)


Plans = WeakKeyDictionary[Any, dict[tuple[str, ...], _Plan | None]]
"""By statement, then by the names of the values that it came with."""


class PreparedConnection(Connection):
    plans: Plans

    def execute(self, statement: Any, parameters: Any = None, *, execution_options: Any = None) -> Any:
        batch = parameters if isinstance(parameters, list) else [parameters or {}]
        if batch and not execution_options and (plan := self._plan(statement, tuple(batch[0]))):
            return plan.run(self.connection.driver_connection, batch)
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


def _is_plain(bind: BindParameter[Any], name: str, given: tuple[str, ...]) -> bool:
    """Anything else, a missing value included, is left to SQLAlchemy."""
    return not (bind.literal_execute or isinstance(bind.type, TupleType) or (bind.required and name not in given))
