"""Goes once the guard calls the gate."""

from akira.storage.database import Database


def wipe(db: Database) -> None:
    db.scrub(rewrite_up_to=1 << 21)
