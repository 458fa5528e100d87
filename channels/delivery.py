"""Sends one message of the outbox: part by part, within the platform's rate limits, and only while it is wanted."""

import logging
import time
from abc import ABC, abstractmethod
from functools import lru_cache

from akira import privacy
from akira.channels.client import PlatformError
from akira.channels.context import Context
from akira.channels.formatting import Part
from akira.language import lexicon
from akira.language.wording import first_language
from akira.state.concurrency import Buckets, Pace, backoff
from akira.state.inputs import MAX_ID, Conversation
from akira.state.journal import Entry, Scope
from akira.storage import addresses, journal, pending, tombstones
from akira.storage.pending import Pending
from akira.storage.sql import Tx

SHORT_WAIT = 3.0
"""Seconds that a thread sleeps through. For a longer wait the message goes back to the queue."""
QUICK_TRIES = 5
FIRST_RETRY, LONGEST_RETRY = 0.5, 60.0
TOO_LATE = "it could not be sent within backlog_seconds"

log = logging.getLogger(__name__)


class Delivery(ABC):
    """The message of one started row. Before each part it reads the row and the text again, which erasure changes."""

    conversation: Conversation

    def __init__(self, context: Context, pacer: Buckets, row: Pending) -> None:
        self._context, self._channel, self._services, self._pacer = context, context.channel, context.services, pacer
        self.row = row
        self._is_past_window = False
        self._format = lru_cache(1)(self._parts_of)  # the text is read for every part, and seldom changes

    def send(self) -> None:
        """Until the message is sent, given up, or back in the queue."""
        failures, refusal = self.row.failures, None
        while True:
            chat, wait = ("held", self.row.address["chat"]), 0.0
            try:
                if (next_part := self._next_part()) is None:
                    break
                wait = self._pacer.take([(chat, Pace(0)), *self._channel.paces(self.row.address)])
                if not wait and self._send_part(*next_part):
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
                with self._services.db.write(self.row.room) as tx:
                    self._put_back(tx, wait, failures)
                return
            time.sleep(wait)
        self._give_up(refusal)

    @abstractmethod
    def _text(self, tx: Tx, scope: Scope) -> str:
        """Empty where there is nothing to send any more."""

    def _quoted(self, scope: Scope) -> str | None:
        """The text that the first part quotes."""
        return None

    def _stored(self, tx: Tx, scope: Scope) -> Entry | None:
        """The message in the journal, where it is remembered. Asked once a part has been sent."""
        return None

    def _rows(self, tx: Tx) -> list[Pending]:
        return pending.of(tx, self.row.room, self.row.person, self.row.channel)

    def _scope(self, tx: Tx) -> Scope:
        return self._services.scope_of(tx, self.row.room, self.row.person)

    def _look(self, tx: Tx) -> Scope | None:
        """Read the row again. None where it should no longer be sent."""
        current = pending.get(tx, self.row.key)
        row = self.row = current or self.row
        self.conversation = self._context.conversation_of(tx, row)
        return self._scope(tx) if current and row.wanted and not self._context.is_overdue(row) else None

    def _next_part(self) -> tuple[Part, str | None, bool] | None:
        """The next part, the text that it quotes and whether it is the last. None where nothing is to be sent."""
        with self._services.db.read() as tx:
            if (scope := self._look(tx)) is None or not (text := self._text(tx, scope)):
                return None
            if self.row.errand and (window := self._channel.reply_window):
                heard_at = addresses.last_heard(tx, scope.room, self.row.channel)
                self._is_past_window = heard_at is None or heard_at + window <= self._services.now()
        left = self._format(text, self._is_past_window)[self.row.parts_sent :]
        return (left[0], None if self.row.parts_sent else self._quoted(scope), len(left) == 1) if left else None

    def _parts_of(self, text: str, is_past_window: bool) -> list[Part]:
        return self._channel.format_template(text) if is_past_window else self._channel.format(text)

    def _send_part(self, part: Part, quoted: str | None, is_last: bool) -> bool:
        """A crash between the platform's taking the part and the commit after it is the one that repeats a message."""
        row, db, channel = self.row, self._services.db, self._channel
        sent_id, is_in_doubt = None, row.doubts >= pending.MOST_DOUBTS
        if is_in_doubt:
            log.warning("%s: a reply in room %d may have arrived, and is not sent again", channel.name, row.room)
        elif self._is_past_window:
            sent_id = channel.send_template(row.address, part)
        else:
            if channel.echoes:
                with db.write(row.room) as tx:
                    pending.change(tx, row, sending=pending.mark_of(tx, part.text))
            sent_id = channel.send(row.address, part, quoted)
        with db.write(row.room) as tx:
            has_failed = self._mark_sent(tx, sent_id if sent_id and len(sent_id) <= MAX_ID else None)
            if row.doubts and channel.echoes:  # a try whose id is unknown may still be echoed
                tombstones.add(tx, row.room, [pending.mark_of(tx, part.text)])
            if is_last:
                self._finish(tx)
                self._context.count("unconfirmed" if is_in_doubt else "sent")
            else:
                pending.change(tx, row, parts_sent=row.parts_sent + 1, doubts=0, sending=None)
        if has_failed:
            privacy.withdraw_reply(self._services, self.conversation, str(sent_id))
        return is_last

    def _mark_sent(self, tx: Tx, sent_id: str | None) -> bool:
        """Tie the platform's id to the stored message, and say whether the platform has reported a failure already."""
        scope = self._scope(tx)
        stored = self._stored(tx, scope)
        if sent_id is None:
            return False
        if stored:
            journal.add_id(tx, scope.room, stored.key, sent_id)
        else:
            self._note_id(tx, scope, sent_id)
        return bool(tombstones.among(tx, scope.room, [tombstones.of_failure(tx, sent_id)]))

    def _note_id(self, tx: Tx, scope: Scope, sent_id: str) -> None:
        """The id of what is not remembered is buried, so that no echo or quote stores it."""
        tombstones.add(tx, scope.room, [tombstones.of_id(tx, sent_id)])

    def _put_back(self, tx: Tx, wait: float, failures: int) -> None:
        pending.change(tx, self.row, due_at=self._context.after(wait), failures=failures)
        self._context.schedule(tx, self.row.room, self.row.person, self.row.due_at)

    def _give_up(self, refusal: str | None) -> None:
        """A message that nobody saw leaves the journal, or the model would take it as said."""
        row = self.row
        with self._services.db.write(row.room) as tx:
            scope, is_current = self._scope(tx), pending.get(tx, row.key) is not None
            is_too_late = row.wanted and self._context.is_overdue(row) and not self._is_deleted(tx)
            if is_current and (refusal or is_too_late):
                self._context.note_failure(tx, scope, refusal or TOO_LATE)
            self._finish(tx)
        if (reply_id := self._reply_id) and not (row.parts_sent or row.doubts):
            privacy.withdraw_reply(self._services, self.conversation, reply_id)

    @property
    def _reply_id(self) -> str | None:
        return self.row.reply_id

    def _is_deleted(self, tx: Tx) -> bool:
        """Whether the message that it answers has gone."""
        return False

    def _finish(self, tx: Tx) -> None:
        """The rest of its burst is dealt with too, unless the message was deleted before any answer was sent."""
        row, rows = self.row, self._rows(tx)
        is_answered = len(rows) > 1 and (row.parts_sent > 0 or not self._is_deleted(tx))
        done = [each for each in rows if each.key == row.key or (is_answered and each.started)]
        for each in done:
            pending.drop(tx, each)
        self._context.held.drop(row)
        if len(done) < len(rows):
            self._context.schedule(tx, row.room, row.person, self._services.now())


def notice(name: str, *languages: str | None) -> str:
    """A set phrase, in the first of these languages that we have."""
    return str(lexicon("channels")[first_language("channels", *languages)]["notices"][name])
