"""The nodes that take a message in: `isolate`, `listen`, `append`, `analyse_reply` and `summarise`."""

from dataclasses import replace

from langchain_core.messages import RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.types import Command

from akira.memory import sessions, summary
from akira.memory.context import quotes, window
from akira.memory.history import quoted_by
from akira.memory.sessions import REFUSAL
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import receiving
from akira.privacy import off_record
from akira.state.errors import BusyError, IsolationError
from akira.state.graph import Route, State, Turn, Update, from_human, trailing_input
from akira.state.inputs import Conversation
from akira.state.journal import MAIN_THREAD, to_line
from akira.storage import directory, journal


def isolate(state: State, run: RunContext) -> Command[str]:
    if not isinstance(run, RunContext):
        raise IsolationError("the graph was compiled again without its guard; use the one that build_graph returns")
    binding = run.conversation.model_dump()
    if (bound := state.get("binding", binding)) != binding:
        with run.services.db.read() as tx:  # the same person may have two ids
            if directory.find(tx, Conversation(**bound)) != (run.scope.room, run.scope.person):
                raise IsolationError(REFUSAL)
    return Command(update={"binding": binding}, goto="listen" if state.get("listen") else "append")


def listen(state: State, run: RunContext) -> Update:
    services, user = run.services, run.conversation.user
    *earlier, last = incoming = trailing_input(state["messages"])
    with services.writing(run.conversation) as (tx, found):
        scope = replace(found, profile=run.scope.profile)
        receiving.receive_earlier(services, tx, scope, user, [from_human(message) for message in earlier])
        entry = receiving.overhear(services, tx, scope, user, from_human(last, state.get("quote")))
        removed = "cursor" in state and journal.removed_since(tx, scope.room, state["cursor"]["revision"])
    # `messages` must not keep what has left the journal: an earlier turn's text, or this one's, sent again.
    if entry is None or entry.text != last.text:
        return {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES)]}
    return {"messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *incoming]} if removed else {}


def append(state: State, run: RunContext) -> Update:
    services, scope, user = run.services, run.scope, run.conversation.user
    *earlier, last = incoming = trailing_input(state["messages"])
    with services.db.write(scope.room) as tx:
        if journal.head(tx, scope.room).revision != run.revision:
            now = services.find(tx, run.conversation)
            if now.person != scope.person:
                raise BusyError("the user's ids were being linked; send the message again")
            scope = replace(scope, erased=now.erased)
        receiving.receive_earlier(services, tx, scope, user, [from_human(message) for message in earlier])
        message = from_human(last, state.get("quote"))
        received = receiving.receive(services, tx, scope, user, message, to_bot=True)
        quoted = received.entry and quoted_by(tx, scope, received.entry)
        thread = received.entry.thread if received.entry else MAIN_THREAD
        lines, cursor = window.catch_up(
            tx, scope, thread, services.settings.window_size, state.get("window", ()), state.get("cursor")
        )
        sessions.touch(services, tx, scope, run.responder)
    route: Route = "replay" if received.is_settled else "command" if received.is_command else "model"
    asked = received.entry
    if asked and route == "model" and off_record.is_placeholder(asked):
        # Only this run's state has the text, and that is not saved.
        asked = replace(asked, text=message.text, kind="text" if message.kind == off_record.KIND else message.kind)
    turn = Turn(
        route=route,
        entry=to_line(asked) if asked else None,
        quoted=to_line(quoted) if quoted else None,
        contradictions=received.contradictions,
    )
    update = {"turn": turn, "window": lines, "cursor": cursor, "steps": [], "spent": {}, "recalled": []}
    # `messages` must not keep what has left the journal: an earlier turn's text, or this one's, sent again.
    if received.entry is None or received.entry.text != last.text:
        return {**update, "messages": [RemoveMessage(REMOVE_ALL_MESSAGES)]}
    if "cursor" in state and window.is_stale(state["cursor"], cursor):
        return {**update, "messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *incoming]}
    return update


def analyse_reply(state: State, run: RunContext) -> Update:
    return {"reply_context": quotes.analyse(turn.asked(state), turn.quoted(state))}


def summarise(state: State, run: RunContext) -> Update:
    services, scope = run.services, run.scope
    entry, quoted, contradictions = turn.asked(state), turn.quoted(state), state["turn"]["contradictions"]
    if not entry.is_evidence:  # it is off the record: it is searched for as it stands, and changes nothing
        with services.db.read() as tx:
            return {"summary": {**summary.current(services, tx, scope).model_dump(mode="json"), "resolved": entry.text}}
    with services.db.write(scope.room) as tx:
        if journal.head(tx, scope.room).revision != state["cursor"]["revision"]:
            if (current := journal.by_key(tx, scope, entry.key)) is None:
                return {"summary": summary.current(services, tx, scope).model_dump(mode="json")}
            entry, quoted, contradictions = current, quoted_by(tx, scope, current), []
        return {"summary": summary.follow(services, tx, scope, entry, quoted, contradictions).model_dump(mode="json")}
