"""Remembers talk that needs no reply."""

from dataclasses import replace

from langchain_core.messages import RemoveMessage
from langgraph.graph.message import REMOVE_ALL_MESSAGES

from akira.nodes.run import RunContext
from akira.nodes.steps import receiving
from akira.state.graph import State, Update, trailing_input
from akira.state.messages import from_human
from akira.storage import journal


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
