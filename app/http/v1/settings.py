"""The hub itself, its stored settings and its sessions."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from pydantic import StrictBool, StrictInt

from akira.graph.engine import Engine
from akira.http.dependencies import AppEngine, Calling, Chat, Group, Hub, Service, Who
from akira.models.providers import NO_MODEL
from akira.state.inputs import Id, Input, Text
from akira.state.results import Session
from akira.state.settings import ServiceSettings
from akira.storage import directory

LONGEST_FLUSH = 60

router = APIRouter(tags=["settings"])


class Changes(Input):
    """A setting that is left out stays as it is, and null unsets one."""

    persona: Text | None = None
    timezone: Id | None = None
    model: Id | None = None
    retention_days: StrictInt | None = None
    commands: StrictBool | None = None
    group_memory: Literal["shared", "per_member"] | None = None
    group_instructions: StrictBool | None = None
    language: Id | None = None
    bot_names: list[Id] | None = None
    memory_tokens: StrictInt | None = None
    enrich_listened: StrictBool | None = None
    background_tokens_per_day: StrictInt | None = None
    redact_patterns: dict[Id, Id] | None = None
    redact_disabled: list[Id] | None = None
    owner: Id | None = None
    handover_minutes: StrictInt | None = None
    reminders_per_person: StrictInt | None = None


class Overrides(Input):
    """They hold until the session ends. `tools` are names of the server's own."""

    persona: Text | None = None
    model: Id | None = None
    tools: list[Id] | None = None


@dataclass(frozen=True, slots=True)
class Standing:
    hub: str
    keyed: bool
    """False on a server without keys, where any hub may be named."""


@dataclass(frozen=True, slots=True)
class Flushed:
    done: bool


@router.get("/hub")
async def current_hub(hub: Hub, caller: Calling) -> Standing:
    """The hub that this request reaches."""
    return Standing(hub, keyed=caller.hub is not None)


@router.get("/settings")
def stored_settings(engine: AppEngine, hub: Hub, group: Group = None) -> dict[str, Any]:
    """The hub's stored settings, under those of `group`."""
    with engine.existing(hub).db.read() as tx:
        return directory.settings_in_force(tx, hub, group)


@router.patch("/settings")
def configure(
    chat: Chat, engine: AppEngine, service: Service, hub: Hub, body: Changes, group: Group = None
) -> dict[str, Any]:
    """Store settings of the hub, or of one group in it. Returns all that it has stored."""
    _check_model(engine, service, body.model)
    return chat.configure(hub=hub, group=group, **body.model_dump(exclude_unset=True))


@router.post("/session")
def get_or_create_session(
    chat: Chat, engine: AppEngine, service: Service, who: Who, body: Overrides | None = None
) -> Session:
    """The conversation's open session, or a new one."""
    body = body or Overrides()
    _check_model(engine, service, body.model)
    session = chat.get_or_create_session(who, **body.model_dump())
    return replace(session, overrides={name: _named(value) for name, value in session.overrides.items()})


@router.delete("/session", status_code=204)
def end_session(chat: Chat, who: Who) -> None:
    """Drop the session's overrides and close the room's episode. Memory stays."""
    chat.end_session(who)


@router.post("/flush")
def flush(chat: Chat, hub: Hub, timeout: Annotated[float, Query(ge=0, le=LONGEST_FLUSH)] = 10) -> Flushed:
    """Wait up to `timeout` seconds for the server's background work that is due."""
    return Flushed(chat.flush(timeout))


def _check_model(engine: Engine, service: ServiceSettings, model: str | None) -> None:
    """Opening a model by name may download and run it, or spend any provider's key that the server holds."""
    if model not in (None, NO_MODEL, *service.allowed_models, *engine.settings.allowed_models):
        raise HTTPException(403, "model: the server's operator has not listed it in AKIRA_ALLOWED_MODELS")


def _named(value: Any) -> Any:
    """The app that embeds the service may have given the session objects, and a model object holds its key."""
    if isinstance(value, list):
        return [_named(item) for item in value]
    return value if isinstance(value, str) else value.get_name()
