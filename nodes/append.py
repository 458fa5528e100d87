"""Journals the input once for each id, finds what it quotes and brings the window up to date."""

from dataclasses import replace

from langchain_core.messages import RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from akira.memory import sessions
from akira.memory.context import window
from akira.memory.history import quoted_by
from akira.nodes.run import RunContext
from akira.nodes.steps import receiving
from akira.privacy import off_record
from akira.state.errors import BusyError
from akira.state.graph import Route, State, Turn, Update, trailing_input
from akira.state.lines import to_line
from akira.state.messages import from_human
from akira.storage import journal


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
        lines, cursor = window.catch_up(
            tx, scope, services.settings.window_size, state.get("window", ()), state.get("cursor")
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
