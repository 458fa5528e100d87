"""Journals the input once for each id, finds what it quotes and brings the window up to date."""

from langchain_core.messages import RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from akira.memory import sessions
from akira.memory.turn import receiving, window
from akira.nodes.visit import Run
from akira.state.errors import BusyError
from akira.state.graph import Route, State, Turn, Update, trailing_input
from akira.state.lines import to_line
from akira.state.messages import from_human
from akira.storage import journal


def append(state: State, runtime: Run) -> Update:
    visit = runtime.context
    core, scope, user = visit.core, visit.scope, visit.conversation.user
    *earlier, last = incoming = trailing_input(state["messages"])
    with core.db.write() as tx:
        revised = journal.lock_room(tx, scope.room).revision != visit.revision
        if revised and core.find(tx, visit.conversation).person != scope.person:
            raise BusyError("the user's ids were being linked; send the message again")
        receiving.receive_earlier(core, tx, scope, user, [from_human(message) for message in earlier])
        received = receiving.receive(core, tx, scope, user, from_human(last, state.get("quote")), to_bot=True)
        quoted = received.entry and receiving.quoted_by(tx, scope, received.entry)
        lines, cursor = window.catch_up(
            tx, scope, core.settings.window_size, state.get("window", ()), state.get("cursor")
        )
        sessions.touch(core, tx, scope, visit.voice)
    route: Route = "replay" if received.is_settled else "command" if received.is_command else "model"
    turn = Turn(
        route=route,
        entry=to_line(received.entry) if received.entry else None,
        quoted=to_line(quoted) if quoted else None,
        contradictions=received.contradictions,
    )
    update = {"turn": turn, "window": lines, "cursor": cursor, "steps": [], "recalled": []}
    # `messages` must not keep what has left the journal: an earlier turn's text, or this one's, sent again.
    if received.entry is None or received.entry.text != last.text:
        return {**update, "messages": [RemoveMessage(REMOVE_ALL_MESSAGES)]}
    if "cursor" in state and window.is_stale(state["cursor"], cursor):
        return {**update, "messages": [RemoveMessage(REMOVE_ALL_MESSAGES), *incoming]}
    return update
