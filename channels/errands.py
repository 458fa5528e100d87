"""The messages that the bot starts: queueing the reminders and recaps that are due, and sending what was queued."""

from collections.abc import Iterator, Sequence

from akira.channels.context import Context
from akira.channels.delivery import Delivery, notice
from akira.memory import reminders, summary
from akira.memory.context import recap
from akira.nodes import speaking
from akira.state.journal import Entry, Scope
from akira.storage import addresses, directory, journal, pending
from akira.storage import reminders as stored
from akira.storage.addresses import Contact
from akira.storage.pending import REMINDERS, STORED
from akira.storage.reminders import StoredReminder
from akira.storage.sql import Tx


def queue_due(context: Context, scope: Scope) -> None:
    """The job that is due with a conversation's first reminder. It queues what has come due, and asks for the next."""
    services = context.services
    with services.db.read() as tx:
        recaps = [each for each, _ in _due_here(context, tx, scope) if each.since]
    for each in recaps:
        _queue_recap(context, scope, each)
    with services.db.write(scope.room) as tx:
        rows = pending.of(tx, scope.room, scope.person, context.job)
        queued = {row.thread for row in rows if row.errand == REMINDERS}
        due = {each.key: contact for each, contact in _due_here(context, tx, scope) if each.since is None}
        for contact in {each.thread: each for each in due.values() if each.thread not in queued}.values():
            speaking.queue(services, tx, scope, contact, REMINDERS)
        waiting = [each for each in stored.of(tx, scope) if each.key not in due]
        if not addresses.has_any(tx, scope.room) and any(each.due_at <= services.now() for each in waiting):
            context.note_failure(tx, scope, "a reminder waits until the user writes from their new number")
        stored.schedule(tx, scope, waiting)


def _due_here(context: Context, tx: Tx, scope: Scope) -> Iterator[tuple[StoredReminder, Contact]]:
    """Those of a conversation that has since spoken on another channel are that one's to send."""
    for each in stored.of(tx, scope):
        contact = addresses.find(tx, scope, each.thread) if each.due_at <= context.services.now() else None
        if contact and contact.channel == context.job:
            yield each, contact._replace(thread=each.thread)


def _queue_recap(context: Context, scope: Scope, due: StoredReminder) -> None:
    """It is written outside any transaction. If its room or its reminder has changed meanwhile, it stays due."""
    services = context.services
    with services.db.read() as tx:
        revision, wording = journal.head(tx, scope.room).revision, summary.wording(services, tx, scope)
    text = recap.write(services, scope, due, wording)
    with services.db.write(scope.room) as tx:
        contact, now = addresses.find(tx, scope, due.thread), services.now()
        if journal.removed_since(tx, scope.room, revision) or contact is None or due not in stored.of(tx, scope):
            return
        if text:
            text = reminders.with_lateness(text, wording, due.due_at, now)
            if entry := speaking.journal_unasked(services, tx, scope, text, due.thread, origin="memory"):
                speaking.queue(services, tx, scope, contact, STORED, entry)
        reminders.advance(tx, scope, due, now)


class StoredMessage(Delivery):
    """A message that is in the journal already, and leaves it if it cannot be sent."""

    def _text(self, tx: Tx, scope: Scope) -> str:
        if (entry := self._stored(tx, scope)) is None:
            return ""
        text, services = self._services.whole_replies.text(scope.room, entry.id, entry.text), self._services
        return reminders.with_lateness(text, summary.wording(services, tx, scope), self.row.sent_at, services.now())

    def _stored(self, tx: Tx, scope: Scope) -> Entry | None:
        return journal.by_key(tx, scope, self.row.message)


class Reminders(Delivery):
    """They stay reminders until they are sent, so that a cancellation or an erasure stops them to the last."""

    _due: Sequence[StoredReminder] = ()

    def _text(self, tx: Tx, scope: Scope) -> str:
        self._due = self._still_due(tx, scope)
        return self._worded(tx, scope, self._due)

    def _stored(self, tx: Tx, scope: Scope) -> Entry | None:
        """Journalled with the first part that is sent, less what has been removed while that was on its way."""
        if self.row.parts_sent:
            return journal.by_key(tx, scope, self.row.message)
        sent = {each.key for each in self._due}
        if not (due := [each for each in self._still_due(tx, scope) if each.key in sent]):
            return None
        text = self._worded(tx, scope, due)
        source = next(iter(due[0].messages), None)
        entry = speaking.journal_unasked(
            self._services, tx, scope, text, self.row.thread, origin="memory", quoted=source
        )
        pending.change(tx, self.row, message=entry.key if entry else 0)
        return entry

    def _finish(self, tx: Tx) -> None:
        scope = self._scope(tx)
        for each in self._still_due(tx, scope):
            reminders.advance(tx, scope, each, self._services.now())
        super()._finish(tx)
        stored.schedule(tx, scope, stored.of(tx, scope))

    def _worded(self, tx: Tx, scope: Scope, due: Sequence[StoredReminder]) -> str:
        members = directory.members(tx, scope.room) if scope.in_group else []
        name = next((each.name for each in members if each.person == scope.person), None)
        return reminders.message(due, summary.wording(self._services, tx, scope), self._services.now(), name)

    def _still_due(self, tx: Tx, scope: Scope) -> list[StoredReminder]:
        own = (each for each in stored.of(tx, scope) if each.thread == self.row.thread and each.since is None)
        return [each for each in own if each.due_at <= self.row.sent_at]


class Notice(Delivery):
    """A set phrase, which the errand names. It is not remembered."""

    def _text(self, tx: Tx, scope: Scope) -> str:
        return notice(str(self.row.errand), scope.profile.language)
