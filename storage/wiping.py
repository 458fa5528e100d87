"""Leaving no copy of removed rows in a SQLite file.

`secure_delete` zeroes a row where it is. But when SQLite rebalances a b-tree, it can leave an older copy of the row in
the unused part of a page, and only rewriting the file removes that. Writers wait meanwhile, so each kind of removal
has a size of file up to which it is worth the wait.
"""

import logging
import sqlite3
from contextlib import closing

from akira.storage.database import Database
from akira.storage.sqlite import SqliteDatabase

MEGABYTE = 1 << 20
EXPIRY = 4 * MEGABYTE
"""Every room expires messages, all day long."""
REMOVAL = 64 * MEGABYTE
ERASURE = 1024 * MEGABYTE

log = logging.getLogger(__name__)


def wipe(db: Database, rewrite_up_to: int = REMOVAL) -> None:
    """After a removal has committed: rewrite the file if it is small enough, and empty the write-ahead log."""
    if isinstance(db, SqliteDatabase):
        with db.explaining(), closing(db.connect()) as connection:
            size = connection.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
            if size.fetchall()[0][0] <= rewrite_up_to:
                _rewrite(connection)
    db.scrub()


def _rewrite(connection: sqlite3.Connection) -> None:
    try:
        connection.execute("VACUUM")
    except sqlite3.OperationalError as error:
        # It needs room for a second copy. A full disk must not keep the log from being emptied.
        if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
            raise
        log.warning("the disk is too full to rewrite the database after a removal; run VACUUM when there is room")
