"""The parallel branch: updates the mental summary by rules. The model's pass is only queued."""

from akira.memory import summary
from akira.memory.turn.receiving import quoted_by
from akira.nodes import turn
from akira.nodes.visit import Run
from akira.state.graph import State, Update
from akira.storage import journal


def summarise(state: State, runtime: Run) -> Update:
    core, scope = runtime.context.core, runtime.context.scope
    entry, quoted, contradictions = turn.asked(state), turn.quoted(state), state["turn"]["contradictions"]
    with core.db.write() as tx:
        if journal.lock_room(tx, scope.room).revision != state["cursor"]["revision"]:
            if (current := journal.by_key(tx, scope, entry.key)) is None:
                return {"summary": summary.current(core, tx, scope).model_dump(mode="json")}
            entry, quoted, contradictions = current, quoted_by(tx, scope, current), []
        return {"summary": summary.follow(core, tx, scope, entry, quoted, contradictions).model_dump(mode="json")}
