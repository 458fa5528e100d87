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
MOST_RESTARTS = 2
"""So many answers to one burst may be discarded. The next is sent, so that whoever keeps writing still gets one."""
TOO_LATE = "it could not be sent within backlog_seconds"

log = logging.getLogger(__name__)


class Delivery:
    """The reply to one started row. Before each part it reads the row and the journal again, which erasure changes."""

    conversation: Conversation

    def __init__(self, context: Context, pacer: Buckets, row: Pending) -> None:
        self._context, self._channel, self._services, self._pacer = context, context.channel, context.services, pacer
        self.row = row
        self._reply: Reply | None = None
        self._burst: dict[int, str] = {}
        """The texts of the messages that are being answered, by key, as the model first saw them."""
        self._began_in = row.room, row.person
        self._format = lru_cache(1)(self._channel.format)  # the text is read for every part, and seldom changes

    def unanswered(self) -> Message | None:
        """The message, if the model has yet to answer it."""
        with self._services.db.read() as tx:
            scope, asked = self._look(tx)
            if asked is None or self.row.notice:
                return None
            self._burst = self._texts(tx, self._rows(tx))
            held, answer = self._context.held.get(self.row), journal.answer_to(tx, scope, asked.key)
        if self.row.withheld and not isinstance(held, Message if answer is None else str):  # its text has been lost
            self.apologise()
            return None
        if answer is not None:
            return None
        fields = {name: getattr(asked, name) for name in ("text", "id", "name", "sent_at", "kind", "forwarded")}
        return held if isinstance(held, Message) else Message(**fields)

    def reopen_if_overtaken(self, tx: Tx) -> bool:
        """Before an answer is recorded: if the user has written on, edited or deleted, their burst is open again."""
        row, rows = self.row, self._rows(tx)
        later = [each for each in rows if each.wanted and not each.started and each.thread == row.thread]
        has_grown = bool(later) and not later[0].alone
        if row.alone or row.restarts >= MOST_RESTARTS or not (has_grown or self._texts(tx, rows) != self._burst):
            return False
        for each in (each for each in rows if each.started):
            pending.change(tx, each, started=False, restarts=row.restarts + 1)
        return True

    def answer_with(self, reply: Reply) -> None:
        self._reply = None if reply.replayed else reply

    def apologise(self) -> None:
        with self._services.db.write(self.row.room) as tx:
            pending.change(tx, self.row, notice="failed", parts_sent=0)

    def send(self) -> None:
        """Until the reply is sent, given up, or back in the queue."""
        failures, refusal = self.row.failures, None
        while next_part := self._next_part():
            part, quoted, is_last = next_part
            chat = ("held", self.row.address["chat"])
            wait = self._pacer.take([(chat, Pace(0)), *self._channel.paces(self.row.address)])
            try:
                if not wait and self._send_part(part, quoted, is_last=is_last):
                    return
            except PlatformError as error:
                if not error.retry:
                    refusal = str(error)
                    break
                wait, failures = error.wait or backoff(failures, FIRST_RETRY, LONGEST_RETRY), failures + 1
                log.warning("%s: a reply in room %d waits %g s: %s", self._channel.name, self.row.room, wait, error)
                self._pacer.hold(chat, error.wait or 0)
                if error.may_have_arrived:
                    with self._services.db.write(self.row.room) as tx:
                        pending.add_doubt(tx, self.row)
            if wait > SHORT_WAIT or (wait and failures > QUICK_TRIES):
                self._put_back(wait, failures)
                return
            time.sleep(wait)
        self._give_up(refusal)

    def _rows(self, tx: Tx) -> list[Pending]:
        return pending.of(tx, self.row.room, self.row.person, self.row.channel)

    def _texts(self, tx: Tx, rows: list[Pending]) -> dict[int, str]:
        scope, keys = self._scope(tx), [row.message for row in rows if row.started]
        return {entry.key: entry.text for entry in journal.by_keys(tx, scope, keys)}

    def _scope(self, tx: Tx) -> Scope:
        return self._services.scope_of(tx, self.row.room, self.row.person)

    def _look(self, tx: Tx) -> tuple[Scope, Entry | None]:
        """Read the row again. The message is None where it should no longer be answered."""
        current = pending.get(tx, self.row.key)
        row = self.row = current or self.row
        scope = self._scope(tx)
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
        sent_id, is_in_doubt = None, row.doubts >= pending.MOST_DOUBTS
        if is_in_doubt:
            log.warning("%s: a reply in room %d may have arrived, and is not sent again", self._channel.name, row.room)
        else:
            if self._channel.echoes:
                with db.write(row.room) as tx:
                    pending.change(tx, row, sending=pending.mark_of(tx, part.text))
            sent_id = self._channel.send(row.address, part, quoted)
        with db.write(row.room) as tx:
            has_failed = bool(sent_id) and len(sent_id or "") <= MAX_ID and self._mark_sent(tx, sent_id or "")
            if row.doubts and self._channel.echoes:  # a try whose id is unknown may still be echoed
                tombstones.add(tx, row.room, [pending.mark_of(tx, part.text)])
            if is_last:
                self._finish(tx)
                self._context.count("unconfirmed" if is_in_doubt else "sent")
            else:
                pending.change(tx, row, parts_sent=row.parts_sent + 1, doubts=0, sending=None)
        if has_failed:
            privacy.withdraw_reply(self._services, self.conversation, str(sent_id))
        return is_last

    def _mark_sent(self, tx: Tx, sent_id: str) -> bool:
        """Tie the platform's id to the stored reply, and say whether the platform has reported its failure already.

        Without a stored reply the id is buried, so that no echo or quote stores it.
        """
        scope = self._scope(tx)
        if not self.row.notice and (stored := journal.answer_to(tx, scope, self.row.message)):
            journal.add_id(tx, scope.room, stored.key, sent_id)
        else:
            tombstones.add(tx, scope.room, [tombstones.of_id(tx, sent_id)])
        return bool(tombstones.among(tx, scope.room, [tombstones.of_failure(tx, sent_id)]))

    def _put_back(self, wait: float, failures: int) -> None:
        row, held = self.row, self._context.held
        with self._services.db.write(row.room) as tx:
            pending.change(tx, row, due_at=self._context.after(wait), failures=failures)
            if self._reply:
                stored = journal.answer_to(tx, self._scope(tx), row.message)
                pending.change(tx, row, reply_id=self._reply.message_id)
                if stored and (row.withheld or stored.origin == "command"):
                    held.keep(row, self._reply.text)
                    pending.change(tx, row, holder=held.name)
            self._context.schedule(tx, row.room, row.person, row.due_at)

    def _give_up(self, refusal: str | None) -> None:
        """A reply that nobody saw leaves the journal, or the model would take it as said."""
        row = self.row
        with self._services.db.write(row.room) as tx:
            scope, is_current = self._scope(tx), pending.get(tx, row.key) is not None
            is_deleted = journal.by_key(tx, scope, row.message) is None
            is_too_late = row.wanted and not is_deleted and self._context.is_overdue(row)
            if is_current and (refusal or is_too_late):
                self._context.note_failure(tx, scope, refusal or TOO_LATE)
            self._finish(tx, with_its_burst=not is_deleted or row.parts_sent > 0)
            reply_id = self._reply.message_id if self._reply else row.reply_id
        if reply_id and not (row.parts_sent or row.doubts):
            privacy.withdraw_reply(self._services, self.conversation, reply_id)

    def _finish(self, tx: Tx, *, with_its_burst: bool = True) -> None:
        row, rows = self.row, self._rows(tx)
        done = [each for each in rows if each.key == row.key or (with_its_burst and each.started)]
        for each in done:
            pending.drop(tx, each)
        self._context.held.drop(row)
        if len(done) < len(rows):
            self._context.schedule(tx, row.room, row.person, self._services.now())


def _notice(name: str, scope: Scope, asked: Entry) -> str:
    language = first_language("channels", detect(asked.text), scope.profile.language)
    return str(lexicon("channels")[language]["notices"][name])
