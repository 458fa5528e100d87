"""The one lock under which any thread of any process writes to a SQLite file, or checkpoints it.

SQLite lets a checkpoint run beside a write. Before 3.51.3 that can corrupt the file: see "The WAL-reset bug" in
sqlite.org/wal.html. An automatic checkpoint runs within its commit, so under this lock the two never meet.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from akira.state.errors import StorageError

POLL = 0.001
LOOK_AGAIN = 1.0
"""Seconds between two looks at whether the holder is rewriting the file."""


class WriteLock:
    """The kernel frees it if its process is killed."""

    def __init__(self, folder: Path, database: str, patience: float) -> None:
        self._folder, self._database, self._patience = folder, database, patience
        self._in_process = threading.Lock()

    @contextmanager
    def held(self, *, for_long: bool = False) -> Iterator[None]:
        """Waiters give up after their patience, but not on a holder `for_long`, whose time grows with the file."""
        with ExitStack() as held:
            self._wait(lambda: self._in_process.acquire(timeout=min(LOOK_AGAIN, self._patience)), "thread")
            held.callback(self._in_process.release)
            # A process must pass the gate to take the lock again, so it cannot starve one that waits there.
            with self._locked("gate"):
                held.enter_context(self._locked("writing"))
            if for_long:
                held.enter_context(self._locked("rewriting"))
            yield

    @contextmanager
    def _locked(self, name: str) -> Iterator[None]:
        with self._opened(name) as file:
            self._wait(lambda: lock_descriptor(file, blocking=False), "process")
            try:
                yield
            finally:
                unlock_descriptor(file)

    def _wait(self, take: Callable[[], bool], holder: str) -> None:
        since = looked_at = time.monotonic()
        while not take():
            if (now := time.monotonic()) - looked_at >= min(LOOK_AGAIN, self._patience):
                looked_at, since = now, now if self._is_rewriting() else since
                if now - since >= self._patience:
                    reason = f"another {holder} kept it busy for more than {self._patience:.0f} seconds"
                    raise StorageError(f"{self._database}: {reason}")
            time.sleep(POLL)

    def _is_rewriting(self) -> bool:
        with self._opened("rewriting") as file:
            if is_free := lock_descriptor(file, blocking=False):
                unlock_descriptor(file)
            return not is_free

    @contextmanager
    def _opened(self, name: str) -> Iterator[int]:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            file = os.open(self._folder / name, os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise StorageError(f"{self._folder}: {error.strerror}") from error
        try:
            yield file
        finally:
            os.close(file)
