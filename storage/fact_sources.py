"""From messages to the facts that they stated."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import and_, bindparam, select

from akira.storage import packed
from akira.storage.sql import Tx
from akira.storage.tables.facts import fact_statements, facts

_said, _fact = fact_statements.c, facts.c
_STATED = fact_statements.join(
    facts, and_(*(_said[name] == _fact[name] for name in ("room", "person", "slot", "sense")))
)
_AFFIRMED = select(_said.message).select_from(_STATED).where(_said.room == bindparam("room"), ~_said.denies)
_OF_MESSAGES = _AFFIRMED.add_columns(_fact.key, _said.text, _said.value, _fact.superseded_at.is_not(None)).where(
    _said.message.in_(bindparam("keys", expanding=True))
)
_OF_FACTS = _AFFIRMED.with_only_columns(_fact.key, _said.message, _fact.origin).where(
    _fact.key.in_(bindparam("keys", expanding=True))
)
_newer = facts.alias("newer")
_SAME_SLOT = (_newer.c[name] == _fact[name] for name in ("room", "person", "slot"))
_REPLACING = (
    _OF_MESSAGES.with_only_columns(_said.message, _newer.c.key)
    .outerjoin(_newer, and_(*_SAME_SLOT, _newer.c.superseded_at.is_(None)))
    .where(_fact.superseded_at.is_not(None))
)


class Source(NamedTuple):
    fact: int
    text: str
    """The part of the message that stated it."""
    value: str
    superseded: bool


def of_messages(tx: Tx, room: int, keys: Collection[int]) -> dict[int, list[Source]]:
    found: dict[int, list[Source]] = {}
    for batch in packed.batches(keys):
        for message, *source in tx.execute(_OF_MESSAGES, {"room": room, "keys": batch}):
            found.setdefault(message, []).append(Source(*source))
    return found


def replacing(tx: Tx, room: int, keys: Collection[int]) -> dict[int, set[int]]:
    """For each of these messages that stated a fact since superseded, the keys of the facts that came after it."""
    found: dict[int, set[int]] = {}
    for batch in packed.batches(keys):
        for message, fact in tx.execute(_REPLACING, {"room": room, "keys": batch}):
            found.setdefault(message, set()).update([fact] if fact else [])
    return found


def superseded_in(tx: Tx, room: int, keys: Collection[int]) -> dict[int, list[str]]:
    """The parts of these messages that stated a fact since superseded."""
    stated = of_messages(tx, room, keys).items()
    return {key: old for key, sources in stated if (old := [each.text for each in sources if each.superseded])}


def of_facts(tx: Tx, room: int, keys: Collection[int]) -> list[tuple[int, int | None, str]]:
    """Each statement of these facts: the fact's key, the message's if there is one, and the fact's origin."""
    return [(*row,) for row in tx.execute(_OF_FACTS, {"room": room, "keys": list(keys)})] if keys else []
