"""What the page asks that `/v1` does not answer. None of it is a public interface.

Every route takes `Hub`, which closes it to a key that is bound to one conversation: a reply's prompt shows the persona.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Request
from pydantic import AfterValidator, AwareDatetime

from akira.graph.engine import Engine
from akira.http.dependencies import AppEngine, Group, Hub, Who
from akira.memory import inspection
from akira.memory.history import known
from akira.memory.inspection import people, transcript
from akira.memory.services import Services
from akira.nodes.own_agent import preview as build_prompt
from akira.state.errors import InputError
from akira.state.inputs import MAX_COUNT, Conversation, Id, Message, Name
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.sql import Tx

Offset = Annotated[int, Query(ge=0, le=MAX_COUNT)]
Wanted = Annotated[Name, AfterValidator(str.strip)]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A question worth trying in a room. `akira demo` puts some in the app's `state.suggestions`."""

    conversation: Conversation
    text: str


async def _whole_hub(hub: Hub) -> None: ...


router = APIRouter(prefix="/inspection", dependencies=[Depends(_whole_hub)])


@router.get("/rooms")
def rooms(engine: AppEngine, hub: Hub, find: Wanted = "", group: Group = None, offset: Offset = 0) -> people.Rows:
    """The hub's rooms, or those that match `find`, or the members of `group`."""
    with engine.existing(hub).db.read() as tx:
        if group:
            return people.members(tx, hub, group, offset)
        return people.found(tx, hub, find, offset) if find else people.listed(tx, hub, offset)


@router.get("/identity")
def identity(engine: AppEngine, who: Who) -> people.Identity:
    with _reading(engine, who) as (_, tx, _):
        return people.identity(tx, who)


@router.get("/messages")
def messages(
    engine: AppEngine,
    who: Who,
    before: Id | None = None,
    after: Id | None = None,
    around: Id | None = None,
    at: AwareDatetime | None = None,
) -> transcript.Page:
    """The latest messages, or those next to a message or a time."""
    if sum(each is not None for each in (before, after, around, at)) > 1:
        raise InputError("before, after, around, at: give at most one")
    with _reading(engine, who) as (_, tx, scope):
        if at:
            return transcript.at(tx, scope, at)
        if around:
            return transcript.around(tx, scope, known(tx, scope, "around", around))
        if after:
            return transcript.after(tx, scope, known(tx, scope, "after", after))
        return transcript.before(tx, scope, known(tx, scope, "before", before) if before else None)


@router.post("/messages")
def messages_by_id(
    engine: AppEngine, who: Who, ids: Annotated[list[Id], Body(embed=True, max_length=transcript.PAGE)]
) -> list[transcript.Line]:
    """Those of them that are stored."""
    with _reading(engine, who) as (_, tx, scope):
        return transcript.lines(tx, scope, [entry for each in ids if (entry := journal.by_id(tx, scope, each))])


@router.get("/search")
def search(engine: AppEngine, who: Who, find: Wanted, before: Id | None = None) -> transcript.Hits:
    with _reading(engine, who) as (_, tx, scope):
        return transcript.search(tx, scope, find, known(tx, scope, "before", before) if before else None)


@router.get("/recalled")
def recalled(engine: AppEngine, who: Who, reply: Id) -> inspection.Explanation:
    with _reading(engine, who) as (services, tx, scope):
        return inspection.explain(services, tx, scope, reply)


@router.post("/preview")
def preview(engine: AppEngine, who: Who, message: Message) -> inspection.Explanation:
    """It stores nothing and calls no chat model."""
    prompt, items = build_prompt(engine.existing(who.hub), who, message, None, is_callers=False)
    with _reading(engine, who) as (services, tx, scope):
        return inspection.explain_preview(services, tx, scope, message, prompt, items)


@router.get("/facts")
def facts(engine: AppEngine, who: Who) -> list[inspection.FactHistory]:
    with _reading(engine, who) as (services, tx, scope):
        return inspection.fact_histories(services, tx, scope)


@router.get("/suggestions")
def suggestions(request: Request, hub: Hub) -> list[Suggestion]:
    return [each for each in getattr(request.app.state, "suggestions", ()) if each.conversation.hub == hub]


@contextmanager
def _reading(engine: Engine, who: Conversation) -> Iterator[tuple[Services, Tx, Scope]]:
    services = engine.existing(who.hub)
    with services.reading(who) as (tx, scope):
        yield services, tx, scope
