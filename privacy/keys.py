"""A key that is bound to a conversation holds its ids, so it goes when the person or the group is erased."""

from akira.memory.services import NOBODY, Services
from akira.storage import directory, keys, removal


def revoke_bound(main: Services, services: Services, hub: str, *, user: str | None, group: str | None) -> None:
    """Keys are in the `main` database even where the hub's `services` have their own."""
    with services.db.read() as tx:
        users = [user, *removal.user_ids(tx, directory.find_person(tx, hub, user) or NOBODY)] if user else []
    with main.db.write() as tx:
        keys.revoke_bound(tx, hub, users, group)
