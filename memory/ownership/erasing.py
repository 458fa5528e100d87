"""Erasing a person, a room or a hub. Each room is one transaction; an erasure cut short can be run again."""

from collections.abc import Collection

from akira.memory import facts
from akira.memory.core import NOBODY, Core
from akira.memory.ownership.echoes import Loss
from akira.memory.ownership.masking import value_terms
from akira.memory.ownership.messages import values_of
from akira.memory.ownership.removal import announce, sweep, take_out
from akira.state.inputs import Conversation
from akira.state.ownership import Removed
from akira.storage import directory, journal, removal, wiping
from akira.storage import facts as stored_facts


def erase_user(core: Core, hub: str, user: str) -> Removed:
    with core.db.read() as tx:
        private, person = directory.find(tx, Conversation(user=user, hub=hub))
        user_ids = {user, *removal.user_ids(tx, person or NOBODY)}
        rooms = {*removal.rooms_of_person(tx, hub, person or NOBODY), *removal.rooms_quoting(tx, hub, user_ids)}
    removed = Removed()
    for room in sorted(rooms - {private}):
        removed += _erase_from(core, room, person or NOBODY, user_ids)
    if private and person:
        removed += _empty(core, private)
        rooms.add(private)
        with core.db.write(alone=True) as tx:
            removal.clear_identity(tx, person)
    return (
        removed + sweep(core, rooms, wiping.ERASURE, unbind=lambda thread: thread.person == person)
        if rooms
        else removed
    )


def erase_group(core: Core, hub: str, group: str) -> Removed:
    with core.db.write() as tx:
        room = directory.find_group(tx, hub, group)
        removal.clear_settings(tx, hub, group)
    return _erase_room(core, room)


def erase_private_room(core: Core, hub: str, user: str) -> Removed:
    with core.db.read() as tx:
        room, _ = directory.find(tx, Conversation(user=user, hub=hub))
    return _erase_room(core, room)


def erase_hub(core: Core, hub: str) -> Removed:
    with core.db.read() as tx:
        rooms = removal.rooms_of_hub(tx, hub)
    removed = sum((_empty(core, room) for room in rooms), Removed())
    with core.db.write(alone=True) as tx:
        removal.clear_hub(tx, hub)
    return removed + sweep(core, rooms, wiping.ERASURE, unbind=lambda thread: True)


def _erase_room(core: Core, room: int | None) -> Removed:
    if room is None:
        return sweep(core, [])
    return _empty(core, room) + sweep(core, [room], wiping.ERASURE, unbind=lambda thread: True)


def _empty(core: Core, room: int) -> Removed:
    with core.db.write() as tx:
        journal.lock_room(tx, room)
        messages, facts = removal.clear_room(tx, room)
        announce(core, tx, room)
    return Removed(messages=messages, facts=facts)


def _erase_from(core: Core, room: int, person: int, user_ids: Collection[str]) -> Removed:
    """Take one person out of a room that stays."""
    with core.db.write() as tx:
        journal.lock_room(tx, room)
        scope = core.scope_of(tx, room, person)
        entries = removal.exchanges(tx, room, person)
        known = stored_facts.of_person(tx, room, person)
        members = directory.members(tx, room)
        names = {entry.name for entry in entries if entry.role == "user" and entry.name}
        names |= {member.name for member in members if member.person == person and member.name}
        namesakes = {member.name for member in members if member.person != person and member.name}
        loss = Loss(
            deleted=entries,
            values=values_of(known) | (value_terms(names) - value_terms(namesakes)),
            user_ids=user_ids,
            names=names - namesakes,
            ever=True,
        )
        facts.drop(tx, room, [fact.key for fact in known])
        removed = take_out(core, tx, scope, loss)
        removal.clear_person(tx, room, person)
    return removed + Removed(facts=len(known))
