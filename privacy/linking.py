"""Two ids, one person: a phone number and a WhatsApp LID, say, or a name in an export."""

from dataclasses import replace
from secrets import token_hex

from akira.memory import episodes, facts, hubs, intake, summary
from akira.memory.services import Services
from akira.privacy.sweeping import announce, sweep
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.memories import Account, CondensedNotes, KeySentence, StoredNote
from akira.storage import directory, journal, memories, merging, reminders, removal
from akira.storage.sql import Tx


def link_user(services: Services, hub: str, alias: str, user: str) -> None:
    # Alone, or a writer that has just looked the alias up would store a message in the room that is merged away.
    with services.db.write(alone=True) as tx:
        target = services.enter(tx, Conversation(user=user, hub=hub))
        if directory.find_person(tx, hub, alias) is None:
            merging.add_alias(tx, hub, alias, target.person, target.room)
        source = services.enter(tx, Conversation(user=alias, hub=hub))
        for erased in filter(None, (source.erased, target.erased)):
            directory.restore(tx, erased)
        if source.person == target.person:
            return
        groups = set(removal.rooms_of_person(tx, hub, source.person)) - {source.room}
        for room in groups:
            _join_in_group(services, tx, services.scope_of(tx, room, source.person), target.person)
        _join_private_rooms(services, tx, source, target)
        merging.redirect_aliases(tx, source.person, target.person, target.room)
    sweep(services, [*groups, target.room])


def _join_in_group(services: Services, tx: Tx, source: Scope, person: int) -> None:
    target = replace(source, person=person)
    before = removal.exchanges(tx, source.room, source.person)
    after = [replace(entry, person=person) for entry in before]
    intake.underive(services, tx, source, before)
    merging.move_person(tx, source.room, source.person, person)
    intake.derive(services, tx, target, after)
    if target.member != WHOLE_ROOM:
        episodes.extend(services, tx, target, after)
    episodes.revise(services, tx, target, after)
    _settle(services, tx, target)


def _join_private_rooms(services: Services, tx: Tx, source: Scope, target: Scope) -> None:
    for message_id, key, other_key in merging.shared_ids(tx, source.room, target.room):
        ours, theirs = journal.by_key(tx, source, key), journal.by_key(tx, target, other_key)
        if ours and theirs and ours.text == theirs.text:  # one message, delivered under both of the person's ids
            facts.unlearn(tx, source.room, [ours.key])
            intake.underive(services, tx, source, [ours])
            removal.delete_messages(tx, source.room, [ours])
        else:
            merging.rename(tx, source.room, message_id, key, f"linked-{token_hex(8)}")
    for view in (StoredNote, CondensedNotes, Account, KeySentence):  # they follow from sittings, which are drawn anew
        memories.remove(tx, [item.key for item in memories.of_room(tx, source.room, view)])
    merging.move_person(tx, source.room, source.person, target.person)
    position = merging.move_room(tx, source.room, target.room, target.person)
    while moved := journal.after(tx, target, position, removal.BATCH):
        episodes.extend(services, tx, target, moved)
        intake.derive(services, tx, target, moved)
        hubs.schedule_expiry(services, tx, target, moved)
        position = moved[-1].position
    _settle(services, tx, target)


def _settle(services: Services, tx: Tx, scope: Scope) -> None:
    facts.resettle(tx, scope.room, scope.person)
    summary.reset(services, tx, scope)
    reminders.schedule(tx, scope, reminders.of(tx, scope))  # of two jobs that became one, the later may have won
    announce(services, tx, scope.room)
