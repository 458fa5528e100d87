"""Copying a SQLite database with its hubs' files while others write to it, and putting such a copy back.

Nothing here opens a database as Akira does, so nothing is upgraded.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from akira.state.errors import InputError, StorageError
from akira.state.inputs import DEFAULT_HUB
from akira.storage import locations
from akira.storage.locations import is_postgres, is_upgrade_due
from akira.storage.migrations import VERSION_TABLE


def file_of(database: str, hub: str | None, *, per_hub: bool) -> Path:
    """The file that holds the hub, or for None the main one."""
    if is_postgres(database):
        raise InputError(
            "database: only a SQLite file can be copied this way; use pg_dump and pg_restore for PostgreSQL"
        )
    is_own = per_hub and hub not in (None, DEFAULT_HUB)
    return Path(locations.of_hub(database, str(hub)) if is_own else database).expanduser().absolute()


def back_up(source: Path, target: Path) -> int:
    """Write new files that only their owner can read, and return how many. `target` appears last, or not at all."""
    if not source.exists():
        raise InputError(f"hub: it has no database at {source}, as nothing was ever stored for it")
    for path in filter(os.path.lexists, (target, locations.hubs_folder(str(target)))):
        raise InputError(f"path: {path} exists already")
    with _drafted(source, target) as draft:
        return _put_in_place(draft, target)


def restore(copy: Path, target: Path) -> int:
    """Replace `target` and its hubs' files, and return how many there are now. A bad copy changes nothing."""
    if not copy.is_file():
        raise InputError(f"path: there is no backup at {copy}")
    if target.exists() and copy.samefile(target):
        raise InputError("path: it is the database itself")
    for file in _files(copy):
        _check(file)
    with suppress(OSError):  # the copying reports it
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _drafted(copy, target) as draft:
        if busy := next(filter(_is_open, _files(target)), None):
            raise StorageError(f"{busy}: it is in use; stop every bot and server on it first")
        for side in ("-wal", "-shm"):
            Path(f"{target}{side}").unlink(missing_ok=True)
        if (old := locations.hubs_folder(str(target))).exists():
            shutil.rmtree(old)
        return _put_in_place(draft, target)


@contextmanager
def _drafted(source: Path, target: Path) -> Iterator[Path]:
    """A copy of every file, in a passing folder beside `target`."""
    try:
        with TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-") as folder:
            draft = Path(folder) / target.name
            for file in _files(source):
                copy = draft if file == source else locations.hubs_folder(str(draft)) / file.name
                copy.parent.mkdir(mode=0o700, exist_ok=True)
                copy.touch(mode=0o600)
                with _connected(file) as connection:
                    connection.execute("PRAGMA synchronous=FULL")
                    # Unlike a copy of the pages, this takes along nothing but live rows.
                    connection.execute("VACUUM INTO ?", (str(copy),))
            yield draft
    except OSError as error:
        raise StorageError(f"{target}: {error.strerror}") from error


def _put_in_place(draft: Path, target: Path) -> int:
    if (own := locations.hubs_folder(str(draft))).exists():
        own.rename(locations.hubs_folder(str(target)))
    draft.replace(target)
    return len(_files(target))


def _files(main: Path) -> list[Path]:
    return [main, *map(Path, locations.of_hubs(str(main)))]


def _check(file: Path) -> None:
    with _connected(file) as connection:
        if connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
            raise StorageError(f"{file}: the file is corrupt")
        if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (VERSION_TABLE,)).fetchall():
            raise InputError(f"path: {file} is not a database of Akira's")
    is_upgrade_due(str(file))  # it refuses a newer release's


def _is_open(file: Path) -> bool:
    """With a write-ahead log, even an idle connection keeps others from locking the file. A broken one is not open."""
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, timeout=0)) as connection:
            connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.Error as error:
        return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
    return False


@contextmanager
def _connected(file: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        raise StorageError(f"{file}: {error}") from error
