"""Filling a hub. What ChatManager reads from a path comes as the body here: no route names a file of the server's."""

from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request
from fastapi.concurrency import run_in_threadpool

from akira.http.dependencies import Chat, Group, Hub
from akira.state.errors import InputError
from akira.state.inputs import Id
from akira.state.reports import DateOrder, ImportReport, KnowledgeReport, ReindexReport

_A_FILE = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}

router = APIRouter(tags=["loading"])


@router.post("/import", openapi_extra={"requestBody": _A_FILE})
async def import_chat(
    request: Request,
    manager: Chat,
    hub: Hub,
    group: Group = None,
    user: Id | None = None,
    bot: Annotated[list[Id] | None, Query(description="The names on the bot's own lines.")] = None,
    name: Annotated[list[str] | None, Query(description="Each one `Display name=user id`.")] = None,
    timezone: Id | None = None,
    date_order: DateOrder | None = None,
    chat: Annotated[Id | None, Query(description="The chat to take, where the file holds several.")] = None,
    enrich: bool = False,
    dry_run: bool = False,
) -> ImportReport:
    """Remember the export that is the body, in a `group` or in a `user`'s private chat."""
    names, export = dict(map(_pair, name or ())), await request.body()

    def import_from_a_file() -> ImportReport:
        with NamedTemporaryFile(prefix="akira-import-") as file:
            file.write(export)
            file.flush()
            try:
                return manager.import_chat(
                    file.name,
                    group=group,
                    user=user,
                    hub=hub,
                    bot=bot or (),
                    names=names,
                    timezone=timezone,
                    date_order=date_order,
                    chat=chat,
                    enrich=enrich,
                    dry_run=dry_run,
                )
            except InputError as error:
                raise InputError(str(error).replace(file.name, "body")) from None

    return await run_in_threadpool(import_from_a_file)


@router.post("/knowledge")
def load_knowledge(
    chat: Chat, hub: Hub, body: Annotated[dict[str, Any] | list[Any], Body()], replace: bool = False
) -> KnowledgeReport:
    """Load entities that every conversation of the hub may draw on. With `replace`, all others go."""
    return chat.load_knowledge(body, hub=hub, replace=replace)


@router.post("/reindex")
def reindex(chat: Chat, hub: Hub) -> ReindexReport:
    """Build the hub's word index anew, and its vectors if an embedder is set."""
    return chat.reindex(hub=hub)


def _pair(given: str) -> tuple[str, str]:
    name, _, user = (part.strip() for part in given.rpartition("="))
    if not name or not user:
        raise InputError('name: write it as "Display name=user id"')
    return name, user
