"""Journals the reply, links it to its parent and folds it into the summary."""

from functools import partial

from akira.memory import spending
from akira.memory.context import window
from akira.memory.tracing import operators_text, trace_of
from akira.nodes import turn
from akira.nodes.run import RunContext
from akira.nodes.steps import recording
from akira.privacy import gate
from akira.state.graph import Answer, State, Update
from akira.state.messages import to_ai
from akira.storage import journal


def record(state: State, run: RunContext) -> Update:
    services, scope, asked, answer = run.services, run.scope, turn.asked(state), state["answer"]
    assert answer is not None, "a request for tools leaves by `tools`"
    known = state["cursor"]
    done: Update = {"steps": [], "answer": None, "prompt": None}
    trace = trace_of(turn.prompt(state) if state.get("prompt") else None, turn.recalled(state), answer["usage"])
    with services.db.write(scope.room) as tx:
        if answer["usage"]:
            spending.count(services, tx, scope, spending.REPLY, answer.get("model", ""), answer["usage"])
        # A run that was resumed, or that lost its lock, may find its message answered already.
        if journal.head(tx, scope.room).position != asked.position and journal.answer_to(tx, scope, asked.key):
            return {**done, "messages": [to_ai(recording.replay(services, tx, scope, asked))]}
        read = gate.Read(asked.position, known["revision"])
        public = partial(operators_text, tx, scope.hub, run.responder.persona, trace)
        whole: Answer = {**answer, "text": run.unsaved.reply or answer["text"]}
        recorded = recording.record(services, tx, scope, asked, whole, read, public=public)
        if recorded is None:
            return {**done, "messages": [to_ai(recording.void(services, tx, scope, asked.text))]}
        recording.note_recall(services, tx, scope, asked, trace, known["revision"])
        lines, cursor = window.catch_up(tx, scope, services.settings.window_size, state["window"], known)
    services.metrics.turns.labels("model" if answer["origin"] == "live" else "memory").inc()
    ending = answer.get("finish_reason", "stop")
    reply = recording.as_reply(
        recorded.savable, recorded.id, state["reply_context"], usage=answer["usage"], ending=ending
    )
    summary = recorded.summary.model_dump(mode="json")
    return {**done, "messages": [to_ai(reply)], "window": lines, "cursor": cursor, "summary": summary}
