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
from akira.http.dependencies import AppEngine, Chat, Group, Hub, Who
from akira.memory import inspection
from akira.memory.history import known
from akira.memory.inspection import overview, people, searching, transcript
from akira.memory.inspection.replies import Item
from akira.memory.services import Services
from akira.nodes.own_agent import preview as build_prompt
from akira.nodes.steps.receiving import drafted
from akira.privacy import commands, rehearsal
from akira.privacy.targets import messages_of, remembered
from akira.state.errors import InputError
from akira.state.inputs import MAX_COUNT, Conversation, Id, Message, Name
from akira.state.journal import Scope
from akira.state.reports import DocumentInfo
from akira.state.views import WaitingChat
from akira.storage import chats, journal
from akira.storage.sql import Tx

Offset = Annotated[int, Query(ge=0, le=MAX_COUNT)]
Wanted = Annotated[Name, AfterValidator(str.strip)]


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A question worth trying in a room. `akira demo` puts some in the app's `state.suggestions`."""

    conversation: Conversation
    text: str


@dataclass(frozen=True, slots=True)
class Overview:
    waiting: list[WaitingChat]
    failures: list[overview.Failure]
    reminders: list[overview.Pending]
    documents: list[DocumentInfo]
    tokens: overview.Tokens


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
    with _reading(engine, who) as (services, tx, scope):
        return people.identity(tx, who, is_paused=chats.is_paused(tx, scope.room, services.now()))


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
def search(engine: AppEngine, who: Who, find: Wanted, before: Id | None = None) -> searching.Hits:
    with _reading(engine, who) as (_, tx, scope):
        return searching.in_room(tx, scope, find, known(tx, scope, "before", before) if before else None)


@router.get("/everywhere")
def everywhere(
    engine: AppEngine, hub: Hub, find: Wanted, before: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> searching.Hits:
    """A search of all the hub's chats. It is the operator's alone: no model is ever shown its results."""
    services = engine.existing(hub)
    with services.db.read() as tx:
        return searching.in_hub(tx, hub, find, services.now().astimezone(services.profile(tx, hub, None).zone), before)


@router.get("/overview")
def hub_overview(chat: Chat, hub: Hub) -> Overview:
    services, waiting, documents = chat.engine.existing(hub), chat.waiting(hub=hub), chat.documents(hub=hub)
    with services.db.read() as tx:
        reminders, tokens = overview.next_reminders(services, tx, hub), overview.tokens(services, tx, hub)
        return Overview(waiting, overview.failures(tx, hub), reminders, documents, tokens)


@router.get("/consequences")
def consequences(
    engine: AppEngine, who: Who, message: Id | None = None, fact: Id | None = None
) -> list[rehearsal.Consequences]:
    """What deleting the message, forgetting the fact or, with neither, erasing the user would do."""
    services = engine.existing(who.hub)
    if message:
        return rehearsal.of_deleting(services, who, message)
    return rehearsal.of_forgetting(services, who, fact) if fact else rehearsal.of_erasing(services, who.hub, who.user)


@router.get("/recalled")
def recalled(engine: AppEngine, who: Who, reply: Id) -> inspection.Explanation:
    with _reading(engine, who) as (services, tx, scope):
        return inspection.explain(services, tx, scope, reply)


@router.post("/preview")
def preview(engine: AppEngine, who: Who, message: Message) -> inspection.Explanation:
    """It stores nothing and calls no chat model."""
    with _reading(engine, who) as (services, tx, scope):
        if plan := commands.plan(services, tx, scope, drafted(services, tx, scope, who.user, message)):
            target = remembered(tx, scope) if plan.step == "list" else plan.target
            items = [Item(kind="fact", text=each.text) for each in target.items]
            items += [
                Item(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at)
                for each in messages_of(tx, scope, plan.target)
            ]
            return inspection.Explanation(basis="would_command", step=plan.step, items=tuple(items))
    prompt, recalled = build_prompt(engine.existing(who.hub), who, message, None, is_callers=False)
    with _reading(engine, who) as (services, tx, scope):
        return inspection.explain_preview(services, tx, scope, message, prompt, recalled)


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
