"""The page and its files."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import RedirectResponse

from akira.http.inspector import data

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
router.include_router(data.router)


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


def _served(name: str) -> Response:
    """The name is compared with those of the files, and never made into a path."""
    for file in (files("akira.http.inspector") / "static").iterdir():
        if file.name == name and (media_type := MEDIA_TYPES.get(PurePath(name).suffix)):
            return Response(file.read_bytes(), media_type=media_type, headers=HEADERS)
    raise HTTPException(404, "the inspector has no such file")
