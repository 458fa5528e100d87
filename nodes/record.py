"""Journals the reply, links it to its parent and folds it into the summary."""

from akira.memory.context import window
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import recording
from akira.state.graph import State, Update
from akira.state.messages import to_ai
from akira.storage import journal


def record(state: State, run: RunContext) -> Update:
    services, scope, asked, answer = run.services, run.scope, turn.asked(state), state["answer"]
    assert answer is not None, "a request for tools leaves by `tools`"
    text, recalled, known = answer["text"], turn.recalled(state), state["cursor"]
    done: Update = {"steps": [], "answer": None}
    with services.db.write(scope.room) as tx:
        head = journal.head(tx, scope.room)
        # A run that was resumed, or that lost its lock, may find its message answered already.
        if head.position != asked.position and journal.answer_to(tx, scope, asked.key):
            return {**done, "messages": [to_ai(recording.replay(services, tx, scope, asked))]}
        if head.revision != known["revision"] and journal.removed_since(tx, scope.room, known["revision"]):
            if journal.by_key(tx, scope, asked.key) is None:
                return {**done, "messages": [to_ai(recording.removed(services, scope, asked.text))]}
            text, recalled = recording.without_removed(tx, scope, text, turn.remembered_texts(state)), []
        ending = answer.get("finish_reason", "stop")
        entry, summary = recording.record(services, tx, scope, asked, text, answer["origin"], answer["id"], ending)
        recording.note_recall(services, tx, scope, asked, recalled)
        lines, cursor = window.catch_up(tx, scope, services.settings.window_size, state["window"], known)
    services.metrics.turns.labels("model" if answer["origin"] == "live" else "memory").inc()
    reply = recording.as_reply(entry.text, entry.id, state["reply_context"], usage=answer["usage"], ending=ending)
    update = {"messages": [to_ai(reply)], "window": lines, "cursor": cursor, "summary": summary.model_dump(mode="json")}
    return {**done, **update}
