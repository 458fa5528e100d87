"""The one closable object: it owns the databases, the model clients and the background workers."""

import logging
import math
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Protocol

from akira.background.worker import Worker
from akira.memory import knowledge, recall
from akira.memory.hubs import reconsider_retention
from akira.memory.services import Redactors, Services
from akira.models import Models
from akira.models.hub_tools import HubTools
from akira.state.errors import InputError, StorageError
from akira.state.inputs import DEFAULT_HUB, check_id
from akira.state.metrics import Metrics
from akira.state.settings import Settings
from akira.storage import jobs, locations
from akira.storage.locations import open_database

Clock = Callable[[], datetime]
DRAIN_SECONDS = 10.0

log = logging.getLogger(__name__)


class Attached(Protocol):
    """Something with background work of its own, such as a channel, that must end before the database closes."""

    def flush(self, timeout: float | None = None) -> bool: ...

    def stop(self, timeout: float) -> None: ...


class Engine:
    def __init__(self, settings: Settings, clock: Clock | None = None) -> None:
        self.settings = settings
        self.metrics = metrics = Metrics()
        self._now: Clock = (lambda: clock().astimezone(UTC)) if clock else (lambda: datetime.now(UTC))
        self._redactors = Redactors(settings, metrics)
        self._models = Models(settings, self._redactors.default, metrics)
        self._tools = HubTools(settings)
        self._open: dict[str, tuple[Services, Worker]] = {}
        self.attached: list[Attached] = []
        self._opening = threading.Lock()
        self._closed = False
        self.main = self._at(settings.database)
        """The services of the default hub, and of every hub unless each has its own database."""
        for location in locations.of_hubs(settings.database) if settings.database_per_hub else ():
            self._at(location)  # its background work must not wait for its next message
        metrics.backlog.set_function(self._backlog)
        for hub in settings.hubs:
            try:
                knowledge.load_described(self.services(hub), hub)
            except InputError as error:  # the other bots must start all the same
                log.error("the hub %r goes on with the documents that it had: %s", hub, error)

    def services(self, hub: str) -> Services:
        if check_id("hub", hub) == DEFAULT_HUB or not self.settings.database_per_hub:
            return self.main
        return self._at(locations.of_hub(self.settings.database, hub))

    def existing(self, hub: str) -> Services:
        """For a call that stores nothing new. A hub that has no database gets none: the main one stands in."""
        if check_id("hub", hub) == DEFAULT_HUB or not self.settings.database_per_hub:
            return self.main
        location = locations.of_hub(self.settings.database, hub)
        return (
            self._at(location)
            if location in self._open or locations.hub_exists(self.settings.database, hub)
            else self.main
        )

    def all_services(self) -> list[Services]:
        return [services for services, _ in list(self._open.values())]

    def flush(self, timeout: float | None = None) -> bool:
        workers: list[Attached] = [*self.attached, *(worker for _, worker in list(self._open.values()))]
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        return all([each.flush(max(deadline - time.monotonic(), 0)) for each in workers])  # noqa: C419 (flush every one)

    def close(self, timeout: float = DRAIN_SECONDS) -> None:
        with self._opening:
            if self._closed:
                return
            self._closed = True
        deadline = time.monotonic() + timeout
        for attached in list(self.attached):
            attached.stop(max(deadline - time.monotonic(), 0))
        for services, worker in self._open.values():
            worker.stop(max(deadline - time.monotonic(), 0))
            services.db.close()

    def _at(self, location: str) -> Services:
        if location not in self._open:
            with self._opening:
                if self._closed:
                    raise StorageError("the database is closed: the manager was shut down")
                if location not in self._open:
                    database = open_database(location, self.settings, self._redactors.default)
                    services = Services(
                        self.settings, database, self._models, self._redactors, self.metrics, self._now, self._tools
                    )
                    reconsider_retention(services)
                    recall.reconsider(services)
                    knowledge.reconsider(services)
                    self._open[location] = (services, Worker(services))
        return self._open[location][0]

    def _backlog(self) -> float:
        total = 0
        for services in self.all_services():
            with services.db.read() as tx:
                total += jobs.backlog(tx, services.now())
        return total
