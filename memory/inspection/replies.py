"""What the model was shown for a reply, or would be shown for a message.

A trace holds keys, sizes and scores. Text is looked up when it is read, so that it follows edits and removals.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from akira.language import fold
from akira.language.terms import terms
from akira.memory import card, episodes, knowledge, sessions
from akira.memory.context import quotes
from akira.memory.context.prompt import Prompt, checksum, quote_section, rules_for
from akira.memory.facts import tags
from akira.memory.history import known, quoted_by
from akira.memory.notes import view as notes
from akira.memory.recall.question import Question, read, speakers
from akira.memory.services import Services
from akira.memory.tracing import parts_of, trace_of
from akira.state.errors import InputError
from akira.state.inputs import Message
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.memories import StoredCardLine, StoredFact, StoredNote
from akira.state.results import MemoryKind, Recalled
from akira.storage import directory, journal, memories, traces
from akira.storage import episodes as stored_episodes
from akira.storage.sql import Tx
from akira.storage.traces import Trace


class Present(NamedTuple):
    id: str
    text: str
    author: str | None = None
    at: datetime | None = None
    person: int | None = None
    tags: tuple[str, ...] = ()


def of_message(entry: Entry | None) -> Present | None:
    return Present(entry.id, entry.text, entry.speaker, entry.sent_at, entry.person) if entry else None


def of_id(tx: Tx, scope: Scope, kind: str, item_id: str) -> Present | None:
    match kind:
        case "message":
            return of_message(journal.by_id(tx, scope, item_id))
        case "fact":
            return _fact(tx, scope, item_id)
        case "episode":
            return _episode(tx, scope, item_id)
        case "note":
            return _note(tx, scope, item_id)
    item = knowledge.by_ids(tx, scope.hub, [item_id]).get(item_id)
    return Present(item_id, item.text, item.author, item.at) if item else None


def _note(tx: Tx, scope: Scope, note_id: str) -> Present | None:
    for note in notes.by_keys(tx, scope, StoredNote.keys_for(note_id)):
        return Present(note_id, note.text, note.author, note.said_at, note.person)
    return None


def _fact(tx: Tx, scope: Scope, fact_id: str) -> Present | None:
    for fact in memories.by_ids(tx, scope.room, StoredFact, [fact_id]):
        if scope.member in (WHOLE_ROOM, fact.person):
            author = directory.speakers(tx, scope.room, [fact.person]).get(fact.person)
            return Present(fact_id, fact.text, author, fact.said_at, fact.person, fact.tags)
    return None


def _episode(tx: Tx, scope: Scope, episode_id: str) -> Present | None:
    for episode in stored_episodes.by_keys(tx, scope.room, scope.member, [int(episode_id.removeprefix("e"))]):
        return Present(episode_id, episodes.account_of(tx, scope.room, episode).text, at=episode.started_at)
    return None


Ground = Literal["words", "topic", "quote", "tag", "speaker", "date", "indirect"]


@dataclass(frozen=True, slots=True)
class Reason:
    ground: Ground
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Cues:
    """What in the answered message can call something to mind."""

    question: Question
    words: dict[Ground, dict[str, str]]
    """Of the message, its topic and its quote: each word as it was written, by its term."""
    tags: set[str]
    people: list[int]

    @classmethod
    def of(cls, tx: Tx, scope: Scope, asked: Entry, quoted: str) -> "Cues":
        texts: dict[Ground, str] = {"words": asked.text, "topic": asked.topic or "", "quote": quoted}
        questions = {ground: read(text, asked.sent_at, scope.profile.zone) for ground, text in texts.items()}
        written = {fold(word): word for text in reversed(texts.values()) for word in re.findall(r"\w+", text)}
        return cls(
            question=questions["words"],
            words={
                ground: {term: written.get(word, word) for term, word in question.words.items()}
                for ground, question in questions.items()
            },
            tags=tags.called_for(tags.phrases(asked.text), personal=True),
            people=speakers(questions["words"], directory.members(tx, scope.room), in_use=()).people,
        )

    def reasons(self, item: Present) -> tuple[Reason, ...]:
        unexplained, found = set(terms(item.text)), dict[Ground, list[str]]()
        for ground, words in self.words.items():
            found[ground] = [word for term, word in words.items() if term in unexplained]
            unexplained -= words.keys()
        found["tag"] = [tag for tag in item.tags if tag in self.tags]
        found["speaker"] = [item.author] if item.author and item.person in self.people else []
        found["date"] = [period.said for period in self.question.periods if item.at and period.contains(item.at)]
        reasons = tuple(Reason(ground, ", ".join(details)) for ground, details in found.items() if details)
        return reasons or (Reason("indirect"),)


Basis = Literal["model", "memory", "preview", "would_command", "command", "import", "expired", "unprompted"]
"""How a reply came about. An "expired" one is older than the traces that are kept."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A line of a prompt as it is now. One that is removed, or no longer this member's to read, has no id or text."""

    kind: MemoryKind
    score: float | None = None
    removed: bool = False
    changed: bool = False
    """The model saw another wording than `text`."""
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
    step: str | None = None
    """What a previewed memory command would do. `items` are then what it is about."""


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
        "rules": rules_for(
            asked,
            in_group=scope.in_group,
            can_search="lookups" in trace,
            can_remind="reminders" in trace.get("shown", {}),
            has_commands=scope.profile.commands,
        ),
        "reply_context": quote_section(quotes.analyse(asked, quoted_by(tx, scope, asked))),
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
    items = [_item(kind, of_id(tx, scope, kind, item_id), score, cues) for kind, item_id, score in trace["named"]]
    for key, score, length in zip(
        shown.get("memory", ()), trace.get("scores", ()), trace.get("lengths", ()), strict=True
    ):
        item = _item("message", of_message(entries.get(key)), score / 100, cues)
        items.append(replace(item, characters_shown=length) if length < len(item.text or "") else item)
    lines = {
        name: tuple(_item("message", of_message(entries.get(key))) for key in keys)
        for name, keys in shown.items()
        if name not in ("memory", "card")
    }
    lines["card"] = tuple(_card_lines(tx, scope, shown.get("card", ()), entries))
    for name in ("card", "latest") if "checksums" in trace else ():
        lines[name] = tuple(
            replace(item, changed=item.text is not None and checksum(item.text) not in trace["checksums"])
            for item in lines.get(name, ())
        )
    return Explanation(
        basis=basis,
        topic=asked.topic,
        quoted=quoted or None,
        items=tuple(sorted(items, key=lambda item: -(item.score or 0))),
        parts=tuple(
            Part(name=name, bytes=size, text=texts.get(name), lines=lines.get(name, ()))
            for name, size in trace.get("sizes", {}).items()
        ),
        lookups=tuple(_lookup(tx, scope, each) for each in trace.get("lookups", ())),
        usage=trace.get("usage", {}),
    )


def _lookup(tx: Tx, scope: Scope, lookup: traces.Lookup) -> Lookup:
    entries = {each.key: each for each in journal.by_keys(tx, scope, lookup["keys"])}
    items = [_item("message", of_message(entries.get(key))) for key in sorted(lookup["keys"])]
    items += [_item(kind, of_id(tx, scope, kind, item_id)) for kind, item_id, _ in lookup["named"]]
    return Lookup(tool=lookup["tool"], arguments=lookup["arguments"], bytes=lookup["size"], items=tuple(items))


def _card_lines(tx: Tx, scope: Scope, keys: Sequence[int], entries: dict[int, Entry]) -> Iterator[Item]:
    """A message that has no line of its own is on the card because it corrects one."""
    lines = card.of_messages(tx, scope.room, keys)
    for key in keys:
        source = of_message(entries.get(key))
        for text in _texts_on_card(key, lines, source):
            yield _item("message", source._replace(text=text) if source and text else None)


def _texts_on_card(key: int, lines: Sequence[StoredCardLine], source: Present | None) -> list[str]:
    own = [line.text for line in lines if line.message == key]
    return [text for text in own if text] or own[:1] or [source.text if source else ""]


def _item(kind: MemoryKind, now: Present | None, score: float | None = None, cues: Cues | None = None) -> Item:
    if now is None:
        return Item(kind=kind, score=score, removed=True)
    reasons = cues.reasons(now) if cues else ()
    return Item(kind=kind, score=score, id=now.id, text=now.text, author=now.author, at=now.at, reasons=reasons)
