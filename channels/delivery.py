"""Sends one reply: part by part, within the platform's rate limits, and only while its message is still stored."""

import logging
import time
from functools import lru_cache

from akira import privacy
from akira.channels.client import PlatformError
from akira.channels.context import Context
from akira.channels.formatting import Part
from akira.language import detect, lexicon
from akira.language.wording import first_language
from akira.state.concurrency import Buckets, Pace, backoff
from akira.state.errors import BusyError
from akira.state.inputs import MAX_ID, Conversation, Message
from akira.state.journal import Entry, Scope
from akira.state.results import Reply
from akira.storage import journal, pending, tombstones
from akira.storage.pending import Pending
from akira.storage.sql import Tx

SHORT_WAIT = 3.0
"""Seconds that a thread sleeps through. For a longer wait the reply goes back to the queue."""
QUICK_TRIES = 5
FIRST_RETRY, LONGEST_RETRY = 0.5, 60.0
LONGEST_QUOTE = 1000

log = logging.getLogger(__name__)


class Delivery:
    """The reply to one started row. Before each part it reads the row and the journal again, which erasure changes."""

    conversation: Conversation

    def __init__(self, context: Context, pacer: Buckets, row: Pending) -> None:
        self._context, self._channel, self._services, self._pacer = context, context.channel, context.services, pacer
        self.row = row
        self._reply: Reply | None = None
        self._began_in = row.room, row.person
        self._format = lru_cache(1)(self._channel.format)  # the text is read for every part, and seldom changes

    def unanswered(self) -> Message | None:
        """The message, if the model has yet to answer it."""
        with self._services.db.read() as tx:
            scope, asked = self._look(tx)
            if asked is None or self.row.notice:
                return None
            held, answer = self._context.held.get(self.row), journal.answer_to(tx, scope, asked.key)
        if self.row.withheld and not isinstance(held, Message if answer is None else str):  # its text has been lost
            self.apologise()
            return None
        if answer is not None:
            return None
        fields = {name: getattr(asked, name) for name in ("text", "id", "name", "sent_at", "kind", "forwarded")}
        return held if isinstance(held, Message) else Message(**fields)

    def answer_with(self, reply: Reply) -> None:
        self._reply = None if reply.replayed else reply

    def apologise(self) -> None:
        with self._services.db.write(self.row.room) as tx:
            pending.change(tx, self.row, notice="failed", parts_sent=0)

    def send(self) -> None:
        """Until the reply is sent, given up, or back in the queue."""
        failures = self.row.failures
        while next_part := self._next_part():
            part, quoted, is_last = next_part
            chat = ("held", self.row.address["chat"])
            wait = self._pacer.take([(chat, Pace(0)), *self._channel.paces(self.row.address)])
            try:
                if not wait and self._send_part(part, quoted, is_last=is_last):
                    return
            except PlatformError as error:
                if not error.retry:
                    log.error("%s: a reply in room %d was refused: %s", self._channel.name, self.row.room, error)
                    break
                wait, failures = error.wait or backoff(failures, FIRST_RETRY, LONGEST_RETRY), failures + 1
                log.warning("%s: a reply in room %d waits %g s: %s", self._channel.name, self.row.room, wait, error)
                self._pacer.hold(chat, error.wait or 0)
            if wait > SHORT_WAIT or (wait and failures > QUICK_TRIES):
                self._put_back(wait, failures)
                return
            time.sleep(wait)
        self._give_up()

    def _look(self, tx: Tx) -> tuple[Scope, Entry | None]:
        """Read the row again. The message is None where it should no longer be answered."""
        current = pending.get(tx, self.row.key)
        row = self.row = current or self.row
        scope = self._services.scope_of(tx, row.room, row.person)
        self.conversation = self._context.conversation_of(tx, row)
        is_wanted = current is not None and row.wanted and not self._context.is_overdue(row)
        return scope, journal.by_key(tx, scope, row.message) if is_wanted else None

    def _next_part(self) -> tuple[Part, str | None, bool] | None:
        """The next part, the text that it quotes and whether it is the last. None where nothing is to be sent."""
        with self._services.db.read() as tx:
            scope, asked = self._look(tx)
            if asked is None:
                return None
            text = _notice(self.row.notice, scope, asked) if self.row.notice else self._answer(tx, scope, asked)
        left = self._format(text)[self.row.parts_sent :]
        quoted = asked.text[:LONGEST_QUOTE] if scope.in_group and not self.row.parts_sent else None
        return (left[0], quoted, len(left) == 1) if left else None

    def _answer(self, tx: Tx, scope: Scope, asked: Entry) -> str:
        """The journal's text, which follows removals, unless the journal may not have what the user is told."""
        stored = journal.answer_to(tx, scope, asked.key)
        if stored is None and (scope.room, scope.person) != self._began_in:
            raise BusyError("the conversation was joined to another during its turn")
        if stored is None:
            return ""
        if self._reply and (self.row.withheld or stored.origin == "command"):
            return self._reply.text
        held = self._context.held.get(self.row)
        return held if isinstance(held, str) else self._services.whole_replies.text(scope.room, stored.id, stored.text)

    def _send_part(self, part: Part, quoted: str | None, *, is_last: bool) -> bool:
        """A crash between the platform's taking the part and the commit after it is the one that repeats a reply."""
        row, db = self.row, self._services.db
        if self._channel.echoes:
            with db.write(row.room) as tx:
                pending.change(tx, row, sending=pending.mark_of(tx, part.text))
        sent_id = self._channel.send(row.address, part, quoted)
        with db.write(row.room) as tx:
            if sent_id and len(sent_id) <= MAX_ID:
                self._mark_sent(tx, sent_id)
            if is_last:
                self._finish(tx)
            else:
                pending.change(tx, row, parts_sent=row.parts_sent + 1)
        return is_last

    def _mark_sent(self, tx: Tx, sent_id: str) -> None:
        """Tie the platform's id to the stored reply. Without one, bury the id, so that no echo or quote stores it."""
        scope = self._services.scope_of(tx, self.row.room, self.row.person)
        if not self.row.notice and (stored := journal.answer_to(tx, scope, self.row.message)):
            journal.add_id(tx, scope.room, stored.key, sent_id)
        else:
            tombstones.add(tx, scope.room, [tombstones.of_id(tx, sent_id)])

    def _put_back(self, wait: float, failures: int) -> None:
        row, held = self.row, self._context.held
        with self._services.db.write(row.room) as tx:
            pending.change(tx, row, due_at=self._context.after(wait), failures=failures)
            if self._reply:
                stored = journal.answer_to(tx, self._services.scope_of(tx, row.room, row.person), row.message)
                pending.change(tx, row, reply_id=self._reply.message_id)
                if stored and (row.withheld or stored.origin == "command"):
                    held.keep(row, self._reply.text)
                    pending.change(tx, row, holder=held.name)
            self._context.schedule(tx, row.room, row.person, row.due_at)

    def _give_up(self) -> None:
        """A reply that nobody saw leaves the journal, or the model would take it as said."""
        with self._services.db.write(self.row.room) as tx:
            self._finish(tx)
            scope = self._services.scope_of(tx, self.row.room, self.row.person)
            reply_id = self._reply.message_id if self._reply else self.row.reply_id
            unseen = reply_id and not self.row.parts_sent and journal.by_id(tx, scope, reply_id)
        if unseen:
            privacy.delete_message(self._services, self.conversation, unseen.id)

    def _finish(self, tx: Tx) -> None:
        row = self.row
        pending.drop(tx, row)
        self._context.held.drop(row)
        if pending.of(tx, row.room, row.person, row.channel):
            self._context.schedule(tx, row.room, row.person, self._services.now())


def _notice(name: str, scope: Scope, asked: Entry) -> str:
    language = first_language("channels", detect(asked.text), scope.profile.language)
    return str(lexicon("channels")[language]["notices"][name])
