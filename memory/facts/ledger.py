"""Keeping facts in step with the statements that they follow from.

Which fact of a slot is current follows from playing the slot's statements through, so it depends on when things were
sent, and never on the order in which they arrived or were removed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from akira.language.terms import terms
from akira.memory.facts.clauses import Claim
from akira.memory.facts.tags import kind_of, tag_terms
from akira.state.memories import Denial, Memory, Source, StoredFact
from akira.state.views import FactOrigin
from akira.storage import memories
from akira.storage.sql import Tx

PERMANENT_KINDS = frozenset({"name", "nickname", "allergy"})
IN_A_SLOT: tuple[type[Memory], ...] = (StoredFact, Denial)


class Statement(NamedTuple):
    """A claim, with who made it, where and when."""

    claim: Claim
    person: int
    message: int | None
    span: tuple[int, int] | None
    said_at: datetime
    origin: FactOrigin

    @property
    def source(self) -> Source:
        """A denial is no fact, so its words are not kept."""
        claim = self.claim
        wording = {
            "text": claim.text,
            "value": claim.value,
            "tags": claim.tags,
            "adds": claim.adds,
            "origin": self.origin,
        }
        return Source(self.message, "states", self.span, self.said_at, None if claim.denies else wording)


class History(NamedTuple):
    """A fact and its older versions."""

    versions: list[StoredFact]
    """Oldest first."""
    messages: list[int]
    """The keys of the messages that affirm or deny any of them."""
    keys: set[int]
    """Of the versions and of their denials."""


def record(tx: Tx, room: int, said: Sequence[Statement], used_at: datetime | None = None) -> list[Claim]:
    """Store statements. Returns the claims that put an end to a current fact."""
    by_slot = defaultdict(list)
    for each in sorted(said, key=lambda each: each.said_at):
        by_slot[each.person, each.claim.slot].append(each)
    return [new[-1].claim for new in by_slot.values() if _take_in(tx, room, new, used_at)]


def unlearn(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    """Take back what these messages stated. What they had replaced is current again."""
    for person, slot in sorted(
        {(item.person, item.slot) for item in memories.erase(tx, room, message_keys, ["states"])}
    ):
        _settle(tx, room, person, slot)


def detach(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    """These messages are going, and their facts stay."""
    denials = [denial for _, denial in memories.from_messages(tx, room, Denial, message_keys)]
    memories.detach(tx, message_keys)
    for person, slot in {(denial.person, denial.slot) for denial in denials}:
        _drop_idle_denials(tx, room, person, slot)


def history(tx: Tx, room: int, fact: StoredFact) -> History:
    items = memories.of_slot(tx, room, IN_A_SLOT, fact.person, fact.slot)
    older = [
        other
        for other in items
        if isinstance(other, StoredFact)
        and (other.key == fact.key or (not other.is_current and other.first_said_at <= fact.said_at))
    ]
    denials = [each for each in items if isinstance(each, Denial) and each.sense]
    keys = {each.key for each in older} | {each.key for each in denials if any(_denies(each, old) for old in older)}
    messages = dict.fromkeys(key for some in memories.sources(tx, keys, "states").values() for key in some)
    return History(older, list(messages), keys)


def drop(tx: Tx, room: int, doomed: Collection[StoredFact]) -> None:
    """Delete these facts with their older versions, so that none is revived."""
    memories.remove(tx, {key for fact in doomed for key in history(tx, room, fact).keys})
    for person, slot in {(fact.person, fact.slot) for fact in doomed}:
        _settle(tx, room, person, slot)
        _drop_idle_denials(tx, room, person, slot)


def drop_all(tx: Tx, room: int, person: int) -> None:
    memories.remove(tx, [item.key for view in IN_A_SLOT for item in memories.of_person(tx, room, view, person)])


def resettle(tx: Tx, room: int, person: int) -> None:
    """Bring a person's facts in step again, after items were moved to them from another person or room."""
    first: dict[tuple[str, str, str], Memory] = {}
    for item in (item for view in IN_A_SLOT for item in memories.of_person(tx, room, view, person)):
        if (kept := first.setdefault((item.VIEW, item.slot, item.sense), item)) is not item:
            memories.merge(tx, item, into=kept)
    for slot in {item.slot for item in first.values()}:
        _settle(tx, room, person, slot)


def _take_in(tx: Tx, room: int, new: Sequence[Statement], used_at: datetime | None) -> bool:
    """Store one slot's statements, and say whether they ended a fact. Its past is played again only for a late one."""
    person, slot = new[0].person, new[0].claim.slot
    at_stake = memories.of_slot(tx, room, IN_A_SLOT, person, slot, {each.claim.sense for each in new})
    items, sources = {(isinstance(item, Denial), item.sense): item for item in at_stake}, []
    for each in new:
        if (name := (each.claim.denies, each.claim.sense)) not in items:
            items[name] = _add(tx, room, each)
        sources.append((items[name].key, each.source))
    memories.add_sources(tx, sources)
    before = [item for item in at_stake if isinstance(item, StoredFact)]
    latest = memories.said_of_slot(tx, room, IN_A_SLOT, person, slot, since=new[0].said_at)
    if len(latest) > len(new):
        after = _settle(tx, room, person, slot, used_at)
    else:
        after = _play(tx, room, latest, before, used_at)
    return any(fact.is_current and not after[fact.key].is_current for fact in before)


def _add(tx: Tx, room: int, first: Statement) -> Memory:
    claim = first.claim
    item = Denial(person=first.person, slot=claim.slot, sense=claim.sense, origin=first.origin, said_at=first.said_at)
    if claim.denies:
        return memories.add(tx, room, item)
    fact = _as_stated(item, first.source)
    return memories.add(tx, room, fact, terms=_index_terms(fact))


def _settle(tx: Tx, room: int, person: int, slot: str, used_at: datetime | None = None) -> dict[int, StoredFact]:
    """Make a slot's facts what all its statements add up to."""
    settled = _play(tx, room, memories.said_of_slot(tx, room, IN_A_SLOT, person, slot), (), used_at)
    for fact in (fact for fact in settled.values() if fact.is_current):  # a removal or a move may have revived it
        memories.index(tx, room, fact, _index_terms(fact))
    return settled


def _play(
    tx: Tx, room: int, said: Sequence[tuple[Source, Memory]], before: Iterable[StoredFact], used_at: datetime | None
) -> dict[int, StoredFact]:
    """Apply statements in the order sent, and store what changed. A current fact counts as used at `used_at`."""
    found = {fact.key: fact for fact in before}
    stored = found | {item.key: item for _, item in said if isinstance(item, StoredFact)}
    current = {key for key, fact in found.items() if fact.is_current}
    for source, item in said:
        for key in [key for key in current if _ends(item, source, found[key])]:
            found[key] = replace(found[key], replaced_by=item.key, replaced_at=source.said_at)
            current.remove(key)
        if isinstance(item, StoredFact):
            found[item.key] = _restated(found.get(item.key), _as_stated(item, source))
            current.add(item.key)
    for key, fact in found.items():
        old = stored[key]
        fact = replace(
            fact, used_at=max(fact.used_at, old.used_at, used_at if used_at and key in current else old.used_at)
        )
        if fact != old:
            memories.save(tx, fact)
            if _index_terms(fact) != _index_terms(old):
                memories.index(tx, room, fact, _index_terms(fact))
    return found


def _drop_idle_denials(tx: Tx, room: int, person: int, slot: str) -> None:
    """A denial names its slot, so it is kept only while it has a fact to hold down."""
    items = memories.of_slot(tx, room, IN_A_SLOT, person, slot)
    if not any(isinstance(item, StoredFact) for item in items):
        memories.remove(tx, [item.key for item in items])


def _ends(item: Memory, source: Source, fact: StoredFact) -> bool:
    if source.wording is None:
        return _denies(item, fact)
    return item.key != fact.key and not source.wording["adds"]


def _denies(denial: Memory, fact: StoredFact) -> bool:
    denied, held = set(denial.sense.split()), set(fact.sense.split())
    return denied <= held or held <= denied


def _as_stated(item: Memory, source: Source) -> StoredFact:
    """The fact as it would be if this statement were its only one."""
    wording, at = source.wording or {}, source.said_at or item.said_at
    return StoredFact(
        key=item.key,
        person=item.person,
        slot=item.slot,
        sense=item.sense,
        text=wording["text"],
        value=wording["value"],
        tags=tuple(wording["tags"]),
        origin=wording["origin"],
        permanent=wording["origin"] == "manual" or kind_of(item.slot) in PERMANENT_KINDS,
        first_said_at=at,
        said_at=at,
        used_at=at,
    )


def _restated(earlier: StoredFact | None, fact: StoredFact) -> StoredFact:
    if earlier is None:
        return fact
    # "Sou enfermeira" confirms "sou enfermeira pediátrica", and should not replace it.
    if fact.origin != "manual" and earlier.is_current and set(terms(fact.text)) <= set(terms(earlier.text)):
        fact = replace(fact, text=earlier.text, value=earlier.value)
    return replace(
        fact,
        tags=tuple(dict.fromkeys(earlier.tags + fact.tags)),
        origin="manual" if earlier.origin == "manual" else fact.origin,
        permanent=earlier.permanent or fact.permanent,
        first_said_at=earlier.first_said_at,
    )


def _index_terms(fact: StoredFact) -> set[str]:
    return {*terms(fact.text), *tag_terms(fact.tags)} if fact.is_current else set()
