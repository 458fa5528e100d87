"""One list from the four kinds of memory."""

from collections.abc import Collection, Iterator, Sequence
from typing import get_args

from akira.memory import episodes, facts, knowledge
from akira.memory.core import Core
from akira.memory.recall import messages, similarity
from akira.memory.recall.messages import Hit
from akira.memory.recall.question import Question, read
from akira.memory.terms import terms
from akira.state.facts import fact_key
from akira.state.journal import Scope
from akira.state.results import MemoryKind, Recalled
from akira.storage import fact_sources
from akira.storage.sql import Tx

KINDS: tuple[MemoryKind, ...] = get_args(MemoryKind)
PLACES_KEPT = 2
"""Each kind that has something relevant gets this many places in a prompt, however the others score."""
SPARE_WORDS = 2
"""A message with no more words than this beyond a fact's says nothing that the fact does not."""


def search(
    core: Core, scope: Scope, query: str, *, limit: int, kinds: Collection[MemoryKind] | None = None
) -> list[Recalled]:
    """Whatever bears on the query, best first. Call it outside a transaction: it may wait for an embedder."""
    kinds = KINDS if kinds is None else kinds
    if not limit or not query.strip():
        return []
    question = read(query, core.now(), scope.profile.zone)
    vector = similarity.embed_query(core, scope, query) if {"message", "fact"} & set(kinds) else None
    with core.db.read() as tx:
        similar = similarity.compare(tx, scope, vector)
        found = list(_other_kinds(core, tx, scope, query, limit, similar, kinds))
        if "message" in kinds:
            found += map(_recalled, messages.find(tx, scope, question, similar, limit))
    return _best_first(found)[:limit]


def for_prompt(core: Core, scope: Scope, query: str, *, shown: Collection[int]) -> list[Recalled]:
    """The few items that a turn needs, best first; often none. `shown` has the keys of the prompt's own messages."""
    limit = core.settings.recall_limit
    question = read(query, core.now(), scope.profile.zone)
    if not limit or question.is_chatter:
        return []
    vector = similarity.embed_query(core, scope, query)
    with core.db.read() as tx:
        similar = similarity.compare(tx, scope, vector)
        found = list(_other_kinds(core, tx, scope, query, limit, similar, KINDS))
        hits = messages.find(tx, scope, question, similar, 2 * limit, shown)
        found += map(_recalled, _adding_to(found, tx, scope, question, hits))
        in_view = facts.stated_in(tx, scope, shown)
    found = [item for item in found if item.kind != "fact" or item.id not in in_view]
    return _fair_share(_best_first(found), limit)


def _other_kinds(
    core: Core,
    tx: Tx,
    scope: Scope,
    query: str,
    limit: int,
    similar: similarity.Similar,
    kinds: Collection[MemoryKind],
) -> Iterator[Recalled]:
    if "fact" in kinds:
        yield from facts.search(core, tx, scope, query, limit, similar.facts)
    if "knowledge" in kinds:
        yield from knowledge.search(core, tx, scope, query, limit)
    if "episode" in kinds:
        yield from episodes.search(core, tx, scope, query, limit)


def _adding_to(found: Sequence[Recalled], tx: Tx, scope: Scope, question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """Less repeats, messages that a recalled fact already says, and those that would bring back an outdated fact."""
    recalled = {fact_key(item.id) for item in found if item.kind == "fact"}
    sources = fact_sources.of_messages(tx, scope.room, [hit.entry.key for hit in hits])
    kept: dict[tuple[str | None, str], Hit] = {}
    for hit in hits:
        if stated := sources.get(hit.entry.key):
            words = set(terms(hit.entry.text))
            outdated = {term for source in stated if source.superseded for term in terms(source.text)}
            repeated = {term for source in stated if source.fact in recalled for term in terms(source.text)}
            rest = words - outdated - repeated
            if rest.isdisjoint(question.subject) and (outdated or (repeated and len(rest) <= SPARE_WORDS)):
                continue
        kept.setdefault((hit.entry.author, hit.entry.text), hit)
    return list(kept.values())


def _fair_share(ranked: Sequence[Recalled], limit: int) -> list[Recalled]:
    places = {kind: iter(range(PLACES_KEPT)) for kind in KINDS}
    rounds = [next(places[item.kind], PLACES_KEPT) for item in ranked]
    chosen = sorted(range(len(ranked)), key=rounds.__getitem__)[:limit]
    return [ranked[place] for place in sorted(chosen)]


def _best_first(items: Sequence[Recalled]) -> list[Recalled]:
    return sorted(items, key=lambda item: -item.score)


def _recalled(hit: Hit) -> Recalled:
    entry = hit.entry
    return Recalled(
        kind="message", id=entry.id, text=entry.text, author=entry.speaker, at=entry.sent_at, score=hit.score
    )
