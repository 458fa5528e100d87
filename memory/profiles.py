"""Changing the settings of a hub or a group."""

from typing import Any

from akira.memory import retention
from akira.memory.services import Services
from akira.state.errors import InputError, naming_the_field
from akira.state.settings import Profile
from akira.storage import profiles

WHOLE_HUB = ("background_tokens_per_day", "redact_patterns", "redact_disabled")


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
        stored = profiles.change(tx, hub, group, {**changes, **valid.model_dump(exclude_unset=True)})
        services.redactor(services.profile(tx, hub, None))  # a bad pattern or kind undoes the change
    if "retention_days" in changes:
        retention.reconsider(services, hub)
    return stored
