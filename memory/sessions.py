"""What belongs to one conversation: its session's persona, model and tools, and its LangGraph threads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool

from akira.memory import episodes, summary
from akira.memory.services import Services
from akira.state.errors import InputError, IsolationError
from akira.state.inputs import Conversation, check_text
from akira.state.journal import Scope
from akira.state.settings import Specialist, as_tools
from akira.storage import directory, jobs
from akira.storage.directory import StoredSession, Thread
from akira.storage.sql import Tx


@dataclass(frozen=True, slots=True)
class Responder:
    """Who answers a turn: the session's choice, else the group's, the hub's or the manager's."""

    persona: str
    model: BaseChatModel | None
    tools: list[BaseTool]
    in_session: bool
    specialists: Sequence[Specialist] = ()
    has_servers: bool = False
    """The tools of the hub's MCP servers are offered too."""
    tool_timeout: float | None = None


def responder(
    services: Services, scope: Scope, session: StoredSession | None, *, is_callers: bool = False
) -> Responder:
    """`is_callers` is for the caller's own agent, which needs no model of ours."""
    chosen = overrides(services, session) if session else {}
    model = None if is_callers else chosen.get("model", scope.profile.model or services.models.chat)
    known, own = (
        {tool.name: tool for tool in services.tools.in_python(scope.hub)},
        services.settings.hubs.get(scope.hub),
    )
    tools = [known.get(tool) if isinstance(tool, str) else tool for tool in chosen.get("tools", known)]
    return Responder(
        persona=str(chosen.get("persona", scope.profile.persona)),
        model=services.models.named(model) if isinstance(model, str) else model,
        tools=[tool for tool in tools if tool],
        in_session=session is not None,
        specialists=() if own else services.settings.specialists,
        has_servers=bool(own and own.mcp) and "tools" not in chosen,
        tool_timeout=own.tool_timeout if own else None,
    )


def has_model(services: Services, conversation: Conversation) -> bool:
    with services.reading(conversation) as (tx, scope):
        session = active(services, tx, scope)
    return responder(services, scope, session).model is not None


def overrides(services: Services, session: StoredSession) -> dict[str, Any]:
    _, objects = services.session_objects.get(session.id, (None, {}))
    return {**session.overrides, **objects}


def active(services: Services, tx: Tx, scope: Scope) -> StoredSession | None:
    session = directory.find_session(tx, scope)
    return session if session and services.now() < session.used_at + _idle_limit(services) else None


def check(services: Services, hub: str, given: dict[str, Any]) -> dict[str, Any]:
    """The overrides that are set, each one valid."""
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - {"persona", "model", "tools"}:
        raise InputError(f"{name}: a session can override only persona, model and tools")
    if "persona" in given:
        given["persona"] = check_text("persona", given["persona"])
    if isinstance(model := given.get("model"), str):
        services.models.named(model)
    elif not isinstance(model, BaseChatModel | None):
        raise InputError('model: must be a LangChain chat model, "provider:name" or "none"')
    if "tools" in given:
        given["tools"] = _check_tools(services, hub, given["tools"])
    return given


def resume(services: Services, tx: Tx, scope: Scope, changes: dict[str, Any]) -> StoredSession:
    """The open session or a new one, with checked `changes`. Names are stored; objects stay in this process."""
    now = services.now()
    session = active(services, tx, scope) or StoredSession(uuid4().hex, now, now, {})
    _, held = services.session_objects.pop(session.id, (None, {}))
    wanted = {**session.overrides, **held, **changes}
    objects = {name: value for name, value in wanted.items() if not _is_plain(value)}
    session = session._replace(used_at=now, overrides={name: wanted[name] for name in wanted.keys() - objects.keys()})
    directory.save_session(tx, scope, session)
    _drop_idle_objects(services)
    if objects:
        services.session_objects[session.id] = (now, objects)
    _watch(services, tx, scope, session)
    return session


def touch(services: Services, tx: Tx, scope: Scope, speaking: Responder) -> None:
    """A turn keeps its session alive."""
    if speaking.in_session and active(services, tx, scope):
        resume(services, tx, scope, {})


def end(services: Services, tx: Tx, scope: Scope) -> None:
    _remove(services, tx, scope)
    episodes.close(services, tx, scope)
    summary.pause(services, tx, scope)


def expire(services: Services, tx: Tx, scope: Scope) -> None:
    """Remove the session if it is idle. The same silence closes its episode, unless others are still talking."""
    if session := active(services, tx, scope):
        _watch(services, tx, scope, session)
    else:
        _remove(services, tx, scope)


def _remove(services: Services, tx: Tx, scope: Scope) -> None:
    if session := directory.find_session(tx, scope):
        directory.remove_session(tx, scope)
        services.session_objects.pop(session.id, None)


def _watch(services: Services, tx: Tx, scope: Scope, session: StoredSession) -> None:
    jobs.schedule(tx, jobs.Job("sessions", scope.room, scope.person), session.used_at + _idle_limit(services))


def _drop_idle_objects(services: Services) -> None:
    """Another worker may have removed a session whose objects are here. They stand in order of last use."""
    for session_id, (used_at, _) in list(services.session_objects.items()):
        if services.now() < used_at + _idle_limit(services):
            break
        services.session_objects.pop(session_id, None)


def _idle_limit(services: Services) -> timedelta:
    return timedelta(seconds=services.settings.episode_silence)


def _is_plain(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_plain, value)))


def _check_tools(services: Services, hub: str, given: object) -> list[str | BaseTool]:
    if not isinstance(given, list | tuple):
        raise InputError("tools: must be a list")
    known = {tool.name for tool in services.tools.in_python(hub)}
    if any(isinstance(tool, str) and tool not in known for tool in given):
        raise InputError("tools: a name must be that of one of the hub's tools")
    try:
        return [tool if isinstance(tool, str) else as_tools([tool])[0] for tool in given]
    except ValueError as error:
        raise InputError(f"tools: {error}") from None


REFUSAL = "this thread belongs to another conversation"


def is_bound(tx: Tx, scope: Scope, thread_id: str, *, held_elsewhere: bool) -> bool:
    thread = directory.find_thread(tx, thread_id)
    return thread is not None and _is_of(thread, scope) and thread.held_elsewhere >= held_elsewhere


def bind_thread(services: Services, conversation: Conversation, thread_id: str, *, held_elsewhere: bool) -> None:
    """Record the thread as the conversation's. If it is another's, raise and write nothing."""
    with services.db.locks.hold(f"thread:{thread_id}"):
        with services.db.read() as tx:
            thread, scope = directory.find_thread(tx, thread_id), services.find(tx, conversation)
        if thread and not _is_of(thread, scope):
            if thread_id != conversation.id:
                raise IsolationError(REFUSAL)
            # Anyone can compute this id. Whoever took it first must not lock its owner out.
            services.db.checkpointer.delete_thread(thread_id)
        with services.db.write() as tx:
            scope = services.enter(tx, conversation)
            directory.bind_thread(tx, Thread(thread_id, scope.room, scope.person, held_elsewhere))


def owner_of_thread(all_services: Iterable[Services], thread_id: str) -> tuple[Services, Conversation]:
    """Whose thread this is, for a run that resumes and so brings no input."""
    for services in all_services:
        with services.db.read() as tx:
            thread = directory.find_thread(tx, thread_id)
            if thread and (user := directory.user_id(tx, thread.room, thread.person)):
                hub, _, group = directory.describe_room(tx, thread.room)
                return services, Conversation(user=user, group=group, hub=hub)
    raise InputError("messages: there is no input, and no turn to resume on this thread")


def _is_of(thread: Thread, scope: Scope) -> bool:
    return (thread.room, thread.person) == (scope.room, scope.person)
