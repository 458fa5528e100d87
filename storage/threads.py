"""Which conversation each LangGraph thread belongs to, so that no other uses it and erasure finds it."""

from typing import NamedTuple

from sqlalchemy import bindparam, delete, select

from akira.storage.sql import Tx, upsert
from akira.storage.tables.directory import threads


class Thread(NamedTuple):
    id: str
    room: int
    person: int
    held_elsewhere: bool


_BY_ID = select(threads).where(threads.c.id == bindparam("id"))


def find(tx: Tx, thread_id: str) -> Thread | None:
    row = tx.execute(_BY_ID, {"id": thread_id}).first()
    return Thread(*row) if row else None


def in_room(tx: Tx, room: int) -> list[Thread]:
    return [Thread(*row) for row in tx.execute(select(threads).where(threads.c.room == room))]


def bind(tx: Tx, thread: Thread) -> None:
    tx.execute(upsert(tx, threads, "room", "person", "held_elsewhere"), thread._asdict())


def unbind(tx: Tx, thread_id: str) -> None:
    tx.execute(delete(threads).where(threads.c.id == thread_id))
