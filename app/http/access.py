"""Who is calling: the holder of a key or, until there are keys, anyone on this machine."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import quote

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import Scope

from akira.state.inputs import Conversation
from akira.storage import keys
from akira.storage.database import Database

_KEY_IN_PATH = re.compile(rf"/({keys.PREFIX}[0-9a-f]{{{2 * keys.ID_BYTES}}}[^/]*)/*")
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9.-]+))(?::[0-9]+)?", re.IGNORECASE)
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


@dataclass(frozen=True, slots=True)
class Caller:
    hub: str | None
    """The one hub that its key opens. None for the operator, on loopback, where there are no keys."""
    conversation: Conversation | None = None
    """Set where the key is bound: it opens this conversation, and nothing else of the hub."""

    @property
    def account(self) -> str | None:
        """Whose limits its requests count against. The holder of a bound key must not use up the whole hub's."""
        return self.conversation.id if self.conversation else self.hub


def unauthorized(
    detail: str = "send an API key as `Authorization: Bearer KEY`; `akira keys create` makes one",
) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def take_key(scope: Scope) -> str | None:
    """The request's key. One in the path is cut out of `scope` itself, from which servers write their logs."""
    in_path = _KEY_IN_PATH.search(scope["path"])
    if in_path:
        scope["path"] = _KEY_IN_PATH.sub("/", scope["path"])
        scope["raw_path"] = quote(scope["path"]).encode()
    headers = Headers(scope=scope)
    # LangGraph's SDK sends a LangSmith key unasked, so only what looks like one of ours counts.
    offered = [in_path[1] if in_path else "", bearer(headers), headers.get("x-api-key", "")]
    return next((key for key in offered if key.startswith(keys.PREFIX)), None)


def bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def identify(database: Database, scope: Scope, key: str | None, origins: Collection[str] | None) -> Caller | None:
    """None for someone with no key where one is required. Nothing is cached, so a revocation holds at once.

    `origins` are the sites that count as this machine. With None, nobody does.
    """
    with database.read() as tx:
        if key is not None:
            if (found := keys.find(tx, key)) is None:
                raise unauthorized("the API key is unknown or revoked")
            bound = None if found.user is None else Conversation(user=found.user, group=found.group, hub=found.hub)
            return Caller(found.hub, bound)
        if origins is None or keys.are_required(tx):
            return None
    if reason := _why_foreign(scope, origins):
        raise HTTPException(403, f"{reason}: without API keys only this machine is served. Run `akira keys create`")
    return Caller(None)


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _why_foreign(scope: Scope, origins: Collection[str]) -> str | None:
    """A web page can reach loopback through its visitor's browser, but cannot hide its Host and Origin."""
    headers = Headers(scope=scope)
    if not scope.get("client") or not is_loopback(scope["client"][0]):
        return "the client is remote"
    # A bare `proxy_pass` of nginx adds no header, but speaks HTTP/1.0, which no client of today does.
    if any(name in headers for name in _PROXY_HEADERS) or scope.get("http_version") == "1.0":
        return "the request came through a proxy"
    if not _is_local(headers.get("host", "")):
        return "the Host header is foreign"
    origin = headers.get("origin")
    if origin is not None and origin not in origins and not _is_local(origin.partition("://")[2]):
        return "the Origin header is foreign"
    return None


def _is_local(authority: str) -> bool:
    found = _AUTHORITY.fullmatch(authority)
    return found is not None and is_loopback(found[1] or found[2])
