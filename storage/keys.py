"""API keys. Each opens one hub, or one conversation in it, and only its hash is kept."""

import hashlib
import secrets
from collections.abc import Collection
from dataclasses import astuple, dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select, true

from akira.storage.sql import Tx, insert_missing
from akira.storage.tables.directory import access_mode, api_keys

PREFIX = "akira_"
ID_BYTES = 4
SECRET_BYTES = 32


@dataclass(frozen=True, slots=True)
class ApiKey:
    """All that is known of a key. Its id is the part between the underscores, and is no secret."""

    id: str
    hub: str
    name: str | None
    created_at: datetime
    user: str | None = None
    """With `group`, the one conversation that the key opens. None where it opens the whole hub."""
    group: str | None = None


_key = api_keys.c
_COLUMNS = (_key.id, _key.hub, _key.name, _key.created_at, _key.user_id, _key.group_id)
_FIND = select(*_COLUMNS).where(_key.digest == bindparam("digest"))
_KEYED = select(access_mode)


def create(
    tx: Tx, hub: str, name: str | None, now: datetime, user: str | None = None, group: str | None = None
) -> tuple[ApiKey, str]:
    """The record and the key itself, which cannot be had again."""
    record = ApiKey(secrets.token_hex(ID_BYTES), hub, name, now, user, group)
    key = f"{PREFIX}{record.id}_{secrets.token_hex(SECRET_BYTES)}"
    values = {column.name: value for column, value in zip(_COLUMNS, astuple(record), strict=True)}
    tx.execute(insert(api_keys), {**values, "digest": _digest(key)})
    tx.execute(insert_missing(tx, access_mode), {"keyed": True})
    return record, key


def find(tx: Tx, key: str) -> ApiKey | None:
    row = tx.execute(_FIND, {"digest": _digest(key)}).first()
    return ApiKey(*row) if row else None


def listed(tx: Tx, hub: str | None = None) -> list[ApiKey]:
    query = select(*_COLUMNS).where(true() if hub is None else _key.hub == hub)
    return [ApiKey(*row) for row in tx.execute(query.order_by(_key.created_at))]


def revoke(tx: Tx, id_or_key: str) -> bool:
    return bool(
        tx.execute(delete(api_keys).where((_key.id == id_or_key) | (_key.digest == _digest(id_or_key)))).rowcount
    )


def revoke_hub(tx: Tx, hub: str) -> None:
    tx.execute(delete(api_keys).where(_key.hub == hub))


def revoke_bound(tx: Tx, hub: str, users: Collection[str], group: str | None) -> None:
    """The keys that are bound to any of `users`, in any room, or to anyone in `group`."""
    groups = [] if group is None else [group]
    tx.execute(delete(api_keys).where(_key.hub == hub, _key.user_id.in_(users) | _key.group_id.in_(groups)))


def are_required(tx: Tx) -> bool:
    return tx.execute(_KEYED).first() is not None


def stop_requiring(tx: Tx) -> None:
    tx.execute(delete(access_mode))


def _digest(key: str) -> bytes:
    """A key is random and long, so a slow or salted hash would add nothing."""
    return hashlib.sha256(key.encode(errors="replace")).digest()
