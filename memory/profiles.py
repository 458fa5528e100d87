"""Changing the settings of a hub or a group."""

from typing import Any

from akira.memory import retention
from akira.memory.services import Services
from akira.state.errors import InputError, naming_the_field
from akira.state.settings import Profile
from akira.storage import profiles


def configure(services: Services, hub: str, group: str | None, changes: dict[str, Any]) -> dict[str, Any]:
    for name in changes.keys() - Profile.model_fields.keys():
        raise InputError(f"{name}: a hub or group can set only {', '.join(Profile.model_fields)}")
    if group is not None and changes.get("background_tokens_per_day") is not None:
        raise InputError("background_tokens_per_day: the limit is a whole hub's, so a group cannot set it")
    with naming_the_field():
        valid = Profile(**{name: value for name, value in changes.items() if value is not None})
    if valid.model is not None:
        services.models.named(valid.model)  # a name that cannot be opened is refused now, and not at each turn
    with services.db.write(alone=True) as tx:
        stored = profiles.change(tx, hub, group, {**changes, **valid.model_dump(exclude_unset=True)})
    if "retention_days" in changes:
        retention.reconsider(services, hub)
    return stored
