"""Which background passes are due. A job says only where to look; each pass keeps its own cursor."""

from collections.abc import Collection
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Executable, and_, bindparam, delete, func, or_, select, update

from akira.storage.sql import Tx, dialect_insert
from akira.storage.tables.journal import jobs

_SOME = (
    select(jobs.c.kind, jobs.c.room, jobs.c.person)
    .where(jobs.c.kind.in_(bindparam("kinds", expanding=True)))
    .limit(bindparam("limit"))
)
_STARTED = _SOME.where(jobs.c.due_at.is_(None))
_COME = _SOME.where(jobs.c.due_at <= bindparam("now")).order_by(jobs.c.due_at)

NO_ROOM = 0
"""In place of a room, for work on the whole database."""


class Job(NamedTuple):
    kind: str
    room: int
    person: int
    """WHOLE_ROOM for work that is the room's."""


def schedule(tx: Tx, job: Job, due_at: datetime) -> None:
    """Ask for a pass no later than `due_at`. Requests coalesce, and none cuts short the pause after a failure."""
    if tx.scalar(_schedule(dialect_insert(tx, jobs)), {**job._asdict(), "due_at": due_at}):
        tx.info["new_work"] = True


def due(tx: Tx, now: datetime, limit: int, kinds: Collection[str]) -> list[Job]:
    """Two searches, because with OR and ORDER BY the database reads every job that is still to come."""
    values = {"now": now, "limit": limit, "kinds": list(kinds)}
    return [Job(*row) for query in (_STARTED, _COME) for row in tx.execute(query, values)]


def backlog(tx: Tx, now: datetime) -> int:
    waiting = or_(_ready(now), jobs.c.failures > 0)
    return tx.execute(select(func.count()).select_from(jobs).where(waiting)).scalar_one()


def hurry_failed(tx: Tx, now: datetime) -> None:
    tx.execute(update(jobs).where(jobs.c.failures > 0, jobs.c.due_at > now).values(due_at=now))


def any_of(tx: Tx, kind: str) -> bool:
    return tx.scalar(select(jobs.c.room).where(jobs.c.kind == kind).limit(1)) is not None


def hurry(tx: Tx, kind: str, now: datetime) -> None:
    """Bring forward the jobs that were only waiting for others of their kind to join them."""
    tx.execute(update(jobs).where(jobs.c.kind == kind, jobs.c.due_at > now).values(due_at=now))


def start(tx: Tx, job: Job, now: datetime) -> int | None:
    """Mark the job as running and return how often it has failed; None if another worker did it meanwhile."""
    started = update(jobs).where(_is(job), _ready(now)).values(due_at=None).returning(jobs.c.failures)
    failures: int | None = tx.scalar(started)
    return failures


def finish(tx: Tx, job: Job) -> None:
    """Drop the job, unless it was asked for again while it ran."""
    tx.execute(delete(jobs).where(_is(job), jobs.c.due_at.is_(None)))
    tx.execute(update(jobs).where(_is(job)).values(failures=0))


def fail(tx: Tx, job: Job, retry_at: datetime) -> None:
    tx.execute(update(jobs).where(_is(job)).values(due_at=retry_at, failures=jobs.c.failures + 1))


def _ready(now: datetime) -> ColumnElement[bool]:
    """Jobs whose time has come, and those that were started: their worker may have died."""
    return or_(jobs.c.due_at <= now, jobs.c.due_at.is_(None))


def _is(job: Job) -> ColumnElement[bool]:
    return and_(jobs.c.kind == job.kind, jobs.c.room == job.room, jobs.c.person == job.person)


@cache
def _schedule(statement: Any) -> Executable:
    sooner = and_(statement.excluded.due_at < jobs.c.due_at, jobs.c.failures == 0)
    scheduled: Executable = statement.on_conflict_do_update(
        index_elements=list(jobs.primary_key),
        set_={"due_at": statement.excluded.due_at},
        where=or_(jobs.c.due_at.is_(None), sooner),
    ).returning(jobs.c.kind)
    return scheduled
