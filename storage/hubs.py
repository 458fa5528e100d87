"""Where a hub's own database is, when each hub has one."""

import hashlib
import re
from pathlib import Path

from akira.storage.opening import is_postgres


def name(hub: str) -> str:
    """Readable, and safe in any file system or server. The hash keeps apart the hubs that read alike."""
    readable = re.sub(r"[^a-z0-9]+", "_", hub.lower())[:16]
    return f"{readable}_{hashlib.blake2b(hub.encode(), digest_size=10).hexdigest()}"


def location(main: str, hub: str) -> str:
    if is_postgres(main):
        from akira.storage.postgres import hub_location

        return hub_location(main, name(hub))
    return str(folder(main) / f"{name(hub)}.db")


def exists(main: str, hub: str) -> bool:
    """Another process may have made it since this one started."""
    own = location(main, hub)
    return own in existing(main) if is_postgres(main) else Path(own).exists()


def existing(main: str) -> list[str]:
    if is_postgres(main):
        from akira.storage.postgres import hub_locations

        return hub_locations(main)
    return [str(path) for path in sorted(folder(main).glob("*.db"))]


def folder(main: str) -> Path:
    return Path(f"{Path(main).expanduser().absolute()}-hubs")
