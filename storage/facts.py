"""Reading and writing facts and the statements behind them. `akira.memory.facts` keeps the two in step."""

from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import Select, and_, bindparam, delete, exists, func, insert, select, update

from akira.state.facts import Statement, StoredFact, Version
from akira.storage.packed import batches
from akira.storage.sql import Tx, unindexed
from akira.storage.tables.directory import conversations
from akira.storage.tables.facts import fact_statements, fact_terms, facts
from akira.storage.tables.journal import messages

_fact, _said, _term = facts.c, fact_statements.c, fact_terms.c
_COLUMNS = select(*(_fact[field.name] for field in fields(StoredFact)))
_FACTS = _COLUMNS.where(_fact.room == bindparam("room"))
_AMONG_KEYS = _fact.key.in_(bindparam("keys", expanding=True))
_OF_PERSON = _FACTS.where(_fact.person == bindparam("person")).order_by(_fact.first_said_at, _fact.key)
_OF_SLOT = _OF_PERSON.where(_fact.slot == bindparam("slot"))
_AT_STAKE = _OF_SLOT.where(_fact.superseded_at.is_(None) | _fact.sense.in_(bindparam("senses", expanding=True)))
_BY_KEYS = _COLUMNS.where(_AMONG_KEYS, unindexed(_fact.room) == bindparam("room"))
_STATEMENTS = (
    select(*(_said[field.name] for field in fields(Statement)))
    .where(_said.room == bindparam("room"), _said.person == bindparam("person"))
    .order_by(_said.said_at, _said.message.nulls_last(), _said.key)
)
_STATEMENTS_OF_SLOT = _STATEMENTS.where(_said.slot == bindparam("slot"))
_STATEMENTS_SINCE = _STATEMENTS_OF_SLOT.where(_said.said_at >= bindparam("since"))
_SAME_SLOT = and_(_fact.room == _said.room, _fact.person == _said.person, _fact.slot == _said.slot)
_STATED_IN = _FACTS.join(fact_statements, and_(_SAME_SLOT, _fact.sense == _said.sense)).where(
    _said.room == bindparam("room"), _said.message.in_(bindparam("keys", expanding=True))
)
_SPEAKERS = select(conversations.c.person, func.coalesce(conversations.c.name, conversations.c.user_id)).where(
    conversations.c.room == bindparam("room"), conversations.c.person.in_(bindparam("people", expanding=True))
)
_MATCHES = select(_term.fact, _term.term).where(
    _term.room == bindparam("room"),
    _term.person.in_(bindparam("people", expanding=True)),
    _term.term.in_(bindparam("terms", expanding=True)),
)
_USE = (
    update(facts)
    .where(_AMONG_KEYS, unindexed(_fact.room) == bindparam("in_room"))
    .where(_fact.used_at < bindparam("at"))
    .values(used_at=bindparam("at"))
)


def of_person(tx: Tx, room: int, person: int) -> list[StoredFact]:
    """A person's facts of every status, oldest first."""
    return _read(tx, _OF_PERSON, StoredFact, room=room, person=person)


def of_slot(tx: Tx, room: int, person: int, slot: str) -> list[StoredFact]:
    return _read(tx, _OF_SLOT, StoredFact, room=room, person=person, slot=slot)


def at_stake(tx: Tx, room: int, person: int, slot: str, senses: Collection[str]) -> list[StoredFact]:
    """What new statements of these senses can change: the slot's current facts, and past ones that they restate."""
    found = {
        fact.key: fact
        for batch in batches(senses)
        for fact in _read(tx, _AT_STAKE, StoredFact, room=room, person=person, slot=slot, senses=batch)
    }
    return list(found.values())


def by_keys(tx: Tx, room: int, keys: Collection[int]) -> list[StoredFact]:
    """Facts of anyone in the room: the caller decides whose may be shown."""
    return [fact for batch in batches(keys) for fact in _read(tx, _BY_KEYS, StoredFact, room=room, keys=batch)]


def stated_in(tx: Tx, room: int, message_keys: Collection[int]) -> list[StoredFact]:
    return [fact for keys in batches(message_keys) for fact in _read(tx, _STATED_IN, StoredFact, room=room, keys=keys)]


def speakers(tx: Tx, room: int, people: Collection[int]) -> dict[int, str]:
    """What to call these people in this room."""
    return dict(tx.execute(_SPEAKERS, {"room": room, "people": list(people)}).all()) if people else {}


def matches(tx: Tx, room: int, people: Collection[int], terms: Collection[str]) -> dict[int, set[str]]:
    """Which of `terms` each current fact of these people is indexed under, by fact key."""
    found: dict[int, set[str]] = {}
    for batch in batches(terms):
        for key, term in tx.execute(_MATCHES, {"room": room, "people": list(people), "terms": batch}):
            found.setdefault(key, set()).add(term)
    return found


def add(tx: Tx, room: int, version: Version) -> int:
    key: int = tx.execute(insert(facts).returning(_fact.key), {"room": room, **_row(version, Version)}).scalar_one()
    return key


def replace(tx: Tx, room: int, key: int, version: Version) -> None:
    tx.execute(update(facts).where(_fact.room == room, _fact.key == key), _row(version, Version))
    tx.execute(delete(fact_terms).where(_term.fact == key))


def index(tx: Tx, room: int, person: int, key: int, terms: Collection[str]) -> None:
    if terms:
        tx.execute(insert(fact_terms), [{"room": room, "person": person, "term": term, "fact": key} for term in terms])


def remove(tx: Tx, room: int, keys: Collection[int]) -> None:
    for batch in batches(keys):
        tx.execute(delete(facts).where(_fact.room == room, _fact.key.in_(batch)))
        tx.execute(delete(fact_terms).where(_term.room == room, _term.fact.in_(batch)))


def note_use(tx: Tx, room: int, keys: Collection[int], at: datetime) -> None:
    if keys:
        tx.execute(_USE, {"in_room": room, "keys": list(keys), "at": at})


def statements(tx: Tx, room: int, person: int, slot: str | None = None) -> list[Statement]:
    """What a person has stated, of one slot or of all, in the order sent."""
    if slot is None:
        return _read(tx, _STATEMENTS, Statement, room=room, person=person)
    return _read(tx, _STATEMENTS_OF_SLOT, Statement, room=room, person=person, slot=slot)


def statements_since(tx: Tx, room: int, person: int, slot: str, since: datetime) -> list[Statement]:
    return _read(tx, _STATEMENTS_SINCE, Statement, room=room, person=person, slot=slot, since=since)


def source_ids(tx: Tx, room: int, person: int) -> dict[tuple[str, str], list[str]]:
    """The ids of the messages that affirm each of a person's facts, oldest first, by slot and sense."""
    query = (
        select(_said.slot, _said.sense, messages.c.id)
        .join(messages, messages.c.key == _said.message)
        .where(_said.room == room, _said.person == person, ~_said.denies)
        .order_by(_said.said_at, _said.key)
    )
    found: dict[tuple[str, str], list[str]] = {}
    for slot, sense, message_id in tx.execute(query):
        found.setdefault((slot, sense), []).append(message_id)
    return found


def add_statements(tx: Tx, room: int, said: Sequence[Statement]) -> None:
    tx.execute(insert(fact_statements), [{"room": room, **_row(statement, Statement)} for statement in said])


def remove_statements_of(tx: Tx, room: int, message_keys: Collection[int]) -> set[tuple[int, str]]:
    """Remove what these messages stated. Returns the people and slots concerned."""
    removal = delete(fact_statements).where(_said.room == room).returning(_said.person, _said.slot)
    return {
        (person, slot)
        for batch in batches(message_keys)
        for person, slot in tx.execute(removal.where(_said.message.in_(batch)))
    }


def remove_statements_in(tx: Tx, room: int, person: int, slot: str, senses: Collection[str] | None = None) -> None:
    removal = delete(fact_statements).where(_said.room == room, _said.person == person, _said.slot == slot)
    tx.execute(removal if senses is None else removal.where(_said.sense.in_(senses)))


def detach(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    """These messages are going, but their facts stay."""
    for batch in batches(message_keys):
        theirs = and_(_said.room == room, _said.message.in_(batch))
        # A withdrawal matters only while there is a fact for it to hold down.
        tx.execute(delete(fact_statements).where(theirs, ~exists().where(_SAME_SLOT)))
        tx.execute(update(fact_statements).where(theirs).values(message=None))


def _read(tx: Tx, query: Select[Any], kind: type[Any], **values: Any) -> list[Any]:
    return [kind(**{**row, "tags": tuple(row["tags"])}) for row in tx.execute(query, values).mappings()]


def _row(value: Any, kind: type[Any]) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in fields(kind)}
