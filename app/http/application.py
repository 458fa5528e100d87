"""Puts the app together."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, FastAPI

from akira.channels import Channel
from akira.channels.bot import attach
from akira.graph.engine import DRAIN_SECONDS
from akira.http import bridge, completions, inspector, mcp, monitoring, v1
from akira.http.channels import Webhooks, webhook_channels
from akira.http.dependencies import confine_bound_keys
from akira.http.errors import Problem, handle_errors
from akira.http.gate import Gate
from akira.manager import ChatManager
from akira.state.settings import ServiceSettings, load_service_settings

LISTENING_THREADS = 2
"""Few, so that in a flood a turn's write waits behind no more than these."""

_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "The request was refused."},
    "5XX": {"model": Problem, "description": "The model or the database failed, or the server is overloaded."},
}


def create_app(chat: ChatManager, *, channels: Sequence[Channel] | None = None, **settings: Any) -> FastAPI:
    """The HTTP service over a manager, which stays yours to shut down.

    Keywords are the service's settings, and override `AKIRA_*` variables. So do `channels`, which answer until the
    manager is shut down.
    """
    return assemble(chat, load_service_settings(**settings), on_stop=chat.aflush, channels=channels)


def assemble(
    chat: ChatManager,
    settings: ServiceSettings,
    *,
    on_stop: Callable[[float], Awaitable[object]],
    origins: Collection[str] = (),
    channels: Sequence[Channel] | None = None,
) -> FastAPI:
    """`on_stop` drains background work after the last request. `origins` are sites that count as this machine."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # A route may wait long for a lock. With a thread for each request, one hub's waiting holds up no other.
        to_thread.current_default_thread_limiter().total_tokens += settings.max_requests
        yield
        await on_stop(DRAIN_SECONDS)

    app = FastAPI(
        title="Akira",
        summary="Memory for chat bots in private and group chats.",
        version=version("akira-memory"),
        lifespan=lifespan,
        responses=_ERRORS,
        dependencies=[Depends(confine_bound_keys)],
        redoc_url=None,
        redirect_slashes=False,  # a redirect would lose a key that is in the path
        telemetry={"tracing": False, "logs": False},  # they would record that key before the gate takes it out
        generate_unique_id_function=lambda route: route.name,
    )
    engine = chat.engine
    app.state.chat, app.state.engine, app.state.service = chat, engine, settings
    app.state.listening = CapacityLimiter(LISTENING_THREADS)
    app.state.monitor = monitor = monitoring.Monitor(engine.metrics)
    bots = attach(chat, webhook_channels(chat.engine.settings, channels))
    # A webhook needs a proxy or a tunnel, and through that anybody can seem to be on this machine.
    app.add_middleware(Gate, engine.main.db, settings, origins, monitor.responses, is_exposed=bool(bots))
    if bots:  # added last, so that webhooks are taken before they reach the gate
        app.add_middleware(Webhooks, bots, settings, monitor.responses)
    handle_errors(app)
    app.include_router(v1.router)
    app.include_router(completions.router)
    app.include_router(mcp.router)
    app.include_router(bridge.router)
    app.include_router(bridge.router, prefix="/api", include_in_schema=False)
    app.include_router(monitoring.router)
    app.include_router(inspector.router)
    return app
