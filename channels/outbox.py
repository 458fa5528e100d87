"""The job of one conversation: wait for its burst to end, have the model answer, and send what is due."""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import takewhile

from akira.channels import errands, owner
from akira.channels.answers import Answer
from akira.channels.channel import Address
from akira.channels.client import PlatformError
from akira.channels.context import Allowance, Context, take_turn
from akira.channels.delivery import TOO_LATE, Delivery
from akira.channels.media import read_media
from akira.nodes.run import IS_OVERTAKEN
from akira.state.concurrency import Buckets
from akira.state.errors import AkiraError, BusyError, StorageError
from akira.state.inputs import Message
from akira.state.journal import Scope
from akira.storage import journal, pending
from akira.storage.pending import Pending
from akira.storage.sql import Tx

SOON = (0.2, 0.6)
"""Seconds before another look. They vary, so that one worker does not always come before another."""
TYPING_WAIT = 0.5
UNREAD = (
    "The user sent media ({kinds}) that you cannot hear, see or open: you have only its caption, if it has one. "
    "Do not guess what it holds. If the answer depends on it, say so briefly and ask for it in writing."
)

DELIVERIES: dict[str | None, type[Delivery]] = {
    None: Answer,
    pending.STORED: errands.StoredMessage,
    pending.REMINDERS: errands.Reminders,
    pending.ALERT: owner.Alert,
}

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, context: Context) -> None:
        self._context, self._channel, self._services = context, context.channel, context.services
        self._pacer = Buckets()

    def run(self, scope: Scope) -> None:
        """Take at most one turn, and ask for another job if anything is left."""
        context, services = self._context, self._services
        with services.db.read() as tx:
            rows = pending.of(tx, scope.room, scope.person, context.job)
        for row in rows:
            if row.media:
                read_media(context, scope, row)
        owner.queue_alert(context, scope)
        with services.db.write(scope.room) as tx:
            turn = self._next_turn(tx, scope)
        if turn is None:
            return
        # The job is claimed already, but linking two people moves a row under another job while this one runs.
        with services.db.locks.attempt(f"reply:{turn.key}") as claimed:
            taken = claimed and not context.held.is_elsewhere(turn) and self._take(turn)
        if not taken:
            with services.db.write(scope.room) as tx:
                context.schedule(tx, scope.room, scope.person, context.after(random.uniform(*SOON)))

    def _next_turn(self, tx: Tx, scope: Scope) -> Pending | None:
        """The message to answer now, if there is one. The earlier ones of its burst reach the model as history."""
        context, now = self._context, self._services.now()
        rows = self._still_waiting(tx, scope)
        if not rows:
            return None
        if started := [row for row in rows if row.started]:
            burst, due_at = started, _last_of(started).due_at
        else:
            burst, due_at = min((self._burst_in(each, now) for each in _by_thread(rows)), key=lambda each: each[1])
        has_unread_file = any(row.media for row in rows)
        if due_at > now or has_unread_file:
            context.schedule(tx, scope.room, scope.person, now if has_unread_file else due_at)
            return None
        return _last_of(started) if started else self._start(tx, scope, burst)

    def _burst_in(self, rows: list[Pending], now: datetime) -> tuple[list[Pending], datetime]:
        """The first burst of one thread's rows, and when it ends."""
        settings = self._context.settings
        burst = list(takewhile(lambda row: not row.alone, rows)) or rows[:1]
        if rows[0].alone or len(burst) < len(rows):
            return burst, now
        longest = timedelta(seconds=settings.burst_max_seconds - settings.burst_seconds)
        return burst, min(burst[-1].due_at, burst[0].due_at + longest)

    def _still_waiting(self, tx: Tx, scope: Scope) -> list[Pending]:
        """The conversation's rows, less those whose message was removed, answered by the owner or has grown old."""
        rows = pending.of(tx, scope.room, scope.person, self._context.job)
        stored = {entry.key for entry in journal.by_keys(tx, scope, [row.message for row in rows])}
        kept, is_too_late = [], False
        for row in rows:
            is_wanted = row.wanted and (row.errand is not None or row.message in stored)
            if row.started or row.media or (is_wanted and not self._context.is_overdue(row)):
                kept.append(row)
            else:
                is_too_late |= is_wanted
                pending.drop(tx, row)
                self._context.held.drop(row)
        if is_too_late:
            self._context.note_failure(tx, scope, TOO_LATE)
        return kept

    def _start(self, tx: Tx, scope: Scope, burst: list[Pending]) -> Pending:
        """Close the burst, so that after a crash the same message is answered, and count the turn."""
        last = _last_of(burst)
        allowance = Allowance(True) if last.is_command else take_turn(self._context, tx, scope)
        shared = {
            "unread": sorted({kind for row in burst for kind in row.unread}),
            "restarts": max(row.restarts for row in burst),
            "wanted": allowance.is_granted or allowance.notice is not None,
        }
        for row in burst:  # any of them is answered, if those after it are deleted
            pending.change(tx, row, started=True, due_at=self._services.now(), notice=allowance.notice, **shared)
        return last

    def _take(self, row: Pending) -> bool:
        """Answer and send. False where the conversation is too busy for that now."""
        delivery = DELIVERIES.get(row.errand, errands.Notice)(self._context, self._pacer, row)
        try:
            if isinstance(delivery, Answer) and (message := delivery.unanswered()):
                self._answer(delivery, message)
            delivery.send()
        except BusyError:
            return False
        return True

    def _answer(self, delivery: Answer, message: Message) -> None:
        row = delivery.row
        instructions = UNREAD.format(kinds=", ".join(row.unread)) if row.unread else None
        try:
            with self._typing(row.address):
                reply = self._context.chat.process_message(
                    delivery.conversation,
                    message,
                    instructions=instructions,
                    config={"configurable": {IS_OVERTAKEN: delivery.reopen_if_overtaken}},
                )
        except (BusyError, StorageError):
            raise
        except Exception as error:
            # Only our own errors are known to hold no message text.
            reason = error if isinstance(error, AkiraError) else type(error).__name__
            log.warning("%s: a message in room %d got an apology: %s", self._channel.name, row.room, reason)
            delivery.apologise()
        else:
            delivery.answer_with(reply)

    @contextmanager
    def _typing(self, address: Address) -> Iterator[None]:
        """Keep the sign up from another thread, so that a slow or failing platform does not delay the model."""
        shown, done = threading.Event(), threading.Event()

        def keep_up() -> None:
            try:
                while not done.is_set() or not shown.is_set():
                    renewal = time.monotonic() + self._channel.typing_seconds
                    self._channel.show_typing(address)
                    shown.set()
                    done.wait(renewal - time.monotonic())
            except PlatformError as error:
                log.debug("%s: no typing sign: %s", self._channel.name, error)
            finally:
                shown.set()

        if not self._channel.typing_seconds:
            yield
            return
        threading.Thread(target=keep_up, name="akira-typing", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            shown.wait(TYPING_WAIT)  # a sign that arrived after the reply would promise another one


def _last_of(burst: list[Pending]) -> Pending:
    return max(burst, key=lambda row: (row.sent_at, row.key))


def _by_thread(rows: list[Pending]) -> list[list[Pending]]:
    return [[row for row in rows if row.thread == thread] for thread in dict.fromkeys(row.thread for row in rows)]
