"""Locks that hold across threads, tasks and processes, and die with the process that holds them.

SQLite lets a checkpoint run beside a write. Before 3.51.3 that can corrupt the file: see "The WAL-reset bug" in
sqlite.org/wal.html. An automatic checkpoint runs within its commit, so under `WriteLock` the two never meet.
"""

import asyncio
import hashlib
import os
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Protocol

from filelock import lock_descriptor, unlock_descriptor

from akira.state.concurrency import run_shielded_in_thread
from akira.state.errors import BusyError, StorageError

POLL = 0.005
GIVE_WAY = POLL
"""The pause between two holders of one process, without which its queue could starve another process's."""
MAX_WAITING = 256


@contextmanager
def held_within(lock: threading.Lock, seconds: float, refusal: str) -> Iterator[None]:
    if not lock.acquire(timeout=seconds):
        raise StorageError(refusal)
    try:
        yield
    finally:
        lock.release()


class SharedLocks(Protocol):
    """Locks between processes. `Locks` asks for a name only while no other thread of its own holds that name."""

    def try_acquire(self, name: str) -> bool: ...

    def release(self, name: str) -> None: ...


class FileLocks:
    """One locked file for each name that is held; the kernel frees it if the process is killed.

    filelock gives the lock on every system. Its FileLock is not used, as that leaves a file for each name for good.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, int] = {}

    def try_acquire(self, name: str) -> bool:
        path = self._path(name)
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            file = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        except OSError as error:
            raise StorageError(f"{self._folder}: {error.strerror}") from error
        # With no links left, its last holder unlinked it after we opened it.
        if lock_descriptor(file, blocking=False) and os.fstat(file).st_nlink:
            self._held[name] = file
            return True
        os.close(file)
        return False

    def release(self, name: str) -> None:
        file, path = self._held.pop(name), self._path(name)
        if os.name == "nt":  # Windows deletes a file only if nobody has it open, which makes this order safe there
            unlock_descriptor(file)
            os.close(file)
        with suppress(OSError):
            path.unlink()
        if os.name != "nt":
            os.close(file)

    def _path(self, name: str) -> Path:
        return self._folder / hashlib.blake2b(name.encode(), digest_size=16).hexdigest()


class Locks:
    """Waiters of one process queue in order of arrival; only the first of them polls the shared lock."""

    def __init__(self, shared: SharedLocks, timeout: float) -> None:
        self._shared = shared
        self._timeout = timeout
        self._queues: dict[str, deque[Future[None]]] = {}
        self._guard = threading.Lock()

    @contextmanager
    def hold(self, name: str) -> Iterator[None]:
        deadline = time.monotonic() + self._timeout
        with self._queued(name) as turn:
            with self._in_time():
                if not turn.done():
                    turn.result(self._timeout)
                    time.sleep(GIVE_WAY)
                while not self._shared.try_acquire(name):
                    if time.monotonic() > deadline:
                        raise TimeoutError
                    time.sleep(POLL)
            try:
                yield
            finally:
                self._shared.release(name)

    @asynccontextmanager
    async def ahold(self, name: str) -> AsyncIterator[None]:
        """Waits without taking a thread, so that a queue of waiters cannot starve the holder of one."""
        with self._queued(name) as turn:
            held = False

            def take() -> bool:
                nonlocal held
                held = self._shared.try_acquire(name)
                return held

            try:
                with self._in_time():
                    async with asyncio.timeout(self._timeout):
                        if not turn.done():
                            await asyncio.wrap_future(turn)
                            await asyncio.sleep(GIVE_WAY)
                        while not await run_shielded_in_thread(take):
                            await asyncio.sleep(POLL)
                yield
            finally:
                if held:
                    await run_shielded_in_thread(lambda: self._shared.release(name))

    @contextmanager
    def attempt(self, name: str) -> Iterator[bool]:
        """Hold the lock if it is free now, and say whether it was."""
        with self._queued(name) as turn:
            held = turn.done() and self._shared.try_acquire(name)
            try:
                yield held
            finally:
                if held:
                    self._shared.release(name)

    @contextmanager
    def _queued(self, name: str) -> Iterator[Future[None]]:
        """A place in the queue, as a future that is done when the place is the first."""
        turn: Future[None] = Future()
        turn.set_running_or_notify_cancel()  # a cancelled waiter leaves the queue; its future must stay settable
        with self._guard:
            queue = self._queues.setdefault(name, deque())
            if len(queue) >= MAX_WAITING:
                raise BusyError(f"{MAX_WAITING} messages of this conversation are waiting already")
            queue.append(turn)
            if len(queue) == 1:
                turn.set_result(None)
        try:
            yield turn
        finally:
            with self._guard:
                queue.remove(turn)
                if not queue:
                    del self._queues[name]
                elif not queue[0].done():
                    queue[0].set_result(None)

    @contextmanager
    def _in_time(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise BusyError(f"the conversation stayed busy for {self._timeout:g} seconds") from None


WRITE_POLL = 0.001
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
            time.sleep(WRITE_POLL)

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
