"""Two ids, one person: a phone number and a WhatsApp LID, say, or a name in an export."""

from dataclasses import replace
from secrets import token_hex

from akira.memory import episodes, facts, recall, retention, summary
from akira.memory.core import Core
from akira.memory.ownership.removal import announce, sweep
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import directory, journal, merging, removal
from akira.storage.sql import Tx


def link_user(core: Core, hub: str, alias: str, user: str) -> None:
    # Alone, or a writer that has just looked the alias up would store a message in the room that is merged away.
    with core.db.write(alone=True) as tx:
        target = core.enter(tx, Conversation(user=user, hub=hub))
        if directory.find_person(tx, hub, alias) is None:
            merging.add_alias(tx, hub, alias, target.person, target.room)
        source = core.enter(tx, Conversation(user=alias, hub=hub))
        if source.person == target.person:
            return
        groups = set(removal.rooms_of_person(tx, hub, source.person)) - {source.room}
        for room in sorted({*groups, source.room, target.room}):
            journal.lock_room(tx, room)
        for room in groups:
            _join_in_group(core, tx, core.scope_of(tx, room, source.person), target.person)
        _join_private_rooms(core, tx, source, target)
        merging.redirect_aliases(tx, source.person, target.person, target.room)
    sweep(core, [*groups, target.room])


def _join_in_group(core: Core, tx: Tx, source: Scope, person: int) -> None:
    target = replace(source, person=person)
    before = removal.exchanges(tx, source.room, source.person)
    after = [replace(entry, person=person) for entry in before]
    recall.unindex(core, tx, source, before)
    merging.move_person(tx, source.room, source.person, person)
    recall.index(core, tx, target, after)
    if target.member != WHOLE_ROOM:
        episodes.extend(core, tx, target, after)
    episodes.revise(core, tx, target, after)
    _settle(core, tx, target)


def _join_private_rooms(core: Core, tx: Tx, source: Scope, target: Scope) -> None:
    for message_id, key, other_key in merging.shared_ids(tx, source.room, target.room):
        ours, theirs = journal.by_key(tx, source, key), journal.by_key(tx, target, other_key)
        if ours and theirs and ours.text == theirs.text:  # one message, delivered under both of the person's ids
            facts.unlearn(core, tx, source, [ours])
            removal.delete_messages(tx, source.room, [ours])
        else:
            merging.rename(tx, source.room, message_id, key, f"linked-{token_hex(8)}")
    merging.move_person(tx, source.room, source.person, target.person)
    position = merging.move_room(tx, source.room, target.room, target.person)
    while moved := journal.after(tx, target, position, removal.BATCH):
        episodes.extend(core, tx, target, moved)
        recall.index(core, tx, target, moved)
        retention.schedule(core, tx, target, moved)
        position = moved[-1].position
    _settle(core, tx, target)


def _settle(core: Core, tx: Tx, scope: Scope) -> None:
    facts.resettle(tx, scope.room, scope.person)
    summary.reset(core, tx, scope)
    announce(core, tx, scope.room)
