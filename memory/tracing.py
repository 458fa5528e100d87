"""Reduces a turn's prompt to its trace, which the inspector reads."""

from collections.abc import Sequence

from akira.memory import knowledge
from akira.memory.context.prompt import Prompt
from akira.state.results import Recalled
from akira.storage import knowledge as stored
from akira.storage.sql import Tx
from akira.storage.traces import Named, Trace


def parts_of(prompt: Prompt) -> dict[str, str]:
    """The text of each part that has any, in the order in which the model reads them."""
    latest = "\n".join(text for _, text in prompt.latest)
    parts = {"persona": prompt.persona, **prompt.stable, "latest": latest, **prompt.turn, "asked": prompt.asked}
    return {name: text for name, text in parts.items() if text}


def trace_of(prompt: Prompt | None, recalled: Sequence[Recalled], usage: dict[str, int]) -> Trace:
    """A prompt may recall hundreds of messages, so those are kept by their keys, which are short."""
    keys = prompt.shown.get("memory") if prompt else None
    by_key = [item for item in recalled if keys and item.kind == "message"]
    by_id = [item for item in recalled if not keys or item.kind != "message"]
    trace = Trace(named=[Named(item.kind, item.id, round(item.score, 3)) for item in by_id])
    if prompt:
        trace["sizes"] = {name: len(text.encode()) for name, text in parts_of(prompt).items()}
        trace["shown"], trace["checksums"], trace["usage"] = prompt.shown, prompt.checksums, usage
        trace["scores"] = [round(100 * item.score) for item in by_key]
        trace["lengths"] = [len(item.text) for item in by_key]
        if prompt.tool_use or prompt.lookups:
            trace["lookups"] = prompt.lookups
    return trace


def named_in(trace: Trace) -> list[Named]:
    """What the prompt and the lookups showed, other than messages."""
    looked_up = [Named(*item) for lookup in trace.get("lookups", ()) for item in lookup["named"]]
    return [*trace.get("named", ()), *looked_up]


def operators_text(tx: Tx, hub: str, persona: str, trace: Trace) -> str:
    """The persona, and the knowledge that the model was shown."""
    ids = [item.id for item in named_in(trace) if item.kind == "knowledge"]
    passages = [*knowledge.standing(tx, hub)[1], *knowledge.by_ids(tx, hub, ids).values()]
    values = (value for each in stored.by_ids(tx, hub, ids).values() for _, value in each.fields)
    return "\n".join([persona, *(each.text for each in passages), *values])
