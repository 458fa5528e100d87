"""The page, its files, and the two questions that `/v1` does not answer. None of these is a public interface."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from akira.http.dependencies import Chat, Who
from akira.memory import inspection
from akira.state.checks import check_id

# With no Trusted Types policy allowed, the browser itself refuses to read any string as markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

# The page and its files, under /inspector, are public. What is under /inspection takes a key.
router = APIRouter(include_in_schema=False)


@router.get("/inspector")
def page() -> Response:
    """It holds no data, so it needs no key: it asks for one when the API does."""
    return _served("index.html")


@router.get("/inspector/")
def page_with_a_slash() -> Response:
    """The page's links are relative to an address without one."""
    return RedirectResponse("../inspector")


@router.get("/inspector/static/{name}")
def asset(name: str) -> Response:
    return _served(name)


@router.get("/inspection/recalled")
def recalled(chat: Chat, conversation: Who, reply: str) -> inspection.Explanation:
    services = chat.graph.engine.services(conversation.hub)
    with services.reading(conversation) as (tx, scope):
        return inspection.explain(services, tx, scope, check_id("reply", reply))


@router.get("/inspection/facts")
def facts(chat: Chat, conversation: Who) -> list[inspection.FactHistory]:
    services = chat.graph.engine.services(conversation.hub)
    with services.reading(conversation) as (tx, scope):
        return inspection.fact_histories(services, tx, scope)


def _served(name: str) -> Response:
    """The name is compared with those of the files, and never made into a path."""
    for file in (files("akira.http.inspector") / "static").iterdir():
        if file.name == name and (media_type := MEDIA_TYPES.get(PurePath(name).suffix)):
            return Response(file.read_bytes(), media_type=media_type, headers=HEADERS)
    raise HTTPException(404, "the inspector has no such file")
