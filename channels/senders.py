"""From a platform's ids to the hub's: which bot was written to, who is who, mentions, and groups that move."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from akira import privacy
from akira.channels.channel import Origin, Receipt, Renumbered
from akira.channels.context import Context
from akira.channels.formatting import MENTION
from akira.language import words
from akira.memory.services import Services
from akira.nodes import own_agent
from akira.nodes.steps import receiving
from akira.privacy import sweep
from akira.state.inputs import MAX_TEXT, Conversation, Message, Quote
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import addresses, chats, directory, jobs, journal, pending, reminders, removal
from akira.storage.jobs import Job
from akira.storage.sql import Tx

LID = "@lid"
_AROUND_A_NUMBER = re.compile(r"^\+|@s\.whatsapp\.net$")


class Senders:
    """Those of one bot. A hub's first bot has their plain ids, and any other has its own name before them."""

    def __init__(self, context: Context, bot: tuple[str, ...]) -> None:
        self._channel, self._services, settings = context.channel, context.services, context.settings
        self._hub, self._warn_once = settings.hub, context.warn_once
        own = "" if settings.shared_memory else context.claim(f"ids:{settings.id_prefix}", bot)
        self.prefix = settings.id_prefix + own
        allowed = (each.removeprefix(self.prefix).removeprefix(settings.id_prefix) for each in settings.allowed_chats)
        self._allowed = {self.prefix + _AROUND_A_NUMBER.sub("", each) for each in allowed}
        if own:
            self._warn_once(
                f"the hub {self._hub!r} had another bot first, so this one's chats are kept apart, under ids that "
                f"begin {self.prefix!r}. To give them one memory, set AKIRA_{self._channel.kind.upper()}_SHARED_MEMORY"
            )

    def admits(self, origin: Origin) -> bool:
        ids = [origin.part_of or origin.group] if origin.group else [origin.user, *origin.aliases]
        if self.is_allowed([self.prefix + each for each in ids], in_group=origin.group is not None):
            return True
        self._warn_once(f"the chat {ids[0]!r} is not in allowed_chats, and is ignored")
        return False

    def is_allowed(self, ids: list[str], *, in_group: bool) -> bool:
        """A chat is allowed under any id that it has had: a LID beside its number, or a group's id before a move."""
        if not self._allowed or not self._allowed.isdisjoint(ids):
            return True
        with self._services.db.read() as tx:
            return any(not self._allowed.isdisjoint(self._ids_with(tx, each, in_group)) for each in ids)

    def _ids_with(self, tx: Tx, chat: str, in_group: bool) -> set[str]:
        room, _ = directory.find(tx, Conversation(user=chat, group=chat if in_group else None, hub=self._hub))
        return set() if room is None else chats.ids_of_room(tx, room)

    def identify(self, origin: Origin) -> tuple[Conversation, list[str]]:
        """The conversation under an id that memory knows, if there is one, and the sender's ids that are new to it."""
        twin = self._channel.lookalike(next((each for each in origin.aliases if each.isdecimal()), origin.user))
        if not (origin.aliases or twin):
            return self._conversation(origin.user, origin.group), []
        with self._services.db.read() as tx:
            people = {each: self._person(tx, each) for each in (origin.user, *origin.aliases)}
            twins_person = self._person(tx, twin) if twin else None
        user = next((each for each, person in people.items() if person), origin.user)
        conversation = self._conversation(user, origin.group)
        if twin and twins_person and twins_person not in people.values():
            pair = sorted(self.prefix + each for each in (twin, str(self._channel.lookalike(twin))))
            self._warn_once(
                "two Brazilian numbers differ only by the ninth digit. If they are one person's, link them for good "
                f"with link_user({pair[0]!r}, {pair[1]!r}, hub={self._hub!r})"
            )
        for each, person in people.items():
            if person and person != people[user]:
                privacy.link_user(self._services, self._hub, self.prefix + each, conversation.user)
        return conversation, [self.prefix + each for each, person in people.items() if not person and each != user]

    def renumber(self, change: Renumbered) -> None:
        """The new ids join the person of the old ones."""
        old, new = ([self.prefix + each for each in ids] for ids in (change.old, change.new))
        with self._services.db.write(alone=True) as tx:
            known = [each for each in old if removal.has_alias(tx, directory.user_mark(tx, self._hub, each))]
            if not known:
                return
            for each in new:  # somebody else may have had the number before
                if chats.given_up_at(tx, self._hub, each):
                    is_theirs = directory.find_person(tx, self._hub, each) == directory.find_person(
                        tx, self._hub, known[0]
                    )
                    (chats.take_id_back if is_theirs else chats.release_id)(tx, self._hub, each)
        for alias in (*known[1:], *new):
            privacy.link_user(self._services, self._hub, alias, known[0])
        with self._services.db.write() as tx:
            for each in set(known) - set(new):
                chats.give_up_id(tx, self._hub, each, change.at or self._services.now())
                if room := directory.find(tx, Conversation(user=each, hub=self._hub))[0]:
                    addresses.drop(tx, room)  # the old number may go to somebody else

    def release(self, origin: Origin, sent_at: datetime) -> None:
        """A number that was given up, and writes again, has gone to somebody else."""
        ids = [self.prefix + each for each in (origin.user, *origin.aliases)]
        with self._services.db.read() as tx:
            reused = [each for each in ids if (at := chats.given_up_at(tx, self._hub, each)) and at < sent_at]
        for each in reused:
            with self._services.db.write(alone=True) as tx:
                chats.release_id(tx, self._hub, each)

    def learn_from(self, receipt: Receipt) -> None:
        """A receipt may name a chat by its LID, where the message was sent to a number. That proves the two one."""
        lid = self.prefix + receipt.origin.user
        if receipt.origin.group or not lid.endswith(LID):
            return
        with self._services.db.read() as tx:
            own, _ = directory.find(tx, Conversation(user=lid, hub=self._hub))
            if own and (len(chats.ids_of_room(tx, own)) != 1 or journal.key_of(tx, own, receipt.id)):
                return
            room = chats.private_room_with(tx, self._hub, receipt.id)
            ids = sorted(chats.ids_of_room(tx, room)) if room else []
        if ids and ids[0].startswith(self.prefix) and not any(each.endswith(LID) for each in ids):
            privacy.link_user(self._services, self._hub, lid, ids[0])

    def _person(self, tx: Tx, user: str) -> int | None:
        return directory.find_person(tx, self._hub, self.prefix + user)

    def _conversation(self, user: str, group: str | None) -> Conversation:
        return Conversation(user=self.prefix + user, group=group and self.prefix + group, hub=self._hub)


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
        if user is None:
            return f"@{bot}"
        # Digits that were read from the text may be a number's or a LID's.
        person = directory.find_person(tx, scope.hub, user) or directory.find_person(tx, scope.hub, user + LID)
        return f"@{names.get(person or 0) or found[1]}"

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
        addresses.copy(tx, early, room)
        whole, position = services.scope_of(tx, early, WHOLE_ROOM), 0
        while entries := journal.after(tx, whole, position, removal.BATCH):
            for entry in entries:
                _copy(services, tx, services.scope_of(tx, room, entry.person), whole, entry)
            position = entries[-1].position
        removal.clear_room(tx, early)
        journal.revise(tx, early)
        bound = directory.threads_in(tx, early)
        for thread in bound:
            directory.unbind_thread(tx, thread.id)
    for thread in bound:
        services.db.checkpointer.delete_thread(thread.id)
    sweep(services, [early])


def _copy(services: Services, tx: Tx, scope: Scope, source: Scope, entry: Entry) -> None:
    if journal.key_of(tx, scope.room, entry.id) is not None:
        return
    if entry.role == "assistant":
        own_agent.record_reply(services, tx, scope, entry.text, entry.id, None, entry.kind)
    else:
        fields = {name: getattr(entry, name) for name in ("text", "id", "name", "sent_at", "kind", "forwarded")}
        quote = entry.quote and {name: value for name, value in entry.quote.items() if name in Quote.model_fields}
        message = Message(**fields, quote=Quote(**quote) if quote else None)
        receiving.overhear(services, tx, scope, str(entry.author), message)
    if (key := journal.key_of(tx, scope.room, entry.id)) is None:
        return
    for each in removal.ids_of(tx, source.room, [entry.key]):
        journal.add_id(tx, scope.room, key, each)
    for reminder in (each for each in reminders.in_room(tx, source.room) if entry.key in each.messages):
        reminders.save(tx, replace(reminder, room=scope.room, messages=[key]))
        reminders.schedule(tx, scope, [reminder])
    for channel in pending.move(tx, entry.key, source.room, scope.room, key):
        jobs.schedule(tx, Job(channel, scope.room, scope.person), services.now())
