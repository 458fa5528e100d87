"""The tokens that each hub's models have used, by day, and the unusable answers that a pass has paid for."""

from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Executable, delete, func, select

from akira.storage.jobs import Job
from akira.storage.sql import Tx, dialect_insert
from akira.storage.tables.hubs import bad_answers, token_use

SHARDS = 16
COUNTS = ("calls", "input_tokens", "output_tokens", "cached_tokens")

_use = token_use.c


class Use(NamedTuple):
    hub: str
    purpose: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int


def add(tx: Tx, hub: str, room: int, day: date, purpose: str, model: str, tokens: Mapping[str, int]) -> None:
    """Count one call."""
    row = {"hub": hub, "day": day, "purpose": purpose, "model": model, "shard": room % SHARDS}
    counts = {name: tokens.get(name, 0) for name in COUNTS} | {"calls": 1}
    tx.execute(_adding(dialect_insert(tx, token_use)), row | counts)


def spent(tx: Tx, hub: str, day: date, purpose: str) -> int:
    total = func.sum(_use.input_tokens + _use.output_tokens)
    return int(tx.scalar(select(total).where(_use.hub == hub, _use.day == day, _use.purpose == purpose)) or 0)


def hubs(tx: Tx) -> list[str]:
    return list(tx.scalars(select(_use.hub).distinct()))


def since(tx: Tx, hub: str, day: date) -> list[Use]:
    query = select(_use.purpose, _use.model, *(func.sum(_use[name]) for name in COUNTS))
    rows = tx.execute(query.where(_use.hub == hub, _use.day >= day).group_by(_use.purpose, _use.model))
    return sorted(Use(hub, purpose, model, *map(int, counts)) for purpose, model, *counts in rows)


def count_bad_answer(tx: Tx, job: Job) -> int:
    """Returns how many there have been in a row."""
    first = dialect_insert(tx, bad_answers).values(room=job.room, member=job.person, job=job.kind, count=1)
    one_more = {"count": bad_answers.c.count + 1}
    again = first.on_conflict_do_update(index_elements=list(bad_answers.primary_key), set_=one_more)
    count: int = tx.execute(again.returning(bad_answers.c.count)).scalar_one()
    return count


def clear_bad_answers(tx: Tx, job: Job) -> None:
    tx.execute(delete(bad_answers).filter_by(room=job.room, member=job.person, job=job.kind))


@cache
def _adding(statement: Any) -> Executable:
    sums = {name: _use[name] + statement.excluded[name] for name in COUNTS}
    adding: Executable = statement.on_conflict_do_update(index_elements=list(token_use.primary_key), set_=sums)
    return adding
