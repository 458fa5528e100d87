"""Keeping facts in step with the statements that they follow from.

Which fact of a slot is current follows from playing the slot's statements through, so it depends on when things were
sent, and never on the order in which they arrived or were removed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import NamedTuple

from akira.language.terms import terms
from akira.memory.facts.tags import kind_of, tag_terms
from akira.state.facts import Statement, StoredFact, Version
from akira.storage import facts as stored
from akira.storage import vectors
from akira.storage.sql import Tx

PERMANENT_KINDS = frozenset({"name", "nickname", "allergy"})


class Settled(NamedTuple):
    superseded: list[StoredFact]
    """Facts that were current, and are history now."""
    removed: int


class Line(NamedTuple):
    """A fact and its older versions."""

    versions: list[StoredFact]
    """Oldest first."""
    messages: list[int]
    """The keys of the messages that affirm or withdraw any of them."""
    senses: set[str]


def record(tx: Tx, room: int, said: Sequence[Statement], used_at: datetime | None = None) -> list[Statement]:
    """Store statements. Returns those that put an end to a current fact."""
    # A withdrawal is no fact, so its words need not be kept.
    stored.add_statements(tx, room, [replace(each, text="", value="") if each.denies else each for each in said])
    by_slot = defaultdict(list)
    for each in sorted(said, key=lambda each: each.said_at):
        by_slot[each.person, each.slot].append(each)
    return [new[-1] for new in by_slot.values() if _take_in(tx, room, new, used_at).superseded]


def withdraw(tx: Tx, room: int, message_keys: Collection[int]) -> int:
    """Take back what these messages stated. Returns how many facts went with it."""
    slots = stored.remove_statements_of(tx, room, message_keys) if message_keys else set()
    return sum(settle(tx, room, person, slot).removed for person, slot in sorted(slots))


def line(tx: Tx, room: int, fact: StoredFact) -> Line:
    older = [
        other
        for other in stored.of_slot(tx, room, fact.person, fact.slot)
        if other.key == fact.key or (other.superseded_at and other.first_said_at <= fact.said_at)
    ]
    said = stored.statements(tx, room, fact.person, fact.slot)
    about = [each for each in said if any(_is_about(each, version.sense) for version in older)]
    keys = dict.fromkeys(each.message for each in about if each.message is not None)
    return Line(older, list(keys), {each.sense for each in about})


def drop(tx: Tx, room: int, keys: Collection[int]) -> int:
    """Delete these facts with their older versions, so that none is revived. Returns how many went."""
    doomed = stored.by_keys(tx, room, keys)
    for fact, senses in [(fact, line(tx, room, fact).senses) for fact in doomed]:
        stored.remove_statements_in(tx, room, fact.person, fact.slot, senses)
    slots = {(fact.person, fact.slot) for fact in doomed}
    removed = sum(settle(tx, room, person, slot).removed for person, slot in slots)
    for person, slot in slots:
        if not stored.of_slot(tx, room, person, slot):  # a withdrawal would still name the slot
            stored.remove_statements_in(tx, room, person, slot)
    return removed


def resettle(tx: Tx, room: int, person: int) -> None:
    """Bring a person's facts in step again, after rows were moved to them from another person or room."""
    for slot in {each.slot for each in stored.statements(tx, room, person)}:
        settle(tx, room, person, slot)


def settle(tx: Tx, room: int, person: int, slot: str, used_at: datetime | None = None) -> Settled:
    """Make a slot's facts what its statements add up to. A current one counts as used at `used_at`, if given."""
    wanted = versions(stored.statements(tx, room, person, slot))
    return _rewrite(tx, room, stored.of_slot(tx, room, person, slot), wanted, used_at)


def versions(said: Iterable[Statement], before: Iterable[Version] = ()) -> dict[str, Version]:
    """Play a slot's statements through, in the order sent. Returns its versions by sense."""
    found = {version.sense: version for version in before}
    current = {sense for sense, version in found.items() if not version.superseded_at}
    for statement in said:
        for sense in [sense for sense in current if _ends(statement, sense)]:
            found[sense] = replace(found[sense], superseded_at=statement.said_at)
            current.remove(sense)
        if not statement.denies:
            found[statement.sense] = _restated(found.get(statement.sense), statement)
            current.add(statement.sense)
    return found


def _take_in(tx: Tx, room: int, new: Sequence[Statement], used_at: datetime | None) -> Settled:
    """Settle the slot of `new`, which is stored and in order. Its past is played again only if some were sent late."""
    person, slot = new[0].person, new[0].slot
    latest = stored.statements_since(tx, room, person, slot, new[0].said_at)
    if len(latest) > len(new):
        return settle(tx, room, person, slot, used_at)
    facts = stored.at_stake(tx, room, person, slot, {each.sense for each in new})
    return _rewrite(tx, room, facts, versions(latest, facts), used_at)


def _rewrite(
    tx: Tx, room: int, facts: Iterable[StoredFact], wanted: dict[str, Version], used_at: datetime | None
) -> Settled:
    if used_at:
        wanted = {sense: _used(version, used_at) for sense, version in wanted.items()}
    superseded, gone = [], []
    for fact in facts:
        version = wanted.pop(fact.sense, None)
        if version is None:
            gone.append(fact.key)
            continue
        if version.superseded_at and not fact.superseded_at:
            superseded.append(fact)
        _update(tx, room, fact, replace(version, used_at=max(version.used_at, fact.used_at)))
    stored.remove(tx, room, gone)
    vectors.remove(tx, room, "fact", gone)
    for version in wanted.values():
        stored.index(tx, room, version.person, stored.add(tx, room, version), _index_terms(version))
    return Settled(superseded, len(gone))


def _ends(statement: Statement, sense: str) -> bool:
    if not statement.denies:
        return statement.sense != sense and not statement.adds
    denied, held = set(statement.sense.split()), set(sense.split())
    return denied <= held or held <= denied


def _is_about(statement: Statement, sense: str) -> bool:
    return bool(statement.sense) and _ends(statement, sense) if statement.denies else statement.sense == sense


def _restated(earlier: Version | None, statement: Statement) -> Version:
    version = Version(
        person=statement.person,
        slot=statement.slot,
        sense=statement.sense,
        text=statement.text,
        value=statement.value,
        tags=statement.tags,
        origin=statement.origin,
        permanent=statement.origin == "manual" or kind_of(statement.slot) in PERMANENT_KINDS,
        first_said_at=statement.said_at,
        said_at=statement.said_at,
        superseded_at=None,
        used_at=statement.said_at,
    )
    if earlier is None:
        return version
    # "Sou enfermeira" confirms "sou enfermeira pediátrica", and should not replace it.
    if (
        statement.origin != "manual"
        and not earlier.superseded_at
        and set(terms(statement.text)) <= set(terms(earlier.text))
    ):
        version = replace(version, text=earlier.text, value=earlier.value)
    return replace(
        version,
        tags=tuple(dict.fromkeys(earlier.tags + version.tags)),
        origin="manual" if earlier.origin == "manual" else version.origin,
        permanent=earlier.permanent or version.permanent,
        first_said_at=earlier.first_said_at,
    )


def _used(version: Version, at: datetime) -> Version:
    return version if version.superseded_at else replace(version, used_at=max(version.used_at, at))


def _update(tx: Tx, room: int, fact: StoredFact, version: Version) -> None:
    if any(getattr(version, field.name) != getattr(fact, field.name) for field in fields(Version)):
        if version.text != fact.text:
            vectors.remove(tx, room, "fact", [fact.key])
        stored.replace(tx, room, fact.key, version)
        stored.index(tx, room, fact.person, fact.key, _index_terms(version))


def _index_terms(version: Version) -> set[str]:
    return set() if version.superseded_at else {*terms(version.text), *tag_terms(version.tags)}
