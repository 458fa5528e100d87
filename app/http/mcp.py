"""`/mcp`: the MCP tools over Streamable HTTP, for the conversation that the key or the query names."""

from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.types import Receive, Scope, Send

from akira.http.dependencies import Chat, Service, Who, refuse_unknown_parameters
from akira.state.errors import InputError

CONVERSATION = "akira.conversation"
"""Where in the ASGI scope the tools find their conversation."""

router = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_unknown_parameters)])


@router.api_route("/mcp", methods=["GET", "POST", "DELETE"])
def mcp(request: Request, chat: Chat, service: Service, who: Who) -> Response:
    state = request.app.state
    if not hasattr(state, "mcp"):
        try:
            from akira.mcp_server import build_server  # the SDK is an extra, and slow to import
        except InputError as error:
            raise HTTPException(501, str(error)) from None
        state.mcp = build_server(chat, _conversation_of)
    request.scope[CONVERSATION] = who
    return _Exchange(state.mcp, service.max_body)


def _conversation_of(call: Any) -> Any:
    return call.request_context.request.scope[CONVERSATION]


class _Exchange(Response):
    """Hands one request to the SDK.

    Each gets a session manager of its own, so no state is kept: any worker takes any request, and the route works
    where the app is mounted in another, which does not run its lifespan.
    """

    def __init__(self, server: Any, max_body: int) -> None:
        super().__init__()
        self._server, self._max_body = server, max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from mcp.server.transport_security import TransportSecuritySettings

        self._server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=self._max_body,
            # The gate has checked Host and Origin, unless the request has a key, which no foreign page can send.
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )
        manager = self._server.session_manager  # the one that the call above made
        async with manager.run():
            await manager.handle_request(scope, receive, send)
