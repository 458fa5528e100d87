"""Runs the app under uvicorn, in one process or several."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.config import LOGGING_CONFIG

from akira.channels.bot import check_start
from akira.http.access import is_loopback
from akira.http.application import assemble
from akira.http.channels import webhook_channels
from akira.http.monitoring import SHARED_FOLDER
from akira.manager import ChatManager
from akira.state.errors import InputError
from akira.state.settings import load_service_settings
from akira.storage import keys

WORKER_SILENCE = 60
"""Seconds after which a worker that does not answer is replaced. A local model can hold it up for long."""


def serve(host: str, port: int, workers: int, *, access_log: bool) -> None:
    """Until SIGTERM or Ctrl-C, and then until the work under way is done. Settings come from the environment."""
    settings = load_service_settings()
    options: dict[str, Any] = {
        "host": host,
        "port": port,
        "access_log": access_log,
        "log_config": _logging(),
        "timeout_graceful_shutdown": settings.drain_seconds,
        "timeout_worker_healthcheck": WORKER_SILENCE,
        "server_header": False,
    }
    # Opened here in any case, so that a bad setting is one line and not a traceback from each worker.
    with ChatManager() as chat:
        _check_access(chat, host)
        _check_address(host, port)
        if workers == 1:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once it has drained
            uvicorn.run(assemble(chat, settings, on_stop=chat.ashutdown), **options)
            return
        check_start(chat, webhook_channels(chat.engine.settings, None))
        chat.shutdown(timeout=0)
    with _shared_metrics():
        uvicorn.run(f"{__name__}:worker_app", factory=True, workers=workers, **options)


def worker_app() -> FastAPI:
    chat = ChatManager()
    return assemble(chat, load_service_settings(), on_stop=chat.ashutdown)


def _check_access(chat: ChatManager, host: str) -> None:
    with chat.engine.main.db.read() as tx:
        if not is_loopback(host) and not keys.are_required(tx):
            raise InputError(f"--host {host}: without API keys only loopback is served. Run `akira keys create` first")


def _check_address(host: str, port: int) -> None:
    """Binds without listening."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _logging() -> dict[str, Any]:
    """Uvicorn's own, with our warnings beside its lines in every worker."""
    config = deepcopy(LOGGING_CONFIG)
    config["loggers"]["akira"] = {"handlers": ["default"], "level": "WARNING", "propagate": False}
    return config


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """A scrape reaches one worker, which must answer for all."""
    with TemporaryDirectory(prefix="akira-metrics-") as folder:
        os.environ.setdefault(SHARED_FOLDER, folder)
        yield
