"""The job of one conversation: wait for its burst to end, have the model answer, and send the reply."""

import logging
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import takewhile

from akira.channels.channel import Address
from akira.channels.client import PlatformError
from akira.channels.context import Allowance, Context, take_turn
from akira.channels.delivery import Delivery
from akira.channels.media import read_media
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
        if turn := next((row for row in rows if row.started), None):
            burst, due_at = [turn], turn.due_at
        elif rows[0].alone:
            burst, due_at = rows[:1], now
        else:
            burst = list(takewhile(lambda row: not row.alone, rows))
            longest = timedelta(seconds=context.settings.burst_max_seconds - context.settings.burst_seconds)
            due_at = min(burst[-1].due_at, burst[0].due_at + longest) if len(burst) == len(rows) else now
        has_unread_file = any(row.media for row in rows)
        if due_at > now or has_unread_file:
            context.schedule(tx, scope.room, scope.person, now if has_unread_file else due_at)
            return None
        return turn or self._start(tx, scope, burst)

    def _still_waiting(self, tx: Tx, scope: Scope) -> list[Pending]:
        """The conversation's rows, less those whose message was removed, answered by the owner or has grown old."""
        rows = pending.of(tx, scope.room, scope.person, self._context.job)
        stored = {entry.key for entry in journal.by_keys(tx, scope, [row.message for row in rows])}
        kept = []
        for row in rows:
            if row.started or row.media or (row.wanted and row.message in stored and not self._context.is_overdue(row)):
                kept.append(row)
            else:
                pending.drop(tx, row)
                self._context.held.drop(row)
        return kept

    def _start(self, tx: Tx, scope: Scope, burst: list[Pending]) -> Pending:
        """Close the burst, so that after a crash the same message is answered, and count the turn."""
        last = max(burst, key=lambda row: (row.sent_at, row.key))
        for row in burst:
            if row is not last:
                pending.drop(tx, row)
        allowance = Allowance(True) if last.is_command else take_turn(self._context, tx, scope)
        pending.change(
            tx,
            last,
            started=True,
            due_at=self._services.now(),
            unread=sorted({kind for row in burst for kind in row.unread}),
            notice=allowance.notice,
            wanted=allowance.is_granted or allowance.notice is not None,
        )
        return last

    def _take(self, row: Pending) -> bool:
        """Answer and send. False where the conversation is too busy for that now."""
        delivery = Delivery(self._context, self._pacer, row)
        try:
            if message := delivery.unanswered():
                self._answer(delivery, message)
            delivery.send()
        except BusyError:
            return False
        return True

    def _answer(self, delivery: Delivery, message: Message) -> None:
        row = delivery.row
        instructions = UNREAD.format(kinds=", ".join(row.unread)) if row.unread else None
        try:
            with self._typing(row.address):
                reply = self._context.chat.process_message(delivery.conversation, message, instructions=instructions)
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
