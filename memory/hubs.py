"""A hub's settings and what follows from them: when its messages expire, and what its models may spend."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from akira.memory.services import Services
from akira.state.errors import InputError, naming_the_field
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.settings import Profile
from akira.storage import directory, jobs, removal, usage
from akira.storage.jobs import Job
from akira.storage.sql import Tx, batches

WHOLE_HUB = ("background_tokens_per_day", "redact_patterns", "redact_disabled", "owner")


def configure(services: Services, hub: str, group: str | None, changes: dict[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - Profile.model_fields.keys():
        raise InputError(f"{name}: a hub or group can set only {', '.join(Profile.model_fields)}")
    for name in (each for each in WHOLE_HUB if group is not None and changes.get(each) is not None):
        raise InputError(f"{name}: it is a whole hub's, so a group cannot set it")
    with naming_the_field():
        valid = Profile(**{name: value for name, value in changes.items() if value is not None})
    if valid.model is not None:
        services.models.named(valid.model)  # a name that cannot be opened is refused now, and not at each turn
    with services.db.write(alone=True) as tx:
        stored = directory.change_settings(tx, hub, group, {**changes, **valid.model_dump(exclude_unset=True)})
        services.redactor(services.profile(tx, hub, None))  # a bad pattern or kind undoes the change
    if "retention_days" in changes:
        reconsider_retention(services, hub)
    return stored


LONGEST_PERIOD_DAYS = 300_000
"""Any longer would leave the calendar."""


def retention_period(scope: Scope) -> timedelta | None:
    days = scope.profile.retention_days
    return timedelta(days=min(days, LONGEST_PERIOD_DAYS)) if days else None


def schedule_expiry(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """Called for every stored batch."""
    if entries and (kept_for := retention_period(scope)):
        _ask_to_expire(tx, scope.room, min(entry.sent_at for entry in entries) + kept_for)


def schedule_oldest_expiry(tx: Tx, scope: Scope, not_before: datetime) -> None:
    if (kept_for := retention_period(scope)) and (oldest := removal.oldest(tx, scope.room)):
        _ask_to_expire(tx, scope.room, max(oldest + kept_for, not_before))


def reconsider_retention(services: Services, hub: str | None = None) -> None:
    """At start-up and after `configure`: a period may have been set for rooms in which nobody speaks."""
    with services.db.read() as tx:
        hubs = removal.hubs(tx) if services.settings.retention_days else removal.hubs_with_retention(tx)
        hubs |= {name for name, each in services.settings.hubs.items() if each.retention_days}
        rooms = [room for each in hubs if hub in (None, each) for room in removal.rooms_of_hub(tx, each)]
    for batch in batches(rooms):
        with services.db.write() as tx:
            for room in batch:
                schedule_oldest_expiry(tx, services.scope_of(tx, room, WHOLE_ROOM), not_before=services.now())


def _ask_to_expire(tx: Tx, room: int, due_at: datetime) -> None:
    jobs.schedule(tx, Job("retention", room, WHOLE_ROOM), due_at)


BACKGROUND = "background"
REPLY = "reply"


def count_tokens(services: Services, tx: Tx, scope: Scope, purpose: str, model: str, tokens: Mapping[str, int]) -> None:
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
