"""Sessions: a conversation's own persona, model and tools, until it is ended or falls silent."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from akira.memory import episodes
from akira.memory.core import Core
from akira.state.checks import check_text
from akira.state.errors import InputError
from akira.state.journal import Scope
from akira.state.settings import as_tools
from akira.storage import jobs, sessions
from akira.storage.sessions import Stored
from akira.storage.sql import Tx


@dataclass(frozen=True, slots=True)
class Voice:
    """Who answers a turn: the session's choice, else the group's, the hub's or the manager's."""

    persona: str
    model: BaseChatModel | None
    tools: list[BaseTool]
    in_session: bool


def voice(core: Core, scope: Scope, session: Stored | None) -> Voice:
    chosen = overrides(core, session) if session else {}
    model = chosen.get("model", scope.profile.model or core.models.chat)
    known = {tool.name: tool for tool in core.settings.tools}
    tools = [known.get(tool) if isinstance(tool, str) else tool for tool in chosen.get("tools", known)]
    return Voice(
        persona=persona(scope, session),
        model=core.models.named(model) if isinstance(model, str) else model,
        tools=[tool for tool in tools if tool],
        in_session=session is not None,
    )


def persona(scope: Scope, session: Stored | None) -> str:
    return str(session.overrides.get("persona", scope.profile.persona)) if session else scope.profile.persona


def overrides(core: Core, session: Stored) -> dict[str, Any]:
    _, objects = core.session_objects.get(session.id, (None, {}))
    return {**session.overrides, **objects}


def active(core: Core, tx: Tx, scope: Scope) -> Stored | None:
    session = sessions.find(tx, scope)
    return session if session and core.now() < session.used_at + _idle_limit(core) else None


def check(core: Core, given: dict[str, Any]) -> dict[str, Any]:
    """The overrides that are set, each one valid."""
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - {"persona", "model", "tools"}:
        raise InputError(f"{name}: a session can override only persona, model and tools")
    if "persona" in given:
        given["persona"] = check_text("persona", given["persona"])
    if isinstance(model := given.get("model"), str):
        core.models.named(model)
    elif not isinstance(model, BaseChatModel | None):
        raise InputError('model: must be a LangChain chat model, "provider:name" or "none"')
    if "tools" in given:
        given["tools"] = _check_tools(core, given["tools"])
    return given


def resume(core: Core, tx: Tx, scope: Scope, changes: dict[str, Any]) -> Stored:
    """The open session or a new one, with checked `changes`. Names are stored; objects stay in this process."""
    now = core.now()
    session = active(core, tx, scope) or Stored(uuid4().hex, now, now, {})
    _, held = core.session_objects.pop(session.id, (None, {}))
    wanted = {**session.overrides, **held, **changes}
    objects = {name: value for name, value in wanted.items() if not _is_plain(value)}
    session = session._replace(used_at=now, overrides={name: wanted[name] for name in wanted.keys() - objects.keys()})
    sessions.save(tx, scope, session)
    _drop_idle_objects(core)
    if objects:
        core.session_objects[session.id] = (now, objects)
    _watch(core, tx, scope, session)
    return session


def touch(core: Core, tx: Tx, scope: Scope, speaking: Voice) -> None:
    """A turn keeps its session alive."""
    if speaking.in_session and active(core, tx, scope):
        resume(core, tx, scope, {})


def end(core: Core, tx: Tx, scope: Scope) -> None:
    _remove(core, tx, scope)
    episodes.close(core, tx, scope)


def expire(core: Core, tx: Tx, scope: Scope) -> None:
    """Remove the session if it is idle. The same silence closes its episode, unless others are still talking."""
    if session := active(core, tx, scope):
        _watch(core, tx, scope, session)
    else:
        _remove(core, tx, scope)


def _remove(core: Core, tx: Tx, scope: Scope) -> None:
    if session := sessions.find(tx, scope):
        sessions.remove(tx, scope)
        core.session_objects.pop(session.id, None)


def _watch(core: Core, tx: Tx, scope: Scope, session: Stored) -> None:
    jobs.schedule(tx, jobs.Job("sessions", scope.room, scope.person), session.used_at + _idle_limit(core))


def _drop_idle_objects(core: Core) -> None:
    """Another worker may have removed a session whose objects are here. They stand in order of last use."""
    for session_id, (used_at, _) in list(core.session_objects.items()):
        if core.now() < used_at + _idle_limit(core):
            break
        core.session_objects.pop(session_id, None)


def _idle_limit(core: Core) -> timedelta:
    return timedelta(seconds=core.settings.episode_silence)


def _is_plain(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_plain, value)))


def _check_tools(core: Core, given: object) -> list[str | BaseTool]:
    if not isinstance(given, list | tuple):
        raise InputError("tools: must be a list")
    known = {tool.name for tool in core.settings.tools}
    if any(isinstance(tool, str) and tool not in known for tool in given):
        raise InputError("tools: a name must be that of one of the manager's tools")
    try:
        return [tool if isinstance(tool, str) else as_tools([tool])[0] for tool in given]
    except ValueError as error:
        raise InputError(f"tools: {error}") from None
