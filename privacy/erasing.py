"""Erasing a person, a room or a hub, a batch of messages at a time. An erasure that is cut short can be run again."""

import time
from collections.abc import Collection
from functools import partial

from akira.memory import facts
from akira.memory.services import NOBODY, Services
from akira.privacy.clues import EVERYTHING, Loss
from akira.privacy.masking import value_terms
from akira.privacy.messages import values_of
from akira.privacy.removal import GIVE_WAY, bury, in_batches, keep_clues, take_out
from akira.privacy.sweeping import announce, sweep
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.reports import Removed
from akira.storage import directory, keys, removal, tombstones
from akira.storage.sql import Tx


def erase_user(services: Services, hub: str, user: str) -> Removed:
    # First and alone, so that an import under way stores no more of their lines.
    with services.db.write(alone=True) as tx:
        private, person = directory.find(tx, Conversation(user=user, hub=hub))
        user_ids = {user, *removal.user_ids(tx, person or NOBODY)}
        tombstones.cut_off(tx, [directory.user_mark(tx, hub, each) for each in user_ids], services.now())
    with services.db.read() as tx:
        rooms = {*removal.rooms_of_person(tx, hub, person or NOBODY), *removal.rooms_quoting(tx, hub, user_ids)}
    removed = Removed()
    for room in sorted(rooms - {private}):
        removed += in_batches(services, room, person or NOBODY, partial(erase_batch, services, user_ids))
    if private and person:
        removed += _empty(services, private)
        rooms.add(private)
        with services.db.write(alone=True) as tx:
            removal.clear_identity(tx, person)
    return removed + sweep(services, rooms, unbind=lambda thread: thread.person == person) if rooms else removed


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
    return removed + sweep(services, rooms, unbind=lambda thread: True)


def _erase_room(services: Services, room: int | None) -> Removed:
    if room is None:
        return sweep(services, [])
    return _empty(services, room) + sweep(services, [room], unbind=lambda thread: True)


def _empty(services: Services, room: int) -> Removed:
    """The messages go in batches, and all that was derived from them with the last."""
    count, awaits_reply = 0, False
    while True:
        with services.db.write(room) as tx:
            entries = removal.latest_exchanges(tx, room, None)
            if not count and entries:
                awaits_reply = entries[0].role == "user" or directory.describe_room(tx, room)[1]
            tombstones.cut_off(tx, [tombstones.of_member(tx, room, WHOLE_ROOM)], services.now())
            bury(tx, room, entries)
            count += len(entries)
            if len(entries) < removal.BATCH:
                facts_gone = removal.clear_room(tx, room)
                if awaits_reply:
                    keep_clues(services, tx, room, {EVERYTHING: 0})
                announce(services, tx, room)
                return Removed(messages=count, facts=facts_gone)
            removal.delete_messages(tx, room, entries)
            announce(services, tx, room)
        time.sleep(GIVE_WAY)


def erase_batch(services: Services, user_ids: Collection[str], tx: Tx, scope: Scope, entries: list[Entry]) -> Removed:
    """Take one person out of a room that stays. Their facts go with the first batch, and their name with the last."""
    room, person = scope.room, scope.person
    known = facts.of_person(tx, scope)
    members = directory.members(tx, room)
    names = {entry.name for entry in entries if entry.role == "user" and entry.name}
    names |= {member.name for member in members if member.person == person and member.name}
    namesakes = {member.name for member in members if member.person != person and member.name}
    loss = Loss(
        deleted=entries,
        values=values_of(known) | (value_terms(names) - value_terms(namesakes)),
        facts=known,
        user_ids=user_ids,
        names=names - namesakes,
    )
    facts.drop_all(tx, room, person)
    removed = take_out(services, tx, scope, loss)
    if len(entries) < removal.BATCH:
        removal.clear_person(tx, room, person)
    return removed + Removed(facts=len(known))


def revoke_bound(main: Services, services: Services, hub: str, *, user: str | None, group: str | None) -> None:
    """Keys are in the `main` database even where the hub's `services` have their own."""
    with services.db.read() as tx:
        users = [user, *removal.user_ids(tx, directory.find_person(tx, hub, user) or NOBODY)] if user else []
    with main.db.write() as tx:
        keys.revoke_bound(tx, hub, users, group)
