"""From messages to the facts that they stated."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import and_, bindparam, select

from akira.storage import packed
from akira.storage.sql import Tx
from akira.storage.tables.facts import fact_statements, facts

_said, _fact = fact_statements.c, facts.c
_OF_MESSAGES = (
    select(_said.message, _fact.key, _said.text, _fact.superseded_at.is_not(None))
    .join_from(
        fact_statements, facts, and_(*(_said[name] == _fact[name] for name in ("room", "person", "slot", "sense")))
    )
    .where(_said.room == bindparam("room"), _said.message.in_(bindparam("keys", expanding=True)), ~_said.denies)
)


class Source(NamedTuple):
    fact: int
    text: str
    """The part of the message that stated it."""
    superseded: bool


def of_messages(tx: Tx, room: int, keys: Collection[int]) -> dict[int, list[Source]]:
    found: dict[int, list[Source]] = {}
    for batch in packed.batches(keys):
        for message, fact, text, superseded in tx.execute(_OF_MESSAGES, {"room": room, "keys": batch}):
            found.setdefault(message, []).append(Source(fact, text, superseded))
    return found
