"""What is particular to groups: being called by name, numeric mentions, and a group that changes its id."""

import re
from collections.abc import Mapping

from akira.channels.whatsapp_text import MENTION
from akira.language import words
from akira.memory.services import Services
from akira.nodes import own_agent
from akira.nodes.steps import receiving
from akira.privacy import sweep
from akira.state.inputs import MAX_TEXT, Message, Quote
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import chats, directory, jobs, journal, pending, removal, threads
from akira.storage.jobs import Job
from akira.storage.sql import Tx

UNNAMED_BOT = "bot"

# A name inside a link, an e-mail address or another's handle calls nobody.
_NOT_A_CALL = re.compile(r"://\S+|@[^\W_]+[_.]\w\S*")


def is_named(scope: Scope, text: str) -> bool:
    """Whether one of `bot_names` stands in the text as whole words, whatever its case and accents."""
    said = f" {' '.join(words(_NOT_A_CALL.sub(' ', text)))} " if scope.profile.bot_names else ""
    return any(f" {' '.join(name)} " in said for name in map(words, scope.profile.bot_names) if name)


def with_names(tx: Tx, scope: Scope, text: str, users: Mapping[str, str | None]) -> str:
    """`text` with a name for each mentioned number. Only a name that was used in this very room is known to it."""
    names = {member.person: member.name for member in directory.members(tx, scope.room)}
    # In one word, so that a memory command can still be told from the mention before it.
    bot = "".join(next(iter(scope.profile.bot_names), UNNAMED_BOT).split())

    def named(found: re.Match[str]) -> str:
        if found[1] not in users:
            return found[0]
        user = users[found[1]]
        name = bot if user is None else names.get(directory.find_person(tx, scope.hub, user) or 0)
        return f"@{name or found[1]}"

    return MENTION.sub(named, text)[:MAX_TEXT]


def follow_group(services: Services, hub: str, old: str, new: str) -> None:
    """Give a group's room its new id. What arrived under that id before the news of the move joins the room."""
    with services.db.write(alone=True) as tx:
        room, early = directory.find_group(tx, hub, old), directory.find_group(tx, hub, new)
        if room is None or room == early or not chats.ids_of_room(tx, room):
            return
        chats.rename_group(tx, hub, room, old, new)
        if early is None:
            return
        chats.copy_tombstones(tx, early, room)
        whole, position = services.scope_of(tx, early, WHOLE_ROOM), 0
        while entries := journal.after(tx, whole, position, removal.BATCH):
            for entry in entries:
                _copy(services, tx, services.scope_of(tx, room, entry.person), whole, entry)
            position = entries[-1].position
        removal.clear_room(tx, early)
        journal.revise(tx, early)
        bound = threads.in_room(tx, early)
        for thread in bound:
            threads.unbind(tx, thread.id)
    for thread in bound:
        services.db.checkpointer.delete_thread(thread.id)
    sweep(services, [early])


def _copy(services: Services, tx: Tx, scope: Scope, source: Scope, entry: Entry) -> None:
    if journal.key_of(tx, scope.room, entry.id) is not None:
        return
    if entry.role == "assistant":
        own_agent.record_reply(services, tx, scope, entry.text, entry.id, None)
    else:
        fields = {name: getattr(entry, name) for name in ("text", "id", "name", "sent_at", "kind", "forwarded")}
        message = Message(**fields, quote=Quote(**entry.quote) if entry.quote else None)
        receiving.overhear(services, tx, scope, str(entry.author), message)
    if (key := journal.key_of(tx, scope.room, entry.id)) is None:
        return
    for each in removal.ids_of(tx, source.room, [entry.key]):
        journal.add_id(tx, scope.room, key, each)
    for channel in pending.move(tx, entry.key, source.room, scope.room, key):
        jobs.schedule(tx, Job(channel, scope.room, scope.person), services.now())
