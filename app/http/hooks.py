"""The same keys on a LangGraph server's own routes, through its auth hooks.

The server keeps a record of each thread, which these hooks stamp with a hub and filter by. That is not enough. The
checkpoints behind a record are shared with `/v1`, and anyone can compute a conversation's thread id and make a record
of it. So our own table of threads has the last word, and such an id opens only to a run of that very conversation.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

from langgraph_sdk import Auth, get_client
from langgraph_sdk.errors import NotFoundError

from akira.graph.engine import Engine
from akira.http.access import Caller
from akira.http.gate import BOUND, CALLER
from akira.memory.sessions import bind_thread
from akira.state.errors import InputError
from akira.state.inputs import DEFAULT_HUB, Conversation
from akira.storage import directory

STAMP = "akira_hub"
"""Names the hub on the server's user, where the graph's guard reads it, and in each thread's metadata."""
CONVERSATION_UUID_VERSION = 5

Filter = dict[str, Any] | None
Refusal = Auth.exceptions.HTTPException


def build_auth(engine: Engine) -> Auth:
    auth, guard = Auth(), _Threads(engine)

    @auth.authenticate
    async def authenticate(scope: dict[str, Any]) -> Any:
        caller: Caller | None = scope.get(CALLER)
        if caller is None:
            raise Refusal(401, "send an API key as `X-API-Key`, to a server that has Akira's app as its `http.app`")
        if caller.conversation:
            raise Refusal(403, BOUND)
        return {"identity": "operator"} if caller.hub is None else {"identity": f"hub:{caller.hub}", STAMP: caller.hub}

    @auth.on
    async def authorise(ctx: Auth.types.AuthContext, value: Any) -> Filter:
        if ctx.resource == "threads":
            _refuse_branching(ctx.action, value)
        if ctx.user.identity == "operator":
            return None
        match ctx.resource, ctx.action:
            case "threads", action:
                return await guard.allow(getattr(ctx.user, STAMP), action, value)
            case "assistants", "read" | "search":
                return {"created_by": "system"}
        raise Refusal(403, f"an API key may not {ctx.action} {ctx.resource}")

    return auth


def _refuse_branching(action: str, value: Mapping[str, Any]) -> None:
    """These hold for the operator too."""
    if action == "create" and "metadata" not in value:  # only a copy is made without
        raise Refusal(403, "a thread cannot be copied: erasure would not find the copy")
    if "rollback" in (value.get("multitask_strategy"), value.get("action")):
        raise Refusal(403, "rollback: the run's message is remembered already. Use interrupt, and delete_message")


class _Threads:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def allow(self, hub: str, action: str, value: dict[str, Any]) -> Filter:
        """The filter that the thread's record must pass. Raises where the thread is not this hub's to touch."""
        thread_id = value.get("thread_id")
        owned = all([await self._is_own(hub, each) for each in value.get("thread_ids") or [thread_id]])
        reserved = thread_id is not None and UUID(str(thread_id)).version == CONVERSATION_UUID_VERSION
        match action:
            case "update" if "metadata" not in value:
                # The graph trusts the keys of rows that its state holds.
                raise Refusal(403, "an API key may not write a thread's state")
            case "update" if owned and "action" not in value:
                value["metadata"][STAMP] = hub
                return None  # whoever made the record, the thread is this hub's
            case "create_run":
                await self._admit_run(hub, value, owned=owned, reserved=reserved)
            case "create" if owned and reserved:
                await _take_record(str(thread_id))
            case "read" if reserved and not owned:
                raise _not_found()  # its conversation might start between this check and the read
        if action in ("create", "create_run", "update"):
            value["metadata"][STAMP] = hub
        return {STAMP: hub}

    async def _is_own(self, hub: str, thread_id: object) -> bool:
        """False for a thread that is nobody's yet. Another hub's is not found."""
        owner = None if thread_id is None else await asyncio.to_thread(self._hub_of, str(UUID(str(thread_id))))
        if owner not in (None, hub):
            raise _not_found()
        return owner == hub

    def _hub_of(self, thread_id: str) -> str | None:
        with self._engine.main.db.read() as tx:  # the only database whose checkpoints the server has
            thread = directory.find_thread(tx, thread_id)
            return directory.describe_room(tx, thread.room)[0] if thread else None

    async def _admit_run(self, hub: str, run: dict[str, Any], *, owned: bool, reserved: bool) -> None:
        given = run["kwargs"].get("input")
        given = given if isinstance(given, Mapping) else {}
        if given.get("hub") not in (None, hub):
            raise Refusal(403, "hub: the API key is another hub's")
        if run["kwargs"].get("webhook"):
            raise Refusal(403, "an API key may not have the server call a webhook")
        if self._engine.settings.database_per_hub and hub != DEFAULT_HUB:
            raise Refusal(403, "database_per_hub: a LangGraph server has one checkpointer; use the /v1 routes")
        if not reserved:
            return
        thread_id = str(run["thread_id"])
        if not owned:
            conversation = _conversation(given, hub)
            if conversation is None or conversation.id != thread_id:
                raise Refusal(403, "a version 5 UUID must be the thread id of the input's own conversation")
            await asyncio.to_thread(bind_thread, self._engine.main, conversation, thread_id, held_elsewhere=False)
        await _take_record(thread_id)


async def _take_record(thread_id: str) -> None:
    """Stamp the record anew, through the `update` hook: another hub may have made it, to lock its owner out."""
    with suppress(NotFoundError):
        await get_client(api_key=None).threads.update(thread_id, metadata={})


def _conversation(given: Mapping[str, Any], hub: str) -> Conversation | None:
    try:
        return Conversation(user=given.get("user", ""), group=given.get("group"), hub=hub)
    except InputError:
        return None


def _not_found() -> Exception:
    return Refusal(404, "Thread not found")
