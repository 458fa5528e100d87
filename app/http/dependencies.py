"""What routes ask for. A route reaches memory only through `Hub` or `Who`, which hold it to the caller's key.

A key that is bound to a conversation opens the routes that take `Who` and not `Hub`. All others are closed to it.
"""

from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Depends, Query, Request, Security
from fastapi.security import HTTPBearer

from akira.graph.engine import Engine
from akira.http.access import Caller, unauthorized
from akira.http.gate import BOUND, CALLER
from akira.manager import ChatManager
from akira.state.errors import InputError, IsolationError
from akira.state.inputs import DEFAULT_HUB, Conversation, Id, Message
from akira.state.settings import ServiceSettings
from akira.storage import directory

# The gate reads the key. This only puts it in the OpenAPI document.
_API_KEY = HTTPBearer(scheme_name="ApiKey", description="A key from `akira keys create`.", auto_error=False)
_LOST_PLUS = "begins with a space. In a URL a plus sign means a space: write it as %2B"


async def _engine(request: Request) -> Any:
    return request.app.state.engine


async def _chat(request: Request) -> Any:
    return request.app.state.chat


async def _service(request: Request) -> Any:
    return request.app.state.service


async def _listen(request: Request) -> Any:
    state = request.app.state
    return lambda *heard: to_thread.run_sync(state.chat.listen, *heard, limiter=state.listening)


async def _caller(request: Request, _: Annotated[object, Security(_API_KEY)]) -> Caller:
    caller: Caller | None = request.scope.get(CALLER)
    if caller is None:
        raise unauthorized()
    return caller


AppEngine = Annotated[Engine, Depends(_engine)]
Chat = Annotated[ChatManager, Depends(_chat)]
Service = Annotated[ServiceSettings, Depends(_service)]
Listen = Annotated[Callable[[Conversation, Message], Awaitable[str | None]], Depends(_listen)]
Calling = Annotated[Caller, Depends(_caller)]
Group = Annotated[Id | None, Query(description="The group's id.")]
User = Annotated[Id, Query(description="The user's id.")]


async def _named_hub(
    request: Request,
    caller: Calling,
    hub: Annotated[Id | None, Query(description="Default: the key's hub, or `default`.")] = None,
) -> str:
    if caller.hub is not None and hub not in (None, caller.hub):
        raise IsolationError("hub: the API key is another hub's")
    hub = caller.hub or hub or DEFAULT_HUB
    for name in ("user", "group"):
        given = request.query_params.get(name, "")
        if given.startswith(" ") and not await to_thread.run_sync(_exists, request, caller, hub, name, given):
            raise InputError(f"{name}: {_LOST_PLUS}")
    return hub


def _exists(request: Request, caller: Caller, hub: str, name: str, given: str) -> bool:
    """An id with a leading space that is stored already must stay reachable, if only to be linked or erased."""
    if caller.conversation:  # it is not told who else exists
        return bool(given == getattr(caller.conversation, name))
    with request.app.state.engine.existing(hub).db.read() as tx:
        return (directory.find_person if name == "user" else directory.find_group)(tx, hub, given) is not None


async def _whole_hub(caller: Calling, hub: Annotated[str, Depends(_named_hub)]) -> str:
    if caller.conversation:
        raise IsolationError(BOUND)
    return hub


Hub = Annotated[str, Depends(_whole_hub)]


async def _resolver(caller: Calling, hub: Annotated[str, Depends(_named_hub)]) -> Any:
    def resolve(user: str | None, group: str | None) -> Conversation | None:
        if (own := caller.conversation) is None:
            return None if user is None else Conversation(user=user, group=group, hub=hub)
        if (user, group) not in ((None, None), (None, own.group), (own.user, own.group)):
            raise IsolationError("user, group: the API key is bound to another conversation")
        return own

    return resolve


Resolve = Annotated[Callable[[str | None, str | None], Conversation | None], Depends(_resolver)]
"""Gives the conversation that a user and a group name, if the caller may have it. None where nobody is named."""


async def _conversation(
    resolve: Resolve,
    user: Annotated[Id | None, Query(description="The user's id. Required, unless the key is bound.")] = None,
    group: Group = None,
) -> Conversation:
    if (conversation := resolve(user, group)) is None:
        raise InputError("user: is required in the query, unless the API key is bound to a conversation")
    return conversation


Who = Annotated[Conversation, Depends(_conversation)]


async def confine_bound_keys(request: Request) -> None:
    """The app runs this before every route, so that a new route is closed to bound keys until it takes `Who`."""
    caller: Caller | None = request.scope.get(CALLER)
    if caller and caller.conversation and not any(each.call is _resolver for each in _dependants(request)):
        raise IsolationError(BOUND)


async def refuse_unknown_parameters(request: Request) -> None:
    """Ignored, a misspelt `group` would answer a group from the user's private chat."""
    known = {parameter.alias for each in _dependants(request) for parameter in each.query_params}
    for name in request.query_params.keys() - known:
        raise InputError(f"{name}: no such query parameter")


def _dependants(request: Request) -> Iterator[Any]:
    """The route's function, and all that it depends on."""
    waiting = [request.scope["route"].dependant]
    while waiting:
        yield (dependant := waiting.pop())
        waiting += dependant.dependencies
