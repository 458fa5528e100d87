"""Reading and searching memory, and adding facts to it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from akira.http.dependencies import Chat, Hub, Who
from akira.state.inputs import MAX_COUNT, Id, Input, Moment, Text
from akira.state.results import ConversationInfo, MemoryKind, Recalled, StoredMessage
from akira.state.summary import MentalSummary
from akira.state.views import CardLine, Episode, Fact, FactStatus, Note

LARGEST_PAGE = 1000

Limit = Annotated[int, Query(ge=0, le=LARGEST_PAGE)]

router = APIRouter(tags=["memory"])


class Search(Input):
    query: Text
    limit: Annotated[int, Field(ge=0, le=LARGEST_PAGE)] = 12
    kinds: list[MemoryKind] | None = None
    speaker: Text | None = None
    since: date | None = None
    until: date | None = None


class NewFact(Input):
    text: Text
    tags: tuple[Id, ...] = ()
    at: Moment | None = None
    """When it was learnt. Default: now."""


class ArchivedFact(Input):
    fact_id: Id


class CardText(Input):
    text: Text


@dataclass(frozen=True, slots=True)
class AddedLine:
    id: str


@router.get("/conversations")
def conversations(
    chat: Chat,
    hub: Hub,
    user: Id | None = None,
    limit: Limit = 100,
    offset: Annotated[int, Query(ge=0, le=MAX_COUNT)] = 0,
) -> list[ConversationInfo]:
    """A page of the hub's conversations, or of one user's, the most recently active first."""
    return chat.conversations(hub=hub, user=user, limit=limit, offset=offset)


@router.get("/history")
def history(chat: Chat, who: Who, limit: Limit = 100, before: Id | None = None) -> list[StoredMessage]:
    """The room's latest messages, oldest first. `before` is a message's id: the page ends just before it."""
    return chat.history(who, limit=limit, before=before)


@router.get("/summary")
def summary(chat: Chat, who: Who) -> MentalSummary:
    """The hidden running picture of the conversation."""
    return chat.summary(who)


@router.get("/episodes")
def episodes(chat: Chat, who: Who, limit: Limit = 100) -> list[Episode]:
    """The room's latest episodes, oldest first."""
    return chat.episodes(who, limit=limit)


@router.get("/notes")
def notes(chat: Chat, who: Who, limit: Limit = 100) -> list[Note]:
    """The latest notes that a model has written on the room, oldest first."""
    return chat.notes(who, limit=limit)


@router.get("/card")
def card(chat: Chat, who: Who) -> list[CardLine]:
    """The lines that are in every prompt of this conversation, oldest first."""
    return chat.card(who)


# These three take `Hub`, which closes them to bound keys: a line is the operator's, or may be another member's.
@router.post("/card")
def add_to_card(chat: Chat, who: Who, hub: Hub, body: CardText) -> AddedLine:
    """Put a line of the operator's own on the card."""
    return AddedLine(chat.add_to_card(who, body.text))


@router.put("/card/{line_id}", status_code=204)
def edit_card(chat: Chat, who: Who, hub: Hub, line_id: Id, body: CardText) -> None:
    """Reword a line of the card. The message that it came from stays."""
    chat.edit_card(who, line_id, body.text)


@router.delete("/card/{line_id}", status_code=204)
def remove_card_line(chat: Chat, who: Who, hub: Hub, line_id: Id) -> None:
    """Take a line off the card. The message that it came from stays."""
    chat.edit_card(who, line_id, None)


@router.post("/recall")
def recall(chat: Chat, who: Who, body: Search) -> list[Recalled]:
    """What this conversation may remember about `query`, best first. It changes nothing."""
    return chat.recall(who, **body.model_dump())


@router.get("/facts")
def facts(chat: Chat, who: Who, status: Literal[FactStatus, "all"] = "active") -> list[Fact]:
    """This user's facts in this room, oldest first."""
    return chat.facts(who, status=status)


@router.post("/facts")
def remember(chat: Chat, who: Who, body: NewFact) -> Fact:
    """Add a fact about this user in this room."""
    return chat.remember(who, body.text, tags=body.tags, at=body.at)


@router.post("/facts/restore")
def restore_fact(chat: Chat, who: Who, body: ArchivedFact) -> Fact:
    """Make one of this user's archived facts active again."""
    return chat.restore_fact(who, body.fact_id)
