"""Runs the jobs that are due, a few at a time, on threads of its own.

A new thread starts with an empty context, so nothing that a pass generates can show up in a user's stream.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from datetime import timedelta

from akira.background import model_passes, plain_passes
from akira.language import caches
from akira.memory.knowledge import library
from akira.memory.services import Services
from akira.state.concurrency import backoff
from akira.state.errors import AkiraError, BusyError, StorageError
from akira.state.journal import Scope
from akira.state.settings import Profile
from akira.storage import jobs
from akira.storage.database import Outdated
from akira.storage.jobs import NO_ROOM, Job
from akira.storage.sql import Tx

PASSES: dict[str, Callable[[Services, Scope], None]] = {
    "summary": model_passes.refine_summary,
    "digest": model_passes.condense_log,
    "episodes": plain_passes.summarise_episodes,
    "notes": model_passes.write_notes,
    "index": plain_passes.rebuild_index,
    "vectors": plain_passes.embed,
    library.JOB: library.embed_in_background,
    "sessions": plain_passes.end_idle_session,
    **plain_passes.REMOVING,
}
"""A pass that derives memory needs no check of its own for removals: see `Worker._for_pass`."""

POLL = 1.0
"""Seconds between looks for jobs that came due, or that another process left behind."""
CACHES_LAST = 600
"""Seconds for which this process may still hold words that another has removed."""
LOOKAHEAD = 64
FIRST_RETRY, LONGEST_RETRY = 30, 3600

log = logging.getLogger(__name__)


class Worker:
    """Runs the kinds of job in `passes` and no others, so that a channel's replies can have threads of their own."""

    def __init__(
        self,
        services: Services,
        passes: Mapping[str, Callable[[Services, Scope], None]] = PASSES,
        *,
        threads: int | None = None,
        poll: float = POLL,
        wake: threading.Event | None = None,
    ) -> None:
        self._services = services
        self._passes = passes
        self._threads = threads or services.settings.background_workers
        self._poll = poll
        self._wake = wake or services.db.new_work
        self._running: set[Job] = set()
        self._resting: dict[Job, float] = {}  # held by another process, or refused by the database: not before then
        self._changed = threading.Condition()
        self._trouble: StorageError | None = None
        self._stopped = False
        self._dispatcher = threading.Thread(target=self._dispatch, name="akira-worker", daemon=True)
        self._dispatcher.start()

    def flush(self, timeout: float | None = None) -> bool:
        """Give failed jobs one more try, wait until nothing is due, and say whether that came to pass in time."""
        with self._services.db.write() as tx:
            jobs.hurry_failed(tx, self._services.now())
        return self._finish(timeout)

    def stop(self, timeout: float) -> None:
        """Finish what is due within `timeout`. The rest stays in the database for the next start."""
        try:
            self._finish(timeout)
        except StorageError as error:
            log.warning("background work is left for the next start: %s", error)
        self._stopped = True
        self._wake.set()
        self._dispatcher.join()

    def _finish(self, timeout: float | None) -> bool:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        for kind in filter(self._passes.__contains__, plain_passes.PENDING):
            if not self._drain(deadline):
                return False
            with self._services.db.read() as tx:
                is_waiting = jobs.any_of(tx, kind)
            if is_waiting:
                with self._services.db.write() as tx:
                    jobs.hurry(tx, kind, self._services.now())
        return self._drain(deadline)

    def _drain(self, deadline: float) -> bool:
        with self._changed:
            self._trouble = None
            self._resting.clear()
            while self._running or self._due():
                if self._trouble:
                    raise self._trouble
                if (left := deadline - time.monotonic()) <= 0:
                    return False
                self._wake.set()
                self._changed.wait(min(left, POLL))
        return True

    def _due(self) -> list[Job]:
        with self._services.db.read() as tx:
            return jobs.due(tx, self._services.now(), LOOKAHEAD + self._threads, self._passes.keys())

    def _dispatch(self) -> None:
        emptied_at = time.monotonic()
        while not self._stopped:
            if time.monotonic() - emptied_at > CACHES_LAST:
                caches.empty()
                emptied_at = time.monotonic()
            try:
                self._start(self._due())
            except StorageError as error:
                log.debug("cannot look for background work: %s", error)
            self._wake.wait(self._poll)
            self._wake.clear()

    def _start(self, due: list[Job]) -> None:
        with self._changed:
            now = time.monotonic()
            self._resting = {job: until for job, until in self._resting.items() if until > now}
            waiting = [job for job in due if job not in self._running and job not in self._resting]
            for job in waiting[: self._threads - len(self._running)]:
                self._running.add(job)
                threading.Thread(target=self._work, args=(job,), name=f"akira-{job.kind}", daemon=True).start()

    def _work(self, job: Job) -> None:
        done = False
        try:
            # The claim is a lock and not a row, so a killed worker's jobs are free again at once.
            with self._services.db.locks.attempt(f"job:{job.kind}:{job.room}:{job.person}") as claimed:
                if claimed:
                    self._run(job)
                    done = True
        except StorageError as error:
            self._trouble = error
        except BusyError:
            log.debug("the database was too busy for the %s pass of room %d", job.kind, job.room)
        finally:
            with self._changed:
                self._running.remove(job)
                if not done:
                    self._resting[job] = time.monotonic() + POLL
                self._changed.notify_all()
            self._wake.set()

    def _run(self, job: Job) -> None:
        services = self._services
        with services.db.write() as tx:
            failures = jobs.start(tx, job, services.now())
            if failures is None:
                return
            scope, guarded = self._for_pass(tx, job)
        try:
            self._passes[job.kind](guarded, scope)
        except Outdated:
            with services.db.write() as tx:
                jobs.schedule(tx, job, services.now())
        except Exception as error:
            # Only our own errors are known to hold no message text.
            reason = error if isinstance(error, AkiraError) else type(error).__name__
            log.warning("the %s pass of room %d failed and will be tried again: %s", job.kind, job.room, reason)
            with services.db.write() as tx:
                jobs.fail(tx, job, services.now() + timedelta(seconds=backoff(failures, FIRST_RETRY, LONGEST_RETRY)))
        else:
            with services.db.write() as tx:
                jobs.finish(tx, job)

    def _for_pass(self, tx: Tx, job: Job) -> tuple[Scope, Services]:
        """A pass that derives memory can write nothing once text has left its room, and is then run again."""
        services = self._services
        if job.room == NO_ROOM:
            return Scope("", NO_ROOM, job.person, False, Profile()), services
        derives = job.kind in PASSES and job.kind not in plain_passes.REMOVING
        scope = services.scope_of(tx, job.room, job.person)
        return scope, services.unless_removed(tx, job.room) if derives else services
