"""Erasing a person, a room or a hub. Each room is one transaction; an erasure cut short can be run again."""

from collections.abc import Collection

from akira.memory import facts
from akira.memory.services import NOBODY, Services
from akira.privacy.echoes import Loss
from akira.privacy.masking import value_terms
from akira.privacy.messages import values_of
from akira.privacy.removal import announce, sweep, take_out
from akira.state.inputs import Conversation
from akira.state.ownership import Removed
from akira.storage import directory, removal, wiping
from akira.storage import facts as stored_facts


def erase_user(services: Services, hub: str, user: str) -> Removed:
    with services.db.read() as tx:
        private, person = directory.find(tx, Conversation(user=user, hub=hub))
        user_ids = {user, *removal.user_ids(tx, person or NOBODY)}
        rooms = {*removal.rooms_of_person(tx, hub, person or NOBODY), *removal.rooms_quoting(tx, hub, user_ids)}
    removed = Removed()
    for room in sorted(rooms - {private}):
        removed += _erase_from(services, room, person or NOBODY, user_ids)
    if private and person:
        removed += _empty(services, private)
        rooms.add(private)
        with services.db.write(alone=True) as tx:
            removal.clear_identity(tx, person)
    return (
        removed + sweep(services, rooms, wiping.ERASURE, unbind=lambda thread: thread.person == person)
        if rooms
        else removed
    )


def erase_group(services: Services, hub: str, group: str) -> Removed:
    with services.db.write() as tx:
        room = directory.find_group(tx, hub, group)
        removal.clear_settings(tx, hub, group)
    return _erase_room(services, room)


def erase_private_room(services: Services, hub: str, user: str) -> Removed:
    with services.db.read() as tx:
        room, _ = directory.find(tx, Conversation(user=user, hub=hub))
    return _erase_room(services, room)


def erase_hub(services: Services, hub: str) -> Removed:
    with services.db.read() as tx:
        rooms = removal.rooms_of_hub(tx, hub)
    removed = sum((_empty(services, room) for room in rooms), Removed())
    with services.db.write(alone=True) as tx:
        removal.clear_hub(tx, hub)
    return removed + sweep(services, rooms, wiping.ERASURE, unbind=lambda thread: True)


def _erase_room(services: Services, room: int | None) -> Removed:
    if room is None:
        return sweep(services, [])
    return _empty(services, room) + sweep(services, [room], wiping.ERASURE, unbind=lambda thread: True)


def _empty(services: Services, room: int) -> Removed:
    with services.db.write(room) as tx:
        messages, facts = removal.clear_room(tx, room)
        announce(services, tx, room)
    return Removed(messages=messages, facts=facts)


def _erase_from(services: Services, room: int, person: int, user_ids: Collection[str]) -> Removed:
    """Take one person out of a room that stays."""
    with services.db.write(room) as tx:
        scope = services.scope_of(tx, room, person)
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
        removed = take_out(services, tx, scope, loss)
        removal.clear_person(tx, room, person)
    return removed + Removed(facts=len(known))
