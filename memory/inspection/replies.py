"""What the model was shown for a reply, or would be shown for a message.

A trace holds keys, sizes and scores. Text is looked up when it is read, so that it follows edits and removals.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from akira.memory import card, sessions
from akira.memory.context import quotes, sections
from akira.memory.context.prompt import Prompt
from akira.memory.history import known, quoted_by
from akira.memory.inspection import present
from akira.memory.inspection.present import Present
from akira.memory.inspection.reasons import Cues, Reason
from akira.memory.services import Services
from akira.memory.tracing import parts_of, trace_of
from akira.state.errors import InputError
from akira.state.inputs import Message
from akira.state.journal import Entry, Scope
from akira.state.results import MemoryKind, Recalled
from akira.storage import journal, traces
from akira.storage.sql import Tx
from akira.storage.traces import Trace

Basis = Literal["model", "memory", "preview", "command", "import", "expired", "unprompted"]
"""How a reply came about. An "expired" one is older than the traces that are kept."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A line of a prompt as it is now. One that is removed, or no longer this member's to read, has no id or text."""

    kind: MemoryKind
    score: float | None = None
    removed: bool = False
    id: str | None = None
    text: str | None = None
    author: str | None = None
    at: datetime | None = None
    characters_shown: int | None = None
    """Set where the model saw less than the whole text."""
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    name: str
    bytes: int
    text: str | None = None
    """None where it cannot be worked out again."""
    lines: tuple[Item, ...] = ()
    """The messages behind it. Those of the part named "memory" are the explanation's `items`."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Lookup:
    """One use of a memory tool, and what it showed."""

    tool: str
    arguments: dict[str, Any] | None
    """None once anything has been removed from the room, since they may have repeated it."""
    bytes: int
    items: tuple[Item, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    basis: Basis
    topic: str | None = None
    quoted: str | None = None
    """The text that the answered message quotes."""
    items: tuple[Item, ...] = ()
    """What was recalled, best first."""
    parts: tuple[Part, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    usage: dict[str, int] = field(default_factory=dict)


def explain(services: Services, tx: Tx, scope: Scope, reply_id: str) -> Explanation:
    """For one of the bot's replies that this conversation can read."""
    reply = known(tx, scope, "reply", reply_id)
    if reply.role != "assistant":
        raise InputError("reply: that is a user's message")
    if reply.origin in ("command", "import"):
        return Explanation(basis="command" if reply.origin == "command" else "import")
    asked = None if reply.answers is None else journal.by_key(tx, scope, reply.answers)
    if asked is None:
        return Explanation(basis="unprompted")
    # In a shared group the reply may be to another member, whose trace it then is.
    theirs = replace(scope, person=asked.person)
    if traces.has_expired(tx, theirs, asked.key):
        return Explanation(basis="expired", topic=asked.topic)
    trace = traces.find(tx, theirs, asked.key)
    texts = {
        "persona": sessions.responder(services, theirs, sessions.active(services, tx, theirs), is_callers=True).persona,
        "rules": sections.rules(
            asked, in_group=scope.in_group, can_search="lookups" in trace, has_commands=scope.profile.commands
        ),
        "reply_context": sections.reply_context(quotes.analyse(asked, quoted_by(tx, scope, asked))),
        "asked": asked.text,
    }
    basis: Basis = "memory" if reply.origin == "memory" else "model"
    return _explained(services, tx, scope, basis, asked, trace, texts)


def explain_preview(
    services: Services, tx: Tx, scope: Scope, message: Message, prompt: Prompt, recalled: Sequence[Recalled]
) -> Explanation:
    """For a prompt that is at hand, so every part has its exact text."""
    quoted_id = message.quote and message.quote.message_id
    asked = Entry(
        key=0,
        position=0,
        id="",
        person=scope.person,
        role="user",
        author=None,
        text=message.text,
        sent_at=services.now(),
        quoted=journal.key_of(tx, scope.room, quoted_id) if quoted_id else None,
    )
    return _explained(services, tx, scope, "preview", asked, trace_of(prompt, recalled, {}), parts_of(prompt))


def _explained(
    services: Services, tx: Tx, scope: Scope, basis: Basis, asked: Entry, trace: Trace, texts: dict[str, str]
) -> Explanation:
    quoted = quotes.analyse(asked, quoted_by(tx, scope, asked))["text"]
    cues, shown = Cues.of(tx, scope, asked, quoted), trace.get("shown", {})
    entries = {each.key: each for each in journal.by_keys(tx, scope, set[int]().union(*shown.values()))}
    items = [
        _item(kind, present.of_id(services, tx, scope, kind, item_id), score, cues)
        for kind, item_id, score in trace["named"]
    ]
    for key, score, length in zip(
        shown.get("memory", ()), trace.get("scores", ()), trace.get("lengths", ()), strict=True
    ):
        item = _item("message", present.of_message(entries.get(key)), score / 100, cues)
        items.append(replace(item, characters_shown=length) if length < len(item.text or "") else item)
    lines = {
        name: tuple(_item("message", present.of_message(entries.get(key))) for key in keys)
        for name, keys in shown.items()
        if name not in ("memory", "card")
    }
    lines["card"] = tuple(_card_lines(tx, scope, shown.get("card", ()), entries))
    return Explanation(
        basis=basis,
        topic=asked.topic,
        quoted=quoted or None,
        items=tuple(sorted(items, key=lambda item: -(item.score or 0))),
        parts=tuple(
            Part(name=name, bytes=size, text=texts.get(name), lines=lines.get(name, ()))
            for name, size in trace.get("sizes", {}).items()
        ),
        lookups=tuple(_lookup(services, tx, scope, each) for each in trace.get("lookups", ())),
        usage=trace.get("usage", {}),
    )


def _lookup(services: Services, tx: Tx, scope: Scope, lookup: traces.Lookup) -> Lookup:
    entries = {each.key: each for each in journal.by_keys(tx, scope, lookup["keys"])}
    items = [_item("message", present.of_message(entries.get(key))) for key in sorted(lookup["keys"])]
    items += [_item(kind, present.of_id(services, tx, scope, kind, item_id)) for kind, item_id, _ in lookup["named"]]
    return Lookup(tool=lookup["tool"], arguments=lookup["arguments"], bytes=lookup["size"], items=tuple(items))


def _card_lines(tx: Tx, scope: Scope, keys: Sequence[int], entries: dict[int, Entry]) -> Iterator[Item]:
    """A message that has no line of its own is on the card because it corrects one."""
    lines = card.of_messages(tx, scope.room, keys)
    for key in keys:
        source = present.of_message(entries.get(key))
        for text in [line.text for line in lines if line.message == key] or [source.text if source else ""]:
            yield _item("message", source._replace(text=text) if source and text else None)


def _item(kind: MemoryKind, now: Present | None, score: float | None = None, cues: Cues | None = None) -> Item:
    if now is None:
        return Item(kind=kind, score=score, removed=True)
    reasons = cues.reasons(now) if cues else ()
    return Item(kind=kind, score=score, id=now.id, text=now.text, author=now.author, at=now.at, reasons=reasons)
