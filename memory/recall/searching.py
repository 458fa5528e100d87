"""One list from all kinds of memory, best first."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from akira.language.reading import read as read_text
from akira.language.tokens import without_bot
from akira.memory import episodes, facts, knowledge
from akira.memory.recall import messages, similarity
from akira.memory.recall.indexing import analysers
from akira.memory.recall.messages import ANYWHERE, Query, Within
from akira.memory.recall.question import read, shortened
from akira.memory.recall.talk import Floats
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.results import MemoryKind, Recalled
from akira.storage import directory, excerpts, vectors
from akira.storage.sql import Tx

KINDS: tuple[MemoryKind, ...] = ("message", "fact", "episode", "knowledge")
"""Those that a search covers unless it names its own."""

FILTERED_FROM = 30
"""So many items of a kind are read, where some may be outside a search's bounds."""
ASKED_FOR = 0.8
"""An episode that scores this was asked for, as by its date."""
MERELY_ALIKE = 0.5
"""Any other is scaled down: the message that holds the answer should come before an account of the talk around it."""
ALL_WORDS = 3.5
"""A prompt has room for guesses. A search shows few results, and those that hold its words must lead."""
SAME_QUESTION, SAME_AS_KEYWORDS = 8.0, 1.0
"""A search may be for a question that was asked before, in other words; less likely so if it is no question itself."""
ANSWERED_BEFORE = ALL_WORDS + 3.0
"""Where the same question had an answer, that comes first."""
# A message's score is one half at these odds, and rises slowly, so that a fact asked for by its tag stays ahead.
EVEN_ODDS = -1.0
ODDS_SCALE = 4.0


def search(
    services: Services,
    scope: Scope,
    query: str,
    *,
    limit: int,
    kinds: Collection[MemoryKind] | None = None,
    within: Within = ANYWHERE,
) -> list[Recalled]:
    """Whatever bears on the query. Call it outside a transaction: it may wait for an embedder."""
    kinds, query = KINDS if kinds is None else kinds, without_bot(query, scope.profile.bot_names)
    if not limit or not query.strip():
        return []
    vector = similarity.embed_query(services, scope, query) if set(kinds) - {"episode"} else None
    with services.db.read() as tx:
        found = other_kinds(services, tx, scope, query, dict.fromkeys(kinds, limit), vector, within)
        if "message" in kinds or "note" in kinds:
            using = analysers(tx, scope)
            question = read(query, services.now(), scope.profile.zone, using)
        if "message" in kinds:
            asked = Query(question, using[0], vector, directory.members(tx, scope.room), within=within)
            same_question = SAME_QUESTION if read_text(query).is_question else SAME_AS_KEYWORDS
            found += _messages(tx, scope, asked, limit, same_question)
        if "note" in kinds:
            spans = [(period.start, period.end) for period in question.periods]
            notes = messages.matching_notes(tx, scope, question, vector, spans, max(limit, FILTERED_FROM))
            found += filter(within.has, (hit.recalled for hit in notes))
    return sorted(found, key=lambda item: -item.score)[:limit]


def other_kinds(
    services: Services,
    tx: Tx,
    scope: Scope,
    query: str,
    limits: Mapping[str, int],
    vector: vectors.Floats | None,
    within: Within = ANYWHERE,
    *,
    for_prompt: bool = False,
) -> list[Recalled]:
    """Up to `limits[kind]` of each kind but messages, best first. A prompt takes no episode that is merely alike."""
    query = shortened(query)

    def of_kind(kind: str, limit: int) -> list[Recalled]:
        if kind == "fact":
            # Another member's facts are searched only when the query names them.
            naming = " ".join([query, *(each.name or each.user_id for each in within.people if scope.in_group)])
            return facts.search(services, tx, scope, naming, limit, similarity.of_facts(tx, scope, vector))
        if kind == "knowledge":
            return knowledge.search(tx, scope, query, limit, vector)
        told = episodes.search(services, tx, scope, query, limit, or_alike=not for_prompt)
        return [each if each.score >= ASKED_FOR else replace(each, score=each.score * MERELY_ALIKE) for each in told]

    found: list[Recalled] = []
    for kind in ("fact", "knowledge", "episode"):
        if limit := limits.get(kind):
            candidates = of_kind(kind, limit if within == ANYWHERE else max(limit, FILTERED_FROM))
            found += islice(filter(within.has, candidates), limit)
    return sorted(found, key=lambda item: -item.score)


def score(odds: Floats) -> Floats:
    scores: Floats = 1 / (1 + np.exp((EVEN_ODDS - odds) / ODDS_SCALE))
    return scores


def _messages(tx: Tx, scope: Scope, query: Query, limit: int, same_question: float) -> list[Recalled]:
    found = messages.rank(tx, scope, query)
    if found is None:
        return []
    ranking = found.ranking
    is_answered = ranking.talk.is_answered()
    odds = ranking.odds + ALL_WORDS * ranking.signals["all_words"]
    odds += np.where(
        is_answered, -ANSWERED_BEFORE * ranking.signals["echo"], same_question * ranking.signals["same_question"]
    )
    lines, places = ranking.talk.lines, np.flatnonzero(ranking.related & found.is_within)
    best = places[np.lexsort((-lines["sent_at"][places], -odds[places]))[:limit]]
    scores = dict(zip(lines["key"][best].tolist(), score(odds[best]).tolist(), strict=True))
    read = excerpts.by_keys(tx, scope, scores)
    return [
        Recalled(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at, score=scores[key])
        for key in scores
        if (each := read.get(key))
    ]
