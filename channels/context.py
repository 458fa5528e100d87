"""What a channel's inbox and outbox share: its job, the text that may not be stored, and what it may spend."""

import logging
from contextlib import ExitStack
from datetime import datetime, timedelta
from secrets import token_hex
from typing import NamedTuple, Protocol

from langchain_core.runnables import RunnableConfig

from akira.channels.channel import Channel
from akira.graph.engine import Engine
from akira.memory import hubs
from akira.state.inputs import Conversation, Message
from akira.state.journal import Scope
from akira.state.results import Reply
from akira.storage import addresses, chats, directory, jobs
from akira.storage.jobs import Job
from akira.storage.pending import Pending
from akira.storage.sql import Tx

MOST_WARNINGS = 1000
ERRANDS_LAST = timedelta(days=1)

log = logging.getLogger(__name__)


class Manager(Protocol):
    """What the channels need of a ChatManager."""

    @property
    def engine(self) -> Engine: ...

    def process_message(
        self,
        conversation: Conversation,
        message: Message,
        *,
        instructions: str | None = None,
        config: RunnableConfig | None = None,
    ) -> Reply: ...


class Context:
    """One channel, attached to one manager."""

    def __init__(self, chat: Manager, channel: Channel) -> None:
        self.chat, self.channel, self.settings = chat, channel, channel.settings
        self.services = chat.engine.services(self.settings.hub)
        job = f"channel:{channel.name}:{self.settings.id_prefix}:{self.settings.hub}"
        self.job = self.claim(job, (channel.account,)) + job
        """Its kind of job. Another bot on the same database has another, and so never sends this one's replies."""
        with self.services.db.write() as tx:
            addresses.set_window(tx, self.job, None if channel.has_template else channel.reply_window)
        self.held = Held(self)
        self._warned: set[str] = set()

    def claim(self, place: str, bot: tuple[str, ...]) -> str:
        """What sets this bot apart from the others that use a place in the hub: nothing, if it came first."""
        with self.services.db.write(alone=True) as tx:
            return chats.claim(tx, self.settings.hub, place, bot)

    def conversation_of(self, tx: Tx, row: Pending) -> Conversation:
        hub, _, group = directory.describe_room(tx, row.room)
        return Conversation(user=row.user_id, group=group, hub=hub)

    def schedule(self, tx: Tx, room: int, person: int, due_at: datetime) -> None:
        jobs.schedule(tx, Job(self.job, room, person), due_at)

    def count(self, outcome: str) -> None:
        self.services.metrics.deliveries.labels(self.channel.name, outcome).inc()

    def note_failure(self, tx: Tx, scope: Scope, reason: str) -> None:
        """Tell the operator of a message that did not arrive: in the log, the metrics and the inspector."""
        log.error("%s: a message to room %d was not delivered: %s", self.channel.name, scope.room, reason)
        self.count("failed")
        chats.note_failure(tx, scope, self.channel.name, reason, self.services.now())

    def warn_once(self, warning: str) -> None:
        if warning not in self._warned and len(self._warned) < MOST_WARNINGS:
            self._warned.add(warning)
            log.warning("%s: %s", self.channel.name, warning)

    def after(self, seconds: float) -> datetime:
        return self.services.now() + timedelta(seconds=seconds)

    def is_stale(self, sent_at: datetime) -> bool:
        return sent_at < self.after(-self.settings.backlog_seconds)

    def is_overdue(self, row: Pending) -> bool:
        """A command is never too old to be carried out, and its answer is tried at least once.

        So is an errand, which goes on being tried for a day.
        """
        if row.errand and row.sent_at > self.services.now() - ERRANDS_LAST:
            return False
        return self.is_stale(row.sent_at) and not (row.is_command and not row.failures)


class Held:
    """Text that may not be stored: a message that is off the record, or a reply that repeats what was forgotten.

    It lives in one process, which the pending row names. That process holds a lock for as long as it runs, so the
    other workers can tell whether to leave the row to it.
    """

    def __init__(self, context: Context) -> None:
        self.name = token_hex(8)
        self._context = context
        self._locks = context.services.db.locks
        self._texts: dict[int, tuple[datetime, Message | str]] = {}
        self._alive = ExitStack()
        self._alive.enter_context(self._locks.hold(f"holder:{self.name}"))

    def keep(self, row: Pending, text: Message | str) -> None:
        for key, (sent_at, _) in list(self._texts.items()):  # their rows may have been erased
            if self._context.is_stale(sent_at):
                self._texts.pop(key, None)
        self._texts[row.key] = row.sent_at, text

    def get(self, row: Pending) -> Message | str | None:
        found = self._texts.get(row.key) if row.holder == self.name else None
        return found[1] if found else None

    def drop(self, row: Pending) -> None:
        self._texts.pop(row.key, None)

    def is_elsewhere(self, row: Pending) -> bool:
        if row.holder in (None, self.name):
            return False
        with self._locks.attempt(f"holder:{row.holder}") as has_died:
            return not has_died

    def close(self) -> None:
        self._texts.clear()
        self._alive.close()


HOUR = timedelta(hours=1)


class Allowance(NamedTuple):
    is_granted: bool
    notice: str | None = None
    """What a person who is refused is told. One notice and then silence ends a talk with another bot."""


def take_turn(context: Context, tx: Tx, scope: Scope) -> Allowance:
    limit = context.settings.turns_per_hour
    number = chats.count_turn(tx, scope, context.services.now(), HOUR)
    if limit and number > limit:
        if number == limit + 1:
            log.warning("%s: person %d has had %d turns within an hour", context.channel.name, scope.person, limit)
        return Allowance(False, "limit" if number == limit + 1 else None)
    if _hub_may_spend(context, tx, scope):
        return Allowance(True)
    return Allowance(False, "closed" if number == 1 else None)


def may_read_file(context: Context, tx: Tx, scope: Scope) -> bool:
    """A hook costs money too. The turn past a person's limit is left for the reply, which tells them."""
    limit = context.settings.turns_per_hour
    is_over = limit and chats.count_turn(tx, scope, context.services.now(), HOUR, up_to=limit) > limit
    return not is_over and _hub_may_spend(context, tx, scope)


def _hub_may_spend(context: Context, tx: Tx, scope: Scope) -> bool:
    services, limit = context.services, context.settings.turns_per_day
    if not limit:
        return True
    number = chats.count_hub_turn(tx, scope.hub, hubs.today(services, tx, scope.hub), limit)
    if number == limit + 1:
        log.error(
            "the hub %r has used today's %d turns. Until its midnight, messages are remembered and not answered. "
            "If this is real use, raise AKIRA_TURNS_PER_DAY",
            scope.hub,
            limit,
        )
    if number > limit:
        services.metrics.turns.labels("daily_limit").inc()
    return number <= limit
