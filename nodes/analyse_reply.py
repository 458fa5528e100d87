"""Works out who said the quoted text and how much it matters."""

from akira.memory.turn import quotes
from akira.nodes import turn
from akira.nodes.visit import Run
from akira.state.graph import State, Update


def analyse_reply(state: State, runtime: Run) -> Update:
    return {"reply_context": quotes.analyse(turn.asked(state), turn.quoted(state))}
