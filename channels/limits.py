"""What a channel may spend: so many turns an hour for a person, and so many a day for the hub."""

import logging
from datetime import timedelta
from typing import NamedTuple

from akira.channels.context import Context
from akira.memory import spending
from akira.state.journal import Scope
from akira.storage import chats
from akira.storage.sql import Tx

HOUR = timedelta(hours=1)

log = logging.getLogger(__name__)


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
    number = chats.count_hub_turn(tx, scope.hub, spending.today(services, tx, scope.hub), limit)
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
