"""API keys. Each opens one hub, and only its hash is kept."""

import hashlib
import secrets
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import bindparam, delete, insert, select, true

from akira.storage.sql import Tx, insert_missing
from akira.storage.tables.access import access_mode, api_keys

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


_key = api_keys.c
_HUB_OF = select(_key.hub).where(_key.digest == bindparam("digest"))
_KEYED = select(access_mode)


def create(tx: Tx, hub: str, name: str | None, now: datetime) -> tuple[ApiKey, str]:
    """The record and the key itself, which cannot be had again."""
    record = ApiKey(secrets.token_hex(ID_BYTES), hub, name, now)
    key = f"{PREFIX}{record.id}_{secrets.token_hex(SECRET_BYTES)}"
    tx.execute(insert(api_keys), {**asdict(record), "digest": _digest(key)})
    tx.execute(insert_missing(tx, access_mode), {"keyed": True})
    return record, key


def hub_of(tx: Tx, key: str) -> str | None:
    hub: str | None = tx.scalar(_HUB_OF, {"digest": _digest(key)})
    return hub


def listed(tx: Tx, hub: str | None = None) -> list[ApiKey]:
    query = select(_key.id, _key.hub, _key.name, _key.created_at).where(true() if hub is None else _key.hub == hub)
    return [ApiKey(*row) for row in tx.execute(query.order_by(_key.created_at))]


def revoke(tx: Tx, id_or_key: str) -> bool:
    return bool(
        tx.execute(delete(api_keys).where((_key.id == id_or_key) | (_key.digest == _digest(id_or_key)))).rowcount
    )


def revoke_hub(tx: Tx, hub: str) -> None:
    tx.execute(delete(api_keys).where(_key.hub == hub))


def are_required(tx: Tx) -> bool:
    return tx.execute(_KEYED).first() is not None


def stop_requiring(tx: Tx) -> None:
    tx.execute(delete(access_mode))


def _digest(key: str) -> bytes:
    """A key is random and long, so a slow or salted hash would add nothing."""
    return hashlib.sha256(key.encode(errors="replace")).digest()
