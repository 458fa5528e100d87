"""A channel at work for a manager: its inbox, and the worker that sends its replies."""

import logging
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any

from akira.background.worker import Worker
from akira.channels import errands
from akira.channels.channel import Channel
from akira.channels.client import PlatformError
from akira.channels.context import Context, Manager
from akira.channels.inbox import Inbox
from akira.channels.outbox import Outbox
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.journal import Scope
from akira.storage import chats, reminders

log = logging.getLogger(__name__)

POLL = 0.1
"""Seconds between looks for bursts that have ended."""


class Bot:
    """It works until the manager is shut down."""

    def __init__(self, chat: Manager, channel: Channel) -> None:
        self.channel = channel
        self._context = context = Context(chat, channel)
        self._inbox, self._outbox = Inbox(context), Outbox(context)
        if channel.is_one_bot:  # so that the first to start is the first, and any other is told at its start
            self._inbox.senders_of((channel.account,))
        self._priority = Priority()
        # Threads of its own, so that replies which wait for a model hold up neither summaries nor other channels.
        threads = channel.settings.reply_threads
        passes = {context.job: self._reply, reminders.job_of(context.job): self._remind}
        self._worker = Worker(context.services, passes, threads=threads, poll=POLL, wake=threading.Event())
        chat.engine.attached.append(self)

    def take(self, payload: Any, of_the_route: Collection[str] = ()) -> None:
        """Store a webhook's JSON, or a polled update. Replies follow in the background."""
        with self._priority.storing():
            self._inbox.take(payload, of_the_route)

    def flush(self, timeout: float | None = None) -> bool:
        return self._worker.flush(timeout)

    def stop(self, timeout: float) -> None:
        self._worker.stop(timeout)
        self._context.held.close()

    def _reply(self, services: Services, scope: Scope) -> None:
        """The worker's `services` would start a job again after any removal; a delivery looks for itself instead."""
        self._priority.give_way()
        self._outbox.run(scope)

    def _remind(self, services: Services, scope: Scope) -> None:
        errands.queue_due(self._context, scope)


def attach(chat: Manager, channels: Sequence[Channel], *, patient: bool = True) -> list[Bot]:
    check_start(chat, channels, patient=patient)
    return [Bot(chat, channel) for channel in channels]


def check_start(chat: Manager, channels: Sequence[Channel], *, patient: bool = True) -> None:
    """Refuse a wrong token, and ids that could clash. Only if `patient` may a platform be out of reach."""
    check_together(channels)
    for channel in channels:
        chat.engine.services(channel.settings.hub).tools.in_python(channel.settings.hub)  # a wrong name fails now
        try:
            warnings = channel.check()
        except PlatformError as error:
            if not patient:
                raise
            warnings = [f"its token could not be checked: {error}"]
        for warning in warnings:
            log.warning("%s: %s", channel.name, warning)
    for channel in channels:
        hub, prefix = channel.settings.hub, channel.settings.id_prefix
        with chat.engine.services(hub).db.write() as tx:
            first = chats.claim_prefix(tx, hub, prefix, channel.platform)
        if first != channel.platform:  # another process's, or an earlier run's
            raise _clash(channel, first)


def check_together(channels: Sequence[Channel]) -> None:
    if not all(isinstance(channel, Channel) for channel in channels):
        raise InputError("channels: each must be a channel, such as Telegram()")
    for one, other in combinations(channels, 2):
        are_apart = one.accounts and other.accounts and one.accounts.isdisjoint(other.accounts)
        if one.name == other.name and not (
            are_apart and one.kind == other.kind and one.settings.hub != other.settings.hub
        ):
            raise InputError(
                f"channels: two are called {one.name}; give one a `name` of its own, or its own instance or number"
            )
        if (
            one.kind == other.kind
            and one.is_one_bot
            and one.account == other.account
            and one.settings.hub != other.settings.hub
        ):
            raise InputError(f"channels: {one.name} and {other.name} have one token, but two hubs")
    platforms: dict[tuple[str, str], str] = {}
    for channel in channels:
        first = platforms.setdefault((channel.settings.hub, channel.settings.id_prefix), channel.platform)
        if first != channel.platform:
            raise _clash(channel, first)


def _clash(channel: Channel, first: str) -> InputError:
    """One person's Telegram id may be another's phone number."""
    variable = f"AKIRA_{channel.kind.upper()}"
    return InputError(
        f"the hub {channel.settings.hub!r} has {first}'s ids, and {channel.platform}'s could be taken for them: "
        f"give it an id prefix, such as {variable}_ID_PREFIX={channel.platform[:2]}:, or its own {variable}_HUB"
    )


# A turn takes several times the processor time of storing a message, and Python runs one thread at a time. So in a
# flood, turns start only as fast as the time that is left over allows, and the rest of them wait in the database.


BUSY_SHARE = 0.7
"""No turn starts while the process has used more than this share of a processor since the last one started."""
LULL = 0.5
"""Seconds without an update after which turns start freely."""
LONGEST_WAIT = 0.5
"""Seconds between two turns at most, so that a flood never silences the bot."""
STEP = 0.005


class Priority:
    def __init__(self) -> None:
        self._storing: set[int] = set()
        self._stored_at = -LULL
        self._queue = threading.Lock()
        self._started = time.monotonic(), time.process_time()

    @contextmanager
    def storing(self) -> Iterator[None]:
        self._storing.add(threading.get_ident())
        try:
            yield
        finally:
            self._stored_at = time.monotonic()
            self._storing.discard(threading.get_ident())

    def give_way(self) -> None:
        """Return when a turn may start."""
        with self._queue:
            while self._is_busy():
                time.sleep(STEP)
            self._started = time.monotonic(), time.process_time()

    def _is_busy(self) -> bool:
        now, (began, used_then) = time.monotonic(), self._started
        if now - began >= LONGEST_WAIT:
            return False
        if self._storing:
            return True
        is_loaded = now - began < STEP or time.process_time() - used_then > BUSY_SHARE * (now - began)
        return is_loaded and now - self._stored_at < LULL
