"""What a hub spends on models: counting it, and holding its background work to a daily limit."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta

from akira.memory.services import Services
from akira.state.journal import Scope
from akira.storage import usage
from akira.storage.sql import Tx

BACKGROUND = "background"
REPLY = "reply"


def count(services: Services, tx: Tx, scope: Scope, purpose: str, model: str, tokens: Mapping[str, int]) -> None:
    usage.add(tx, scope.hub, scope.room, today(services, tx, scope.hub), purpose, model, tokens)


def today(services: Services, tx: Tx, hub: str) -> date:
    """In the hub's time zone, whichever zones its groups have."""
    return services.now().astimezone(services.profile(tx, hub, None).zone).date()


def paused_until(services: Services, tx: Tx, hub: str) -> datetime | None:
    """The hub's next midnight, if its background work has reached today's limit."""
    profile = services.profile(tx, hub, None)
    if profile.background_tokens_per_day is None:
        return None
    day = today(services, tx, hub)
    if usage.spent(tx, hub, day, BACKGROUND) < profile.background_tokens_per_day:
        return None
    return datetime.combine(day + timedelta(days=1), time(), profile.zone)
