"""Changing, removing and handing over people's data."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import StrictBool

from akira.http.dependencies import Chat, Group, Hub, User, Who
from akira.state.errors import InputError
from akira.state.inputs import Id, Input, Text
from akira.state.reports import Removed

MessageId = Annotated[Id, Query(description="The message's id.")]

router = APIRouter(tags=["ownership"])


class Forgetting(Input):
    """Either `fact_id` or `matching`."""

    fact_id: Id | None = None
    matching: Text | None = None
    dry_run: StrictBool = False


class Edit(Input):
    text: Text | None


class Link(Input):
    alias: Id


@router.post("/forget")
def forget(chat: Chat, who: Who, body: Forgetting) -> Removed:
    """Remove a fact of this user's, its older versions and its source messages, and blank what repeated it."""
    return chat.forget(who, fact_id=body.fact_id, matching=body.matching, dry_run=body.dry_run)


@router.patch("/messages")
def edit_message(chat: Chat, who: Who, id: MessageId, body: Edit, dry_run: bool = False) -> Removed:
    """Give one of this user's messages a new text. Facts and all else follow."""
    return chat.edit_message(who, id, body.text, dry_run=dry_run)


@router.delete("/messages")
def delete_message(chat: Chat, who: Who, id: MessageId, dry_run: bool = False) -> Removed:
    """Remove one of this user's messages, or a reply to them. If it has not arrived yet, it is never stored."""
    return chat.delete_message(who, id, dry_run=dry_run)


@router.delete("/history")
def clear_session_history(chat: Chat, who: Who) -> Removed:
    """Remove the conversation's messages and summary, and keep its facts."""
    return chat.clear_session_history(who)


@router.get("/user/export")
def export_user(chat: Chat, hub: Hub, user: User) -> dict[str, Any]:
    """One person's messages, facts and summary, and nobody else's."""
    return chat.export_user(user, hub=hub)


@router.post("/user/link", status_code=204)
def link_user(chat: Chat, hub: Hub, user: User, body: Link) -> None:
    """Make `alias` and `user` one person, for good."""
    chat.link_user(body.alias, user, hub=hub)


@router.delete("/user")
def erase_user(chat: Chat, hub: Hub, user: User) -> Removed:
    """Remove all of one person's data in the hub, groups included."""
    return chat.erase_user(user, hub=hub)


@router.delete("/room")
def erase_room(chat: Chat, hub: Hub, group: Group = None, user: Id | None = None) -> Removed:
    """Remove a `group` with its settings, or a `user`'s private chat."""
    return chat.erase_room(hub=hub, group=group, user=user)


@router.delete("/hub")
def erase_hub(chat: Chat, hub: Hub, confirm: Annotated[Id, Query(description="The hub's id.")]) -> Removed:
    """Remove every room and person of the hub, and its knowledge, settings and keys, this one included."""
    if confirm != hub:
        raise InputError("confirm: must be the id of the hub that is to be erased")
    return chat.erase_hub(hub)
