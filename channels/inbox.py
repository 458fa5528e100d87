"""Takes a platform's updates into memory. Once `take` returns they are stored, and may be acknowledged."""

import logging
import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from akira import privacy
from akira.channels.context import Context
from akira.channels.events import Deleted, Edited, Event, Moved, Origin, OwnerSaid, Said
from akira.channels.groups import follow_group, is_named, with_names
from akira.memory import summary
from akira.memory.history import quoted_by
from akira.nodes import own_agent
from akira.nodes.steps import receiving
from akira.privacy import off_record
from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import Conversation, Message
from akira.state.journal import Entry, Scope
from akira.storage import chats, directory, journal, pending
from akira.storage.pending import Pending
from akira.storage.sql import Tx

MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, OSError, RecursionError, InputError)
"""What reading JSON of an unexpected shape may raise."""
PERCEIVED = ("audio", "image", "video", "document")
"""The kinds of media whose content the model should know that it lacks."""
MOST_WARNINGS = 1000

_AROUND_A_NUMBER = re.compile(r"^\+|@s\.whatsapp\.net$")

log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, context: Context) -> None:
        self._context, self._channel, self._services = context, context.channel, context.services
        self._hub, self._prefix = context.settings.hub, context.settings.id_prefix
        allowed = (_AROUND_A_NUMBER.sub("", each.removeprefix(self._prefix)) for each in context.settings.allowed_chats)
        self._allowed = {self._prefix + each for each in allowed}
        self._warned: set[str] = set()

    def take(self, payload: Any) -> None:
        """One webhook's JSON, or one polled update. It is safe to hand in the same again."""
        try:
            updates = list(self._channel.updates(payload))
        except MISSHAPEN:
            raise InputError(f"the body is not one that {self._channel.kind} sends") from None
        for update in updates:
            try:
                if event := self._read(update):
                    self._apply(event)
            except InputError as error:  # sending it again would change nothing, and would hold up those behind it
                log.warning("%s: an update was passed over: %s", self._channel.name, error)

    def _read(self, update: Any) -> Event | None:
        try:
            with naming_the_field():
                return self._channel.read(update)
        except InputError:
            raise
        except MISSHAPEN as error:  # its own message may quote the update
            raise InputError(f"its shape is unexpected ({type(error).__name__})") from None

    def _apply(self, event: Event) -> None:
        if isinstance(event, Moved):
            if self._is_allowed([self._prefix + event.old, self._prefix + event.new], in_group=True):
                follow_group(self._services, self._hub, self._prefix + event.old, self._prefix + event.new)
        elif isinstance(event, Edited | Deleted):
            self._change(event)
        elif self._admits(event.origin):
            conversation, unlinked = self._identify(event.origin)
            kept = self._said(conversation, event) if isinstance(event, Said) else self._owner(conversation, event)
            # After storing, so that a redelivery does not write back the ids of someone who was erased.
            for alias in unlinked if kept else ():
                privacy.link_user(self._services, self._hub, alias, conversation.user)

    # Who and where

    def _admits(self, origin: Origin) -> bool:
        ids = [origin.group] if origin.group else [origin.user, *origin.aliases]
        if self._is_allowed([self._prefix + each for each in ids], in_group=origin.group is not None):
            return True
        self._warn_once(f"the chat {ids[0]!r} is not in allowed_chats, and is ignored")
        return False

    def _is_allowed(self, ids: list[str], *, in_group: bool) -> bool:
        """A chat is allowed under any id that it has had: a LID beside its number, or a group's id before a move."""
        if not self._allowed or not self._allowed.isdisjoint(ids):
            return True
        with self._services.db.read() as tx:
            return any(not self._allowed.isdisjoint(self._ids_with(tx, each, in_group)) for each in ids)

    def _ids_with(self, tx: Tx, chat: str, in_group: bool) -> set[str]:
        room, _ = directory.find(tx, Conversation(user=chat, group=chat if in_group else None, hub=self._hub))
        return set() if room is None else chats.ids_of_room(tx, room)

    def _identify(self, origin: Origin) -> tuple[Conversation, list[str]]:
        """The conversation under an id that memory knows, if there is one, and the sender's ids that are new to it."""
        twin = self._channel.lookalike(next((each for each in origin.aliases if each.isdecimal()), origin.user))
        if not (origin.aliases or twin):
            return self._context.conversation(origin.user, origin.group), []
        with self._services.db.read() as tx:
            people = {each: self._person(tx, each) for each in (origin.user, *origin.aliases)}
            twins_person = self._person(tx, twin) if twin else None
        user = next((each for each, person in people.items() if person), origin.user)
        conversation = self._context.conversation(user, origin.group)
        if twin and twins_person and twins_person not in people.values():
            pair = sorted(self._prefix + each for each in (twin, str(self._channel.lookalike(twin))))
            self._warn_once(
                "two Brazilian numbers differ only by the ninth digit. If they are one person's, link them for good "
                f"with link_user({pair[0]!r}, {pair[1]!r}, hub={self._hub!r})"
            )
        for each, person in people.items():
            if person and person != people[user]:
                privacy.link_user(self._services, self._hub, self._prefix + each, conversation.user)
        return conversation, [self._prefix + each for each, person in people.items() if not person and each != user]

    def _person(self, tx: Tx, user: str) -> int | None:
        return directory.find_person(tx, self._hub, self._prefix + user)

    def _warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < MOST_WARNINGS:
            self._warned.add(warning)
            log.warning("%s: %s", self._channel.name, warning)

    # Messages

    def _said(self, conversation: Conversation, said: Said) -> bool:
        """Store the message and, in the same transaction, what is to be done about it. Says whether it is kept."""
        services, message = self._services, said.message
        changes: dict[str, Any] = {"text": self._with_names(conversation, message.text, said.mentions.items())}
        if message.quote and message.quote.author_id:
            changes["quote"] = message.quote.model_copy(update={"author_id": self._prefix + message.quote.author_id})
        message = receiving.redacted(services, message.model_copy(update=changes))
        with services.writing(conversation) as (tx, scope):
            wanted = self._wants_reply(tx, scope, said, message)
            received = receiving.receive(services, tx, scope, conversation.user, message, to_bot=wanted)
            if received.entry is None or not received.is_new:
                return received.entry is not None
            entry = received.entry
            if not received.is_command:
                summary.follow(services, tx, scope, entry, quoted_by(tx, scope, entry), received.contradictions)
            row = self._row(scope, said, entry, wanted=wanted, is_command=received.is_command)
            if row.wanted or row.media:
                self._queue(tx, row, message)
        return True

    def _wants_reply(self, tx: Tx, scope: Scope, said: Said, message: Message) -> bool:
        now = self._services.now()
        if said.by_a_bot or self._context.is_stale(message.sent_at or now) or chats.is_paused(tx, scope.room, now):
            return False
        if not scope.in_group or said.to_bot or (not message.forwarded and is_named(scope, message.text)):
            return True
        if quote := message.quote:
            quoted = journal.by_id(tx, scope, quote.message_id) if quote.message_id else None
            return quoted.role == "assistant" if quoted else bool(quote.from_bot)
        # The rest of a burst that began by addressing the bot.
        waiting = pending.of(tx, scope.room, scope.person, self._context.job)
        return any(row.wanted and not row.started and row.due_at > now for row in waiting)

    def _row(self, scope: Scope, said: Said, entry: Entry, *, wanted: bool, is_command: bool) -> Pending:
        withheld, kind = off_record.is_placeholder(entry), said.message.kind
        return Pending(
            room=scope.room,
            person=scope.person,
            channel=self._context.job,
            user_id=str(entry.author),
            message=entry.key,
            address=said.address,
            sent_at=entry.sent_at,
            due_at=self._context.after(self._context.settings.burst_seconds),
            wanted=wanted,
            alone=withheld or is_command,
            media=said.media if kind in self._channel.hooks and not withheld else None,
            unread=[kind] if kind in PERCEIVED else [],
            withheld=withheld,
            holder=self._context.held.name if withheld else None,
        )

    def _queue(self, tx: Tx, row: Pending, message: Message) -> None:
        pending.add(tx, row)
        if row.withheld:
            self._context.held.keep(row, message)
        settings = self._context.settings
        wait = 0 if row.alone or row.media else min(settings.burst_seconds, settings.burst_max_seconds)
        self._context.schedule(tx, row.room, row.person, self._context.after(wait))

    def _owner(self, conversation: Conversation, said: OwnerSaid) -> bool:
        """What the owner typed is a reply, and silences the bot. The echo of the bot's own reply is neither."""
        services, message = self._services, said.message
        with services.writing(conversation) as (tx, scope):
            if journal.key_of(tx, scope.room, str(message.id)) or pending.is_being_sent(tx, scope.room, message.text):
                return False
            text = message.text or f"[{message.kind}]"
            if own_agent.record_reply(services, tx, scope, text, message.id, None).replayed:
                return False
            typed_at = min(message.sent_at or services.now(), services.now())
            chats.pause(tx, scope.room, typed_at + timedelta(seconds=self._context.settings.pause_seconds))
            pending.call_off(tx, scope.room)
        return True

    def _change(self, event: Edited | Deleted) -> None:
        conversation = self._holding(event)
        if conversation is None:
            return
        if isinstance(event, Deleted):
            privacy.delete_message(self._services, conversation, event.id)
        elif event.text.strip() and self._is_latest(conversation, event):
            text = self._with_names(conversation, event.text, event.mentions.items())
            privacy.edit_message(self._services, conversation, event.id, text)

    def _holding(self, event: Edited | Deleted) -> Conversation | None:
        """The conversation that has the message, or would have it. An admin's deletion does not name the author."""
        named, _ = self._identify(event.origin)
        with self._services.db.read() as tx:
            room, _ = directory.find(tx, named)
            user = chats.owner_of(tx, room, event.id) if room else None
            if user is None and event.misaddressed and named.group is None:
                room = chats.private_room_with(tx, self._hub, event.id)
                user = chats.owner_of(tx, room, event.id) if room else None
        if user is not None:
            return named.model_copy(update={"user": user})
        if event.misaddressed and isinstance(event, Edited):
            return None  # kept for a message to come, its text would be beyond the reach of its author's erasure
        return named if self._admits(event.origin) else None

    def _is_latest(self, conversation: Conversation, edit: Edited) -> bool:
        with self._services.writing(conversation) as (tx, scope):
            return edit.at is None or chats.note_edit(tx, scope.room, edit.id, edit.at)

    def _with_names(self, conversation: Conversation, text: str, mentions: Iterable[tuple[str, str | None]]) -> str:
        if not (users := {number: user and self._prefix + user for number, user in mentions}):
            return text
        with self._services.reading(conversation) as (tx, scope):
            return with_names(tx, scope, text, users)
