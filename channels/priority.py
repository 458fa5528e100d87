"""Storing goes before answering. A platform that waits too long for its acknowledgement sends the update again.

A turn takes several times the processor time of storing a message, and Python runs one thread at a time. So in a
flood, turns start only as fast as the time that is left over allows, and the rest of them wait in the database.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

BUSY_SHARE = 0.7
"""No turn starts while the process has used more than this share of a processor since the last one started."""
LULL = 0.5
"""Seconds without an update after which turns start freely."""
LONGEST_WAIT = 0.5
"""Seconds between two turns at most, so that a flood never silences the bot."""
STEP = 0.005


class Priority:
    def __init__(self) -> None:
        self._storing: set[int] = set()
        self._stored_at = -LULL
        self._queue = threading.Lock()
        self._started = time.monotonic(), time.process_time()

    @contextmanager
    def storing(self) -> Iterator[None]:
        self._storing.add(threading.get_ident())
        try:
            yield
        finally:
            self._stored_at = time.monotonic()
            self._storing.discard(threading.get_ident())

    def give_way(self) -> None:
        """Return when a turn may start."""
        with self._queue:
            while self._is_busy():
                time.sleep(STEP)
            self._started = time.monotonic(), time.process_time()

    def _is_busy(self) -> bool:
        now, (began, used_then) = time.monotonic(), self._started
        if now - began >= LONGEST_WAIT:
            return False
        if self._storing:
            return True
        is_loaded = now - began < STEP or time.process_time() - used_then > BUSY_SHARE * (now - began)
        return is_loaded and now - self._stored_at < LULL
