"""The settings that hubs and groups have stored for themselves."""

from typing import Any

from sqlalchemy import bindparam, or_, select

from akira.storage.sql import Tx, insert_missing, upsert
from akira.storage.tables.directory import profiles

_THE_HUB = ""
_IN_FORCE = (
    select(profiles.c.settings)
    .where(profiles.c.hub == bindparam("hub"))
    .where(or_(profiles.c.group_id == _THE_HUB, profiles.c.group_id == bindparam("group")))
    .order_by(profiles.c.group_id)
)


def in_force(tx: Tx, hub: str, group: str | None) -> dict[str, Any]:
    """The hub's stored settings, under those of the group."""
    stored = tx.scalars(_IN_FORCE, {"hub": hub, "group": group or _THE_HUB})
    return {name: value for settings in stored for name, value in settings.items()}


def change(tx: Tx, hub: str, group: str | None, changes: dict[str, Any]) -> dict[str, Any]:
    """Store `changes`, where None unsets, and return all that is now stored for exactly this hub or group."""
    key = {"hub": hub, "group_id": group or _THE_HUB}
    tx.execute(insert_missing(tx, profiles), {**key, "settings": {}})
    old = tx.execute(select(profiles.c.settings).filter_by(**key).with_for_update()).scalar_one()
    new = {name: value for name, value in {**old, **changes}.items() if value is not None}
    tx.execute(upsert(tx, profiles, "settings"), {**key, "settings": new})
    return new
