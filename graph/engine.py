"""The one closable object: it owns the databases, the model clients and the background workers."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime

from akira.background.worker import Worker
from akira.memory import retention
from akira.memory.core import Core
from akira.memory.redaction import Redactor
from akira.models import Models
from akira.state.checks import check_id
from akira.state.errors import StorageError
from akira.state.inputs import DEFAULT_HUB
from akira.state.metrics import Metrics
from akira.state.settings import Settings
from akira.storage import hubs, jobs
from akira.storage.database import open_database

Clock = Callable[[], datetime]
DRAIN_SECONDS = 10.0


class Engine:
    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self.settings = settings
        self.metrics = metrics = Metrics()
        self._now: Clock = (lambda: clock().astimezone(UTC)) if clock else (lambda: datetime.now(UTC))
        self._redactor = Redactor(
            settings.redact_patterns, settings.redact_disabled, lambda kind: metrics.redactions.labels(kind).inc()
        )
        self._models = Models(settings, self._redactor, metrics)
        self._open: dict[str, tuple[Core, Worker]] = {}
        self._opening = threading.Lock()
        self._closed = False
        self.main = self._at(settings.database)
        """The core of the default hub, and of every hub unless each has its own database."""
        for location in hubs.existing(settings.database) if settings.database_per_hub else ():
            self._at(location)  # its background work must not wait for its next message
        metrics.backlog.set_function(self._backlog)

    def core(self, hub: str) -> Core:
        if check_id("hub", hub) == DEFAULT_HUB or not self.settings.database_per_hub:
            return self.main
        return self._at(hubs.location(self.settings.database, hub))

    def cores(self) -> list[Core]:
        return [core for core, _ in list(self._open.values())]

    def flush(self, timeout: float | None = None) -> bool:
        return all([worker.flush(timeout) for _, worker in list(self._open.values())])  # noqa: C419 (flush every one)

    def close(self, timeout: float = DRAIN_SECONDS) -> None:
        with self._opening:
            if self._closed:
                return
            self._closed = True
        deadline = time.monotonic() + timeout
        for core, worker in self._open.values():
            worker.stop(max(deadline - time.monotonic(), 0))
            core.db.close()

    def _at(self, location: str) -> Core:
        if location not in self._open:
            with self._opening:
                if self._closed:
                    raise StorageError("the database is closed: the manager was shut down")
                if location not in self._open:
                    database = open_database(location, self.settings, self._redactor)
                    core = Core(self.settings, database, self._models, self._redactor, self.metrics, self._now)
                    retention.reconsider(core)
                    self._open[location] = (core, Worker(core))
        return self._open[location][0]

    def _backlog(self) -> float:
        total = 0
        for core in self.cores():
            with core.db.read() as tx:
                total += jobs.backlog(tx, core.now())
        return total
