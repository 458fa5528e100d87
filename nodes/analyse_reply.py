"""Works out who said the quoted text and how much it matters."""

from akira.memory.context import quotes
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.state.graph import State, Update


def analyse_reply(state: State, run: RunContext) -> Update:
    return {"reply_context": quotes.analyse(turn.asked(state), turn.quoted(state))}
