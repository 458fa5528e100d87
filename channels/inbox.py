"""Takes a platform's updates into memory. Once `take` returns they are stored, and may be acknowledged."""

import logging
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Any

from akira import privacy
from akira.channels import owner
from akira.channels.channel import UNREADABLE, Deleted, Edited, Event, Moved, OwnerSaid, Receipt, Renumbered, Said
from akira.channels.context import Context
from akira.channels.senders import Senders, follow_group, is_named, with_names
from akira.language.content import lines
from akira.memory import summary
from akira.memory.history import quoted_by
from akira.memory.services import NOBODY
from akira.nodes import own_agent
from akira.nodes.steps import receiving
from akira.privacy import off_record
from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import Conversation, Message, check_id
from akira.state.journal import AUTOMATIC, STAFF, Entry, Scope
from akira.storage import addresses, chats, directory, handovers, journal, pending, reminders, tombstones
from akira.storage.addresses import Contact
from akira.storage.pending import Pending
from akira.storage.sql import Tx

MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, OSError, RecursionError, InputError)
"""What reading JSON of an unexpected shape may raise."""
PERCEIVED = ("audio", "image", "video", "document", UNREADABLE)
"""The kinds of media whose content the model should know that it lacks."""

LATEST_READ = 4
PROMPTLY = timedelta(seconds=10)
"""What the phone sends this soon after a customer's message, word for word in two chats, was typed by nobody."""

log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, context: Context) -> None:
        self._context, self._channel, self._services = context, context.channel, context.services
        self._hub = context.settings.hub
        self._pause = timedelta(seconds=context.settings.pause_seconds)
        self._senders: dict[tuple[str, ...], Senders] = {}

    def senders_of(self, bot: tuple[str, ...]) -> Senders:
        if bot not in self._senders:
            self._senders[bot] = Senders(self._context, bot)
        return self._senders[bot]

    def take(self, payload: Any, of_the_route: Collection[str] = ()) -> None:
        """One webhook's JSON, or one polled update. It is safe to hand in the same again.

        `of_the_route` are the accounts of all the channels that get this webhook.
        """
        try:
            updates = list(self._channel.updates(payload))
        except MISSHAPEN:
            raise InputError(f"the body is not one that {self._channel.kind} sends") from None
        for update in updates:
            if self._channel.accounts and (account := self._channel.account_of(update)) not in self._channel.accounts:
                if account not in of_the_route:
                    self._context.warn_once(f"no hub names {account[:80]!r}, so its messages are ignored")
                continue
            try:
                event, bot = self._read(update)
                if event:
                    self._apply(event, self.senders_of(bot))
            except InputError as error:  # sending it again would change nothing, and would hold up those behind it
                log.warning("%s: an update was passed over: %s", self._channel.name, error)

    def _read(self, update: Any) -> tuple[Event | None, tuple[str, ...]]:
        try:
            with naming_the_field():
                return self._channel.read(update), tuple(check_id("bot", name) for name in self._channel.bot_of(update))
        except InputError:
            raise
        except MISSHAPEN as error:  # its own message may quote the update
            raise InputError(f"its shape is unexpected ({type(error).__name__})") from None

    def _apply(self, event: Event, senders: Senders) -> None:
        if isinstance(event, Moved):
            old, new = senders.prefix + event.old, senders.prefix + event.new
            if senders.is_allowed([old, new], in_group=True):
                follow_group(self._services, self._hub, old, new)
        elif isinstance(event, Edited | Deleted):
            self._change(event, senders)
        elif isinstance(event, Renumbered):
            senders.renumber(event)
        elif isinstance(event, Receipt):
            self._receipt(event, senders)
        elif senders.admits(event.origin):
            if self._channel.renumbers and isinstance(event, Said):
                senders.release(event.origin, event.message.sent_at or self._services.now())
            who, unlinked = senders.identify(event.origin)
            kept = self._said(who, event, senders.prefix) if isinstance(event, Said) else self._owner(who, event)
            # After storing, so that a redelivery does not write back the ids of someone who was erased.
            for alias in unlinked if kept else ():
                privacy.link_user(self._services, self._hub, alias, who.user)

    def _said(self, conversation: Conversation, said: Said, prefix: str) -> bool:
        """Store the message and, in the same transaction, what is to be done about it. Says whether it is kept."""
        services, message = self._services, said.message
        changes: dict[str, Any] = {"text": self._with_names(conversation, message.text, said.mentions, prefix)}
        if said.unknown_type:
            self._context.warn_once(f"messages of the type {said.unknown_type[:40]!r} are stored without their content")
        if said.view_once:
            changes["kind"] = off_record.KIND
        if message.quote and message.quote.author_id:
            changes["quote"] = message.quote.model_copy(update={"author_id": prefix + message.quote.author_id})
        message = receiving.redacted(services.redactor_of(self._hub), message.model_copy(update=changes))
        if owner.takes(self._context, conversation, said, message):
            return True
        with services.writing(conversation) as (tx, scope):
            to_bot, user = not said.by_a_bot and self._is_to_bot(tx, scope, said, message), conversation.user
            received = receiving.receive(
                services, tx, scope, user, message, to_bot=to_bot, may_answer=not said.by_a_bot
            )
            if received.entry is None or not received.is_new:
                return received.entry is not None
            entry = received.entry
            if not received.is_command:
                summary.follow(services, tx, scope, entry, quoted_by(tx, scope, entry), received.contradictions)
            contact = Contact(entry.thread, self._context.job, said.address, entry.sent_at)
            owner.note_aside(self._context, tx, scope, contact)
            if addresses.note(tx, scope, contact):
                reminders.schedule(tx, scope, reminders.of(tx, scope))  # they follow it to this channel
            wanted = received.is_command or (to_bot and self._may_answer(tx, scope, entry))
            row = self._row(scope, said, entry, wanted=wanted, is_command=received.is_command)
            if row.wanted or row.media:
                self._queue(tx, row, message)
        return True

    def _may_answer(self, tx: Tx, scope: Scope, entry: Entry) -> bool:
        if is_paused := chats.is_paused(tx, scope.room, self._services.now()):
            owner.note_waiting(self._context, tx, scope)
        return not (is_paused or self._context.is_stale(entry.sent_at))

    def _is_to_bot(self, tx: Tx, scope: Scope, said: Said, message: Message) -> bool:
        if not scope.in_group or said.to_bot or (not message.forwarded and is_named(scope, message.text)):
            return True
        if quote := message.quote:
            quoted = journal.by_id(tx, scope, quote.message_id) if quote.message_id else None
            return quoted.role == "assistant" if quoted else bool(quote.from_bot)
        # The rest of a burst that began by addressing the bot.
        waiting = pending.of(tx, scope.room, scope.person, self._context.job)
        thread, now = journal.thread_key(tx, message.thread), self._services.now()
        return any(row.wanted and not row.started and row.thread == thread and row.due_at > now for row in waiting)

    def _row(self, scope: Scope, said: Said, entry: Entry, *, wanted: bool, is_command: bool) -> Pending:
        withheld, kind = off_record.is_placeholder(entry), said.message.kind
        return Pending(
            room=scope.room,
            person=scope.person,
            channel=self._context.job,
            user_id=str(entry.author),
            message=entry.key,
            thread=entry.thread,
            address=said.address,
            sent_at=self._services.now() if is_command else entry.sent_at,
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
            self._context.held.keep(row, message.model_copy(update={"kind": off_record.KIND}))
        settings = self._context.settings
        wait = 0 if row.alone or row.media else min(settings.burst_seconds, settings.burst_max_seconds)
        self._context.schedule(tx, row.room, row.person, self._context.after(wait))

    def _owner(self, conversation: Conversation, said: OwnerSaid) -> bool:
        """What the owner typed silences the bot. The echo of a reply and the phone's automatic messages do not."""
        services, message = self._services, said.message
        text = (not said.view_once and message.text) or f"[{message.kind}]"
        typed_at = min(message.sent_at or services.now(), services.now())
        with services.writing(conversation) as (tx, scope):
            if journal.key_of(tx, scope.room, str(message.id)) or _is_echo(tx, scope.room, message.text):
                return False
            kind = AUTOMATIC if self._is_automatic(tx, scope, text, typed_at) else STAFF
            if own_agent.record_reply(services, tx, scope, text, message.id, None, kind).replayed:
                return False
            if kind == STAFF:
                chats.pause(tx, scope.room, typed_at + self._pause)
                pending.call_off(tx, scope.room)
                handovers.close(tx, scope.room)  # whoever has the phone sees the chat, and needs no more alerts
        return True

    def _is_automatic(self, tx: Tx, scope: Scope, text: str, sent_at: datetime) -> bool:
        """No flag marks a greeting or an away message, so the first one passes for the owner's until the second."""
        if scope.in_group or chats.is_paused(tx, scope.room, self._services.now()):
            return False
        rooms = chats.rooms_sent_promptly(tx, scope.hub, text)
        if len(rooms) > 1:
            return True
        latest = journal.latest_of_person(tx, scope, LATEST_READ)
        if not any(each.role == "user" and abs(sent_at - each.sent_at) <= PROMPTLY for each in latest):
            return False
        chats.note_prompt_reply(tx, scope, text, sent_at)
        for room in rooms.keys() - {scope.room}:
            chats.end_pause(tx, room, no_later_than=rooms[room] + self._pause)
        return bool(rooms.keys() - {scope.room})

    def _receipt(self, receipt: Receipt, senders: Senders) -> None:
        """A reply that failed leaves memory, or the model would take it as said."""
        senders.learn_from(receipt)
        if receipt.failure is None:
            return
        conversation = self._holding(Deleted(origin=receipt.origin, id=receipt.id), senders)
        if conversation is None:
            return
        with self._services.writing(conversation, create=False) as (tx, scope):
            report = tombstones.of_failure(tx, receipt.id)
            if NOBODY in (scope.room, scope.person) or scope.erased or tombstones.among(tx, scope.room, [report]):
                return
            tombstones.add(tx, scope.room, [report])  # the report may also come before the sender has noted the id
            self._context.note_failure(tx, scope, receipt.failure)
        privacy.withdraw_reply(self._services, conversation, receipt.id)

    def _change(self, event: Edited | Deleted, senders: Senders) -> None:
        conversation = self._holding(event, senders)
        if conversation is None:
            return
        if isinstance(event, Deleted):
            privacy.delete_message(self._services, conversation, event.id)
        elif self._is_latest(conversation, event):
            with self._services.reading(conversation) as (tx, scope):
                old = journal.by_id(tx, scope, event.id)
            text = self._with_names(conversation, event.text, event.mentions, senders.prefix)
            privacy.edit_message(self._services, conversation, event.id, lines(text, old and old.text_of_file))

    def _holding(self, event: Edited | Deleted, senders: Senders) -> Conversation | None:
        """The conversation that has the message, or would have it. An admin's deletion does not name the author."""
        named, _ = senders.identify(event.origin)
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
        return named if senders.admits(event.origin) else None

    def _is_latest(self, conversation: Conversation, edit: Edited) -> bool:
        with self._services.writing(conversation) as (tx, scope):
            return edit.at is None or chats.note_edit(tx, scope.room, edit.id, edit.at)

    def _with_names(
        self, conversation: Conversation, text: str, mentions: Mapping[str, str | None], prefix: str
    ) -> str:
        if not (users := {number: user and prefix + user for number, user in mentions.items()}):
            return text
        with self._services.reading(conversation) as (tx, scope):
            return with_names(tx, scope, text, users)


def _is_echo(tx: Tx, room: int, text: str) -> bool:
    """Of a part that is on its way, or of one whose id the platform never gave."""
    return pending.confirm(tx, room, text) or bool(tombstones.among(tx, room, [pending.mark_of(tx, text)]))
