"""A turn for callers who keep their own agent: the graph's nodes, run without the graph, around the caller's model."""

from dataclasses import asdict, replace
from functools import partial
from itertools import takewhile
from typing import cast

from akira.memory import sessions, summary
from akira.memory.context import quotes, window
from akira.memory.context.gathering import TurnContext, can_look_up, gather
from akira.memory.context.prompt import Prompt
from akira.memory.history import known, quoted_by
from akira.memory.lookups import Lookups, tools_of
from akira.memory.services import Services
from akira.memory.tracing import operators_text, trace_of
from akira.models.requests import ToolUse
from akira.nodes import turn
from akira.nodes.answer import settle
from akira.nodes.intake import analyse_reply, append, summarise
from akira.nodes.run import RunContext
from akira.nodes.steps import receiving, recording, tools
from akira.nodes.steps.receiving import redacted
from akira.privacy import commands, gate, off_record
from akira.state.errors import InputError
from akira.state.graph import Answer, ReplyContext, State, from_ai, to_human
from akira.state.inputs import Conversation, Message, storable
from akira.state.journal import AUTOMATIC, Entry, Scope
from akira.state.results import Prepared, Recalled, Reply
from akira.storage import journal, tombstones, traces
from akira.storage.sql import Tx

LOOKED_BACK = 20
NO_QUOTE = ReplyContext(priority=quotes.PLAIN, text="", author="", from_bot=False, from_self=False, hint="")


def prepare(
    services: Services, conversation: Conversation, message: Message, instructions: str | None, *, tools: bool
) -> Prepared:
    """The nodes from `append` to `summarise`, and the prompt that `recall` would build. Hold the turn's lock."""
    redact = services.redactor_of(conversation.hub)
    message = receiving.redacted(redact, message)
    given = {"quote": message.quote, "instructions": instructions and redact(instructions)}
    state = cast(State, {"messages": [to_human(message)], **given})
    with services.writing(conversation) as (tx, scope):
        run = RunContext.read(services, tx, conversation, scope, is_callers=True)
    state = cast(State, state | append(state, run))
    if state["turn"]["route"] != "model":
        reply = from_ai(settle(state, run)["messages"][-1])
        text = services.whole_replies.text(scope.room, reply.message_id, reply.text)
        return Prepared(message_id=str(message.id), reply=replace(reply, text=text))
    for node in (analyse_reply, summarise):
        state = cast(State, state | node(state, run))
    # Whether the caller's model can be made to search is not known, so it is not counted on.
    tool_use = ToolUse.OPTIONAL if tools and can_look_up(services, scope) else ToolUse.NONE
    context = turn.context_of(state, run)
    prompt, recalled = gather(services, scope, context, tool_use)

    def note_recall() -> None:
        trace = trace_of(prompt, recalled, usage={})
        with services.db.write(scope.room) as tx:
            recording.note_recall(services, tx, scope, context.entry, trace, state["cursor"]["revision"])

    if recalled:
        note_recall()
    lookups = Lookups(services, conversation, scope, context, prompt, after_each=note_recall)
    offered = [*tools_of(lookups), *commands.tools_for(services, scope, context.entry)] if tool_use else []
    return replace(prompt.prepared(context.entry.id, recalled), tools=offered)


def record_reply(
    services: Services, tx: Tx, scope: Scope, text: str, reply_id: str | None, reply_to: str | None, kind: str = "text"
) -> Reply:
    """Without `reply_to` it answers the user's last message, if that has no answer yet."""
    if tombstones.among(tx, scope.room, [tombstones.of_id(tx, each) for each in (reply_id, reply_to) if each]):
        return recording.void(services, tx, scope, text, reply_id)
    if reply_to:
        asked: Entry | None = known(tx, scope, "reply_to", reply_to)
        follows = began = asked
    else:
        asked, follows, began = _turn_under_way(services, tx, scope)
    if kind == AUTOMATIC:  # it answers nothing
        asked = follows = None
    context = quotes.analyse(asked, quoted_by(tx, scope, asked)) if asked else NO_QUOTE
    if earlier := _recorded_before(services, tx, scope, asked, text, reply_id):
        kept = storable(text) if off_record.is_placeholder(earlier) else recording.as_sent(services, scope, earlier)
        return recording.as_reply(kept, earlier.id, context, replayed=True)
    answer, read = (
        Answer(id=reply_id, text=text, origin="live", usage={}, kind=kind),
        gate.Read(began.position if began else 0),
    )
    public = partial(_operators_text, services, tx, scope, asked)
    if recorded := recording.record(services, tx, scope, asked, answer, read, follows, public):
        return recording.as_reply(recorded.text, recorded.id, context)
    return recording.void(services, tx, scope, text, reply_id)


def _operators_text(services: Services, tx: Tx, scope: Scope, asked: Entry | None) -> str:
    """It is read only for a reply that seems to hold a secret."""
    persona = sessions.responder(services, scope, sessions.active(services, tx, scope), is_callers=True).persona
    return operators_text(tx, scope.hub, persona, traces.find(tx, scope, asked.key) if asked else {})


def _turn_under_way(services: Services, tx: Tx, scope: Scope) -> tuple[Entry | None, Entry | None, Entry | None]:
    """The user's unanswered message, the one that a reply now would follow, and the earliest that it could be for."""
    latest = journal.latest_of_person(tx, scope, LOOKED_BACK)
    if unanswered := list(takewhile(lambda entry: entry.role == "user", latest)):
        return unanswered[0], unanswered[0], unanswered[-1]
    last = next((entry for entry in latest if entry.role == "user"), None)
    is_recent = last and (services.now() - last.sent_at).total_seconds() <= services.settings.episode_silence
    return None, last if is_recent else None, last


def mark_sent(tx: Tx, scope: Scope, message_id: str, external_id: str) -> None:
    if tombstones.among(tx, scope.room, [tombstones.of_id(tx, message_id)]):
        tombstones.add(tx, scope.room, [tombstones.of_id(tx, external_id)])  # a quote of it must not bring it back
        return
    entry = known(tx, scope, "message_id", message_id)
    if journal.key_of(tx, scope.room, external_id) not in (None, entry.key):
        raise InputError("external_id: another message in this room has it already")
    journal.add_id(tx, scope.room, entry.key, external_id)


def _recorded_before(
    services: Services, tx: Tx, scope: Scope, asked: Entry | None, text: str, reply_id: str | None
) -> Entry | None:
    if reply_id is None:
        answer = asked and journal.answer_to(tx, scope, asked.key)
        redact = services.redactor(scope.profile)
        return answer if answer and redact(answer.text) == redact(storable(text)) else None
    if journal.key_of(tx, scope.room, reply_id) is None:
        return None
    entry = journal.by_id(tx, scope, reply_id)
    if entry is None or entry.role != "assistant":
        raise InputError("id: another sender's message in this room has it already")
    return entry


def preview(
    services: Services, conversation: Conversation, message: Message, instructions: str | None, *, is_callers: bool
) -> tuple[Prompt, list[Recalled]]:
    """The prompt for a model of the caller's own, or else for the conversation's."""
    redact = services.redactor_of(conversation.hub)
    message = redacted(redact, message)
    with services.reading(conversation) as (tx, scope):
        run = RunContext.read(services, tx, conversation, scope, is_callers=is_callers)
        draft = replace(receiving.drafted(services, tx, scope, conversation.user, message), sent_at=services.now())
        lines, cursor = window.catch_up(tx, scope, draft.thread, services.settings.window_size)
        entry = Entry(**asdict(draft), key=0, position=cursor["position"] + 1)
        quoted = quoted_by(tx, scope, entry)
        mental = summary.anticipate(services, tx, scope, entry, quoted)
    instructions = instructions and redact(instructions)
    context = TurnContext(entry, lines, mental, quotes.analyse(entry, quoted), run.responder.persona, instructions)
    return gather(services, scope, replace(context, reminders=run.reminders_for(entry)), tools.for_memory(run))
