"""One list from the four kinds of memory."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from akira.language.terms import terms
from akira.memory import episodes, facts, knowledge
from akira.memory.recall import messages, similarity
from akira.memory.recall.messages import Hit
from akira.memory.recall.question import Question, read, shortened
from akira.memory.services import Services
from akira.state.facts import fact_key
from akira.state.journal import Scope
from akira.state.results import MemoryKind, Recalled
from akira.storage import fact_sources
from akira.storage.fact_sources import Source
from akira.storage.sql import Tx

KINDS: tuple[MemoryKind, ...] = get_args(MemoryKind)
PLACES_KEPT = 2
"""Each kind that has something relevant gets this many places, however the others score."""
ASKED_FOR = 0.8
"""An episode that scores this was asked for, as by its date."""
MERELY_ALIKE = 0.5
"""Any other is scaled down: the message that holds the answer should come before an account of the talk around it."""
LEAST_IF_ALIKE = 0.3
QUOTED_START = 30
"""An episode quotes a message if it holds this many of its first characters."""
SPARE_WORDS = 2
"""A message with no more words than this beyond a fact's says nothing that the fact does not."""


def search(
    services: Services, scope: Scope, query: str, *, limit: int, kinds: Collection[MemoryKind] | None = None
) -> list[Recalled]:
    """Whatever bears on the query, best first. Call it outside a transaction: it may wait for an embedder."""
    kinds = KINDS if kinds is None else kinds
    if not limit or not query.strip():
        return []
    question = read(query, services.now(), scope.profile.zone)
    vector = similarity.embed_query(services, scope, query) if {"message", "fact"} & set(kinds) else None
    with services.db.read() as tx:
        similar = similarity.compare(tx, scope, vector)
        found = list(_other_kinds(services, tx, scope, query, limit, similar, kinds))
        if "message" in kinds:
            found += map(_recalled, messages.find(tx, scope, question, similar, limit))
    return _fair_share(found, limit)


def for_prompt(services: Services, scope: Scope, query: str, *, shown: Collection[int]) -> list[Recalled]:
    """The few items that a turn needs, best first; often none. `shown` has the keys of the prompt's own messages."""
    limit = services.settings.recall_limit
    question = read(query, services.now(), scope.profile.zone)
    if not limit or question.is_chatter:
        return []
    vector = similarity.embed_query(services, scope, query)
    with services.db.read() as tx:
        similar = similarity.compare(tx, scope, vector)
        found = list(_other_kinds(services, tx, scope, query, limit, similar, KINDS))
        hits = messages.find(tx, scope, question, similar, 2 * limit, shown)
        sources = fact_sources.of_messages(tx, scope.room, [hit.entry.key for hit in hits])
        in_view = facts.stated_in(tx, scope, shown)
    recalled = {fact_key(item.id) for item in found if item.kind == "fact"}
    adding = [hit for hit in hits if _adds(hit, sources.get(hit.entry.key, []), recalled, question)]
    items = [item for item in found if item.kind == "knowledge" or (item.kind == "fact" and item.id not in in_view)]
    items += {(hit.entry.author, hit.entry.text): _recalled(hit) for hit in reversed(adding)}.values()
    outdated = [source.text for stated in sources.values() for source in stated if source.superseded]
    items += [item for item in found if item.kind == "episode" and _worth_telling(item, hits, outdated, question)]
    return _fair_share(items, limit)


def _other_kinds(
    services: Services,
    tx: Tx,
    scope: Scope,
    query: str,
    limit: int,
    similar: similarity.Similar,
    kinds: Collection[MemoryKind],
) -> Iterator[Recalled]:
    query = shortened(query)
    if "fact" in kinds:
        yield from facts.search(services, tx, scope, query, limit, similar.facts)
    if "knowledge" in kinds:
        yield from knowledge.search(services, tx, scope, query, limit)
    if "episode" in kinds:
        for episode in episodes.search(services, tx, scope, query, limit):
            yield episode if episode.score >= ASKED_FOR else replace(episode, score=episode.score * MERELY_ALIKE)


def _adds(hit: Hit, stated: Sequence[Source], recalled: Collection[int | None], question: Question) -> bool:
    """Not if a recalled fact says the same, or if it would bring back an outdated one."""
    if not stated:
        return True
    outdated = {term for source in stated if source.superseded for term in terms(source.text)}
    repeated = {term for source in stated if source.fact in recalled for term in terms(source.text)}
    rest = set(terms(hit.entry.text)) - outdated - repeated
    return bool(rest & question.subject) or not (outdated or (repeated and len(rest) <= SPARE_WORDS))


def _worth_telling(episode: Recalled, hits: Sequence[Hit], outdated: Sequence[str], question: Question) -> bool:
    """One that was not asked for needs a relevant message to vouch for it, and must not just quote that message."""
    if episode.score >= ASKED_FOR:
        return True
    told_already = [hit.entry.text[:QUOTED_START] for hit in hits]
    if episode.score < LEAST_IF_ALIKE or any(text in episode.text for text in [*outdated, *told_already]):
        return False
    return bool(hits) or question.asks_memory


def _fair_share(items: Sequence[Recalled], limit: int) -> list[Recalled]:
    """The best `limit`, best first, once each kind has had its places."""
    ranked = sorted(items, key=lambda item: -item.score)
    places = {kind: iter(range(PLACES_KEPT)) for kind in KINDS}
    rounds = [next(places[item.kind], PLACES_KEPT) for item in ranked]
    chosen = sorted(range(len(ranked)), key=rounds.__getitem__)[:limit]
    return [ranked[place] for place in sorted(chosen)]


def _recalled(hit: Hit) -> Recalled:
    entry = hit.entry
    return Recalled(
        kind="message", id=entry.id, text=entry.text, author=entry.speaker, at=entry.sent_at, score=hit.score
    )
