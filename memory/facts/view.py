"""A person's facts as they stand: listing them, and choosing those that a question needs."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from akira.language import words
from akira.language.terms import content_words, term, terms
from akira.language.terms import listed as word_list
from akira.memory.facts import tags
from akira.memory.matches import Match, by_words
from akira.memory.services import Services
from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.memories import StoredFact
from akira.state.results import Recalled
from akira.state.views import Fact, FactStatus
from akira.storage import directory, excerpts, memories
from akira.storage.sql import Tx


def unused_since(services: Services) -> datetime:
    """A fact that was last used before this is archived."""
    return services.now() - timedelta(days=services.settings.archive_after_days)


def listed(services: Services, tx: Tx, scope: Scope, status: FactStatus | None = None) -> list[Fact]:
    """The facts of the scope's person in its room, oldest first: those of one status, or all."""
    cutoff = unused_since(services)
    chosen = [fact for fact in of_person(tx, scope) if status in (None, fact.status(cutoff))]
    sources = memories.sources(tx, [fact.key for fact in chosen], "states")
    said = excerpts.by_keys(tx, scope, {key for keys in sources.values() for key in keys})
    return [
        Fact(
            id=fact.id,
            text=fact.text,
            tags=fact.tags,
            status=fact.status(cutoff),
            origin=fact.origin,
            sources=tuple(said[key].id for key in sources[fact.key] if key in said),
            first_said_at=fact.first_said_at,
            said_at=fact.said_at,
            used_at=fact.used_at,
            superseded_at=fact.replaced_at,
        )
        for fact in chosen
    ]


def own(tx: Tx, scope: Scope, fact_id: str) -> StoredFact | None:
    """The fact with this id, if it is the scope's person's and was learned in its room."""
    found = memories.by_ids(tx, scope.room, StoredFact, [fact_id])
    return next((fact for fact in found if fact.person == scope.person), None)


def note_use(services: Services, tx: Tx, scope: Scope, fact_ids: Collection[str]) -> None:
    """These facts went into a prompt, which keeps them from being archived."""
    memories.note_use(tx, scope.room, [key for each in fact_ids for key in StoredFact.keys_for(each)], services.now())


def of_person(tx: Tx, scope: Scope) -> list[StoredFact]:
    """Of every status, oldest first."""
    return memories.of_person(tx, scope.room, StoredFact, scope.person)


def current_in(tx: Tx, room: int, person: int, slot: str) -> list[StoredFact]:
    return [fact for fact in memories.of_slot(tx, room, [StoredFact], person, slot, [""]) if fact.is_current]


def stated_in(tx: Tx, room: int, message_keys: Collection[int]) -> list[StoredFact]:
    return list({fact.key: fact for _, fact in memories.from_messages(tx, room, StoredFact, message_keys)}.values())


def recalled(tx: Tx, room: int, scored: Sequence[tuple[float, StoredFact]]) -> list[Recalled]:
    names = directory.speakers(tx, room, {fact.person for _, fact in scored})
    return [
        Recalled(kind="fact", id=fact.id, text=fact.text, author=names.get(fact.person), at=fact.said_at, score=score)
        for score, fact in scored
    ]


# Scores: a tag outranks words, and words outrank meaning.
BY_TAG = 0.83
BY_WORDS = 0.5
FOR_COVERAGE = 0.17
"""Added for holding all of the question's words."""
BY_MEANING = 0.55
LEAST_SIMILARITY = 0.45
FOR_RECENCY = 0.15
"""The share of its score that a fact loses with age."""
HALF_LIFE = timedelta(days=180)

MOST_TERMS = 60
MOST_CANDIDATES = 200


@dataclass(frozen=True)
class Question:
    words: frozenset[str]
    """Index terms of its words."""
    tags: frozenset[str]
    """Index terms that stand for the tags that it calls for."""

    def matches(self, tx: Tx, room: int, people: Collection[int]) -> dict[int, Match]:
        return by_words(tx, room, StoredFact, people, dict.fromkeys(self.tags, 0.0) | dict.fromkeys(self.words, 1.0))

    def score(self, match: Match) -> float:
        return (BY_TAG if match.terms & self.tags else BY_WORDS) + FOR_COVERAGE * match.share


def search(
    services: Services, tx: Tx, scope: Scope, query: str, limit: int, similarity: Mapping[int, float]
) -> list[Recalled]:
    """The active facts that bear on `query`, best first. `similarity` is their nearness in meaning, by key."""
    said = tags.phrases(query)
    about_self = tags.is_about_self(said)
    named = _named_members(tx, scope, query, said)
    people = {*named, *([scope.person] if about_self or not named else [])}
    personal = about_self or bool(named) or len(content_words(query)) == 1
    question = _question(services, query, said, personal=personal, broad=about_self or bool(named))
    matches = question.matches(tx, scope.room, people)
    scores = _by_meaning(similarity) | {key: question.score(matched) for key, matched in matches.items()}
    candidates = sorted(scores, key=lambda key: (scores[key], key), reverse=True)[:MOST_CANDIDATES]
    cutoff = unused_since(services)
    found = [
        (scores[fact.key] * _freshness(services, fact), fact)
        for fact in memories.by_keys(tx, scope.room, StoredFact, candidates)
        if fact.person in people and fact.status(cutoff) == "active"
    ]
    found.sort(key=lambda pair: (pair[0], pair[1].key), reverse=True)
    return recalled(tx, scope.room, found[:limit])


def matching(services: Services, tx: Tx, scope: Scope, query: str) -> list[StoredFact]:
    """The person's own facts, active or archived, that `query` describes best."""
    question = _question(services, query, tags.phrases(query), personal=True, broad=False)
    matches = question.matches(tx, scope.room, [scope.person])
    # "My dog Rex" means the fact about Rex, not every pet; so here words outrank tags.
    ranks = {key: (len(each.terms & question.words), len(each.terms & question.tags)) for key, each in matches.items()}
    best = max(ranks.values(), default=None)
    found = memories.by_keys(tx, scope.room, StoredFact, [key for key, rank in ranks.items() if rank == best])
    return sorted(found, key=lambda fact: fact.key)


def terms_held(tx: Tx, scope: Scope, among: Collection[str]) -> set[str]:
    """Those of the terms that the person's current facts have."""
    return set(memories.postings(tx, scope.room, StoredFact, scope.person, among, 1))


def _question(services: Services, query: str, said: set[str], *, personal: bool, broad: bool) -> Question:
    idle = word_list("asking") | word_list("chatter")
    own_words = [word for word in content_words(query)[:MOST_TERMS] if word not in idle]
    called = tags.called_for(said, personal=personal)
    if broad and not called and tags.asks_everything(said):
        called = set(tags.KINDS)
    operators = services.settings.fact_tags
    added = tags.operator_tags(query, operators)
    # An operator's tag may be newer than a fact, so its words find the fact too.
    their_words = {each[0] for tag in added for each in map(terms, operators[tag]) if len(each) == 1}
    if len(own_words) == 1 and own_words[0] in tags.KINDS:
        called.add(own_words[0])
    own_terms = frozenset(map(term, own_words))
    tag_terms = {*tags.tag_terms([*called, *added]), *map(tags.named_tag, own_terms), *their_words}
    return Question(own_terms - tags.generic_terms(), frozenset(tag_terms))


def _named_members(tx: Tx, scope: Scope, query: str, said: set[str]) -> set[int]:
    """The members that a personal question in a shared group is about."""
    if not scope.in_group or scope.member != WHOLE_ROOM:
        return set()
    if not (tags.called_for(said, personal=True) or tags.asks_everything(said)):
        return set()
    present = set(content_words(query))
    return {
        member.person
        for member in directory.members(tx, scope.room)
        if present.intersection(words(member.name or member.user_id)[:1])
    }


def _by_meaning(similarity: Mapping[int, float]) -> dict[int, float]:
    return {key: BY_MEANING * (1 + near) / 2 for key, near in similarity.items() if near >= LEAST_SIMILARITY}


def _freshness(services: Services, fact: StoredFact) -> float:
    age = max(services.now() - fact.said_at, timedelta(0))
    return 1 - FOR_RECENCY * (1 - math.pow(0.5, age / HALF_LIFE))
