"""Journals the reply, links it to its parent and folds it into the summary."""

from akira.memory.turn import recording, window
from akira.nodes import turn
from akira.nodes.visit import Run
from akira.state.graph import State, Update
from akira.state.messages import to_ai
from akira.storage import journal


def record(state: State, runtime: Run) -> Update:
    core, scope, asked, answer = runtime.context.core, runtime.context.scope, turn.asked(state), state["answer"]
    assert answer is not None, "a request for tools leaves by `tools`"
    text, recalled, done = answer["text"], turn.recalled(state), {"steps": [], "answer": None}
    with core.db.write() as tx:
        if journal.lock_room(tx, scope.room).revision != state["cursor"]["revision"]:
            if journal.by_key(tx, scope, asked.key) is None:
                return {**done, "messages": [to_ai(recording.removed(core, scope, asked.text))]}
            if journal.removed_since(tx, scope.room, state["cursor"]["revision"]):
                shown = [line["text"] for line in state["window"]] + [item.text for item in recalled]
                shown += [state["reply_context"]["text"], *(step.text for step in state["steps"])]
                text, recalled = recording.without_removed(core, tx, scope, text, shown, state["summary"]), []
        origin = "live" if answer["from_model"] else "memory"
        entry, summary = recording.record(core, tx, scope, asked, text, origin, answer["id"])  # type: ignore[arg-type]
        recording.note_recall(core, tx, scope, asked, recalled)
        lines, cursor = window.catch_up(tx, scope, core.settings.window_size, state["window"], state["cursor"])
    core.metrics.turns.labels("model" if answer["from_model"] else "memory").inc()
    reply = recording.as_reply(entry.text, entry.id, state["reply_context"], usage=answer["usage"])
    update = {"messages": [to_ai(reply)], "window": lines, "cursor": cursor, "summary": summary.model_dump(mode="json")}
    return {**done, **update}
