"""The parallel branch: updates the mental summary by rules. The model's pass is only queued."""

from akira.memory import summary
from akira.memory.history import quoted_by
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.state.graph import State, Update
from akira.storage import journal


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
