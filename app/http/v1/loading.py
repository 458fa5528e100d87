"""Filling a hub. What ChatManager reads from a path comes as the body here: no route names a file of the server's."""

from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool

from akira.http.dependencies import Chat, Group, Hub
from akira.memory.knowledge import File
from akira.state.errors import InputError
from akira.state.inputs import Id
from akira.state.reports import DateOrder, DocumentInfo, ImportReport, KnowledgeReport, ReindexReport

_A_FILE: dict[str, Any] = {
    "required": True,
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
_ENTITIES = {"application/json": {"schema": {"anyOf": [{"type": "object"}, {"type": "array"}]}}}
_ENTITIES_OR_A_FILE = {"required": True, "content": _ENTITIES | _A_FILE["content"]}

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


@router.post("/knowledge", openapi_extra={"requestBody": _ENTITIES_OR_A_FILE})
async def load_knowledge(
    request: Request,
    chat: Chat,
    hub: Hub,
    name: Annotated[Id | None, Query(description="The file's name, such as `prices.csv`. Without it, JSON.")] = None,
    replace: bool = False,
) -> KnowledgeReport:
    """Load the document or the entities in the body. With `replace`, all others of that kind go."""
    file = File(name or "body.json", await request.body())
    return await run_in_threadpool(chat.load_knowledge, file, hub=hub, replace=replace)


@router.get("/documents")
def documents(chat: Chat, hub: Hub) -> list[DocumentInfo]:
    """The hub's documents, by name."""
    return chat.documents(hub=hub)


@router.delete("/documents")
def remove_document(chat: Chat, hub: Hub, name: Id) -> KnowledgeReport:
    """Take one document out of the hub's knowledge."""
    return chat.remove_document(name, hub=hub)


@router.post("/reindex")
def reindex(chat: Chat, hub: Hub) -> ReindexReport:
    """Build the hub's word index anew, and its vectors if an embedder is set."""
    return chat.reindex(hub=hub)


def _pair(given: str) -> tuple[str, str]:
    name, _, user = (part.strip() for part in given.rpartition("="))
    if not name or not user:
        raise InputError('name: write it as "Display name=user id"')
    return name, user
