"""What routes ask for. A route reaches a hub only through `Hub` or `Who`, which hold it to the caller's key."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any

from anyio import to_thread
from fastapi import Depends, Query, Request, Security
from fastapi.security import HTTPBearer

from akira.http.access import Caller, unauthorized
from akira.http.gate import CALLER
from akira.manager import ChatManager
from akira.state.errors import InputError, IsolationError
from akira.state.inputs import DEFAULT_HUB, Conversation, Id, Message
from akira.state.service import ServiceSettings

# The gate reads the key. This only puts it in the OpenAPI document.
_API_KEY = HTTPBearer(scheme_name="ApiKey", description="A key from `akira keys create`.", auto_error=False)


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


Chat = Annotated[ChatManager, Depends(_chat)]
Service = Annotated[ServiceSettings, Depends(_service)]
Listen = Annotated[Callable[[Conversation, Message], Awaitable[str | None]], Depends(_listen)]
Calling = Annotated[Caller, Depends(_caller)]
Group = Annotated[Id | None, Query(description="The group's id.")]
User = Annotated[Id, Query(description="The user's id.")]


async def _hub(
    caller: Calling, hub: Annotated[Id | None, Query(description="Default: the key's hub, or `default`.")] = None
) -> str:
    if caller.hub is not None and hub not in (None, caller.hub):
        raise IsolationError("hub: the API key is another hub's")
    return caller.hub or hub or DEFAULT_HUB


Hub = Annotated[str, Depends(_hub)]


async def _conversation(hub: Hub, user: User, group: Group = None) -> Conversation:
    return Conversation(user=user, group=group, hub=hub)


Who = Annotated[Conversation, Depends(_conversation)]


async def refuse_unknown_parameters(request: Request) -> None:
    """Ignored, a misspelt `group` would answer a group from the user's private chat."""
    for name in request.query_params.keys() - _parameters(request.scope["route"].dependant):
        raise InputError(f"{name}: no such query parameter")


def _parameters(dependant: Any) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _parameters(inner)
