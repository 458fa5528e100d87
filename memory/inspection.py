"""What an operator asks of memory: what a reply was given and why, and how each fact came to be.

A trace holds ids and scores. Text and reasons are worked out when it is read, so that they follow edits and removals.
"""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple

from akira.language import fold
from akira.language.terms import terms
from akira.memory import episodes, facts, knowledge
from akira.memory.context import quotes
from akira.memory.facts import tags
from akira.memory.history import known, quoted_by
from akira.memory.recall.question import Question, read, speakers
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.facts import Fact, fact_key
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.results import MemoryKind
from akira.storage import directory, journal, traces
from akira.storage import episodes as stored_episodes
from akira.storage import facts as stored_facts
from akira.storage import knowledge as stored_knowledge
from akira.storage.sql import Tx

Basis = Literal["model", "memory", "command", "import", "expired", "unprompted"]
"""How a reply came about. Only the first two have a trace; an "expired" one is older than the traces that are kept."""
Ground = Literal["words", "topic", "quote", "tag", "speaker", "date", "indirect"]


@dataclass(frozen=True, slots=True)
class Reason:
    ground: Ground
    detail: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """A recalled item as it is now. One that is removed, or no longer this member's to read, has no id or text."""

    kind: MemoryKind
    score: float
    removed: bool = False
    id: str | None = None
    text: str | None = None
    author: str | None = None
    at: datetime | None = None
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    basis: Basis
    topic: str | None = None
    quoted: str | None = None
    """The text that the answered message quotes."""
    items: tuple[Item, ...] = ()


@dataclass(frozen=True, slots=True)
class FactHistory:
    fact: Fact
    earlier: list[Fact]
    """What it replaced, the latest first."""


class _Present(NamedTuple):
    text: str
    author: str | None = None
    at: datetime | None = None
    person: int | None = None
    tags: tuple[str, ...] = ()


def explain(services: Services, tx: Tx, scope: Scope, reply_id: str) -> Explanation:
    """What was recalled for one of the bot's replies that this conversation can read."""
    reply = known(tx, scope, "reply", reply_id)
    if reply.role != "assistant":
        raise InputError("reply: that is a user's message")
    if reply.origin in ("command", "import"):
        return Explanation(basis="command" if reply.origin == "command" else "import")
    asked = None if reply.answers is None else journal.by_key(tx, scope, reply.answers)
    if asked is None:
        return Explanation(basis="unprompted")
    # In a shared group the reply may be to another member, whose trace it then is.
    kept = traces.of_conversation(tx, replace(scope, person=asked.person))
    if len(kept) >= traces.KEPT and asked.key < min(kept):
        return Explanation(basis="expired", topic=asked.topic)
    quoted = quotes.analyse(asked, quoted_by(tx, scope, asked))["text"]
    cues = _Cues.of(tx, scope, asked, quoted)
    return Explanation(
        basis="memory" if reply.origin == "memory" else "model",
        topic=asked.topic,
        quoted=quoted or None,
        items=tuple(_item(traced, _present(services, tx, scope, traced), cues) for traced in kept.get(asked.key, ())),
    )


def fact_histories(services: Services, tx: Tx, scope: Scope) -> list[FactHistory]:
    """The person's facts, the latest first, each with those that it replaced. A withdrawn fact heads its own line."""
    held = stored_facts.of_person(tx, scope.room, scope.person)
    shown = {fact.id: fact for fact in facts.listed(services, tx, scope)}
    untold, histories = set(shown), []
    for fact in sorted(held, key=lambda each: (each.superseded_at is None, each.said_at), reverse=True):
        if fact.id in untold:
            line = {version.id for version in facts.line(tx, scope.room, fact).versions}
            untold -= line
            older = [shown[each] for each in line & shown.keys() if each != fact.id]
            histories.append(FactHistory(shown[fact.id], sorted(older, key=lambda each: each.said_at, reverse=True)))
    return histories


@dataclass(frozen=True, slots=True)
class _Cues:
    """What in the answered message can call something to mind."""

    question: Question
    words: dict[Ground, dict[str, str]]
    """Of the message, its topic and its quote: each word as it was written, by its term."""
    tags: set[str]
    people: list[int]

    @classmethod
    def of(cls, tx: Tx, scope: Scope, asked: Entry, quoted: str) -> "_Cues":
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

    def reasons(self, item: _Present) -> tuple[Reason, ...]:
        unexplained, found = set(terms(item.text)), dict[Ground, list[str]]()
        for ground, words in self.words.items():
            found[ground] = [word for term, word in words.items() if term in unexplained]
            unexplained -= words.keys()
        found["tag"] = [tag for tag in item.tags if tag in self.tags]
        found["speaker"] = [item.author] if item.author and item.person in self.people else []
        found["date"] = [period.said for period in self.question.periods if item.at and period.contains(item.at)]
        reasons = tuple(Reason(ground, ", ".join(details)) for ground, details in found.items() if details)
        return reasons or (Reason("indirect"),)


def _item(traced: traces.Traced, now: _Present | None, cues: _Cues) -> Item:
    if now is None:
        return Item(kind=traced.kind, score=traced.score, removed=True)
    return Item(**traced._asdict(), text=now.text, author=now.author, at=now.at, reasons=cues.reasons(now))


def _present(services: Services, tx: Tx, scope: Scope, traced: traces.Traced) -> _Present | None:
    match traced.kind:
        case "message":
            entry = journal.by_id(tx, scope, traced.id)
            return _Present(entry.text, entry.speaker, entry.sent_at, entry.person) if entry else None
        case "fact":
            return _fact(tx, scope, traced.id)
        case "episode":
            return _episode(tx, scope, traced.id)
        case "knowledge":
            return _entity(services, tx, scope, traced.id)


def _fact(tx: Tx, scope: Scope, fact_id: str) -> _Present | None:
    for fact in stored_facts.by_keys(tx, scope.room, [fact_key(fact_id) or 0]):
        if scope.member in (WHOLE_ROOM, fact.person):
            author = stored_facts.speakers(tx, scope.room, [fact.person]).get(fact.person)
            return _Present(fact.text, author, fact.said_at, fact.person, fact.tags)
    return None


def _episode(tx: Tx, scope: Scope, episode_id: str) -> _Present | None:
    for episode in stored_episodes.by_keys(tx, scope.room, scope.member, [int(episode_id.removeprefix("e"))]):
        account = episode.account or episodes.tell(tx, scope.room, episode).account
        return _Present(account.summary, at=episode.started_at)
    return None


def _entity(services: Services, tx: Tx, scope: Scope, entity_id: str) -> _Present | None:
    """An entity's id is its folded name, so a search for that describes it as a prompt would."""
    for item in knowledge.search(services, tx, scope, entity_id, limit=1):
        if item.id == entity_id:
            return _Present(item.text)
    # A search passes over a name that is also a function word, such as "nos".
    entity = stored_knowledge.by_ids(tx, scope.hub, [entity_id]).get(entity_id)
    return _Present(entity.name) if entity else None
