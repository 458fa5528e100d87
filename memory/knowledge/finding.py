"""Finds knowledge: the entities that a message names with their neighbours, and the passages that bear on it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, zip_longest
from typing import NamedTuple
from zlib import crc32

import numpy as np

from akira.language import stopwords
from akira.language.terms import analyser, terms
from akira.memory.knowledge import entities
from akira.memory.knowledge.passages import negated_terms
from akira.memory.recall import matching, question
from akira.memory.recall.question import Cue
from akira.state.journal import Scope
from akira.state.reports import Entity
from akira.state.results import Recalled
from akira.storage import documents, vectors
from akira.storage import knowledge as stored
from akira.storage.documents import ENTITIES, Dated, Library
from akira.storage.knowledge import Link
from akira.storage.sql import Tx
from akira.storage.vectors import Floats

NAMED = 0.9
NEIGHBOUR = 0.6
FOR_ASKED_RELATION = 0.15
"""Added to a neighbour whose relation the question mentions."""

MOST_QUERY_WORDS = 120
MOST_NAMED = 6
LINKS_A_LABEL = 8
LONGEST_TEXT = 900

STANDING_SIZE = 6000
"""Documents of no more characters than this, in all, are in every prompt whole, where a provider caches them."""
SATURATION, LENGTH_DISCOUNT = 1.2, 0.5  # BM25's k1 and b
NEAR_THE_BEST = 0.25
SURE_SHARE = 0.8
"""A passage that has this share of the question's words leaves no doubt that the question uses the document's."""
NEIGHBOURS = np.array([0.05, 0.1, 0.2, 0.3, 0, 0.3, 0.2, 0.1, 0.05], np.float32)
"""What a match lends the passages around it, which are mostly on the same subject."""
WEAK_MATCH, FULL_MATCH = 0.4, 0.85
"""The best passage scores from the first of these up to NAMED, by how much of the question it has."""
BY_MEANING = 1.0
"""What nearness in meaning counts for, where the words count for 1."""
COMPARED = 64
LEAST_LEAD = 0.05
EPOCH = datetime(2000, 1, 1, tzinfo=UTC)
"""A document has no dates to be found by, so any moment will do for reading the question."""
_PASSAGE_ID = re.compile(r"p(\d{1,9})-[0-9a-f]+")


class Node(NamedTuple):
    id: str
    entity: Entity
    incoming: list[Link]


def search(
    tx: Tx,
    scope: Scope,
    query: str,
    limit: int,
    vector: Floats | None = None,
    cues: Sequence[Cue] = (),
    *,
    widely: bool = False,
) -> list[Recalled]:
    """What the scope's hub knows of `query`, best first.

    `widely` is for a model that will not search again. The weaker the best match, the more it gets around each match.
    """
    library = documents.library(tx, scope.hub)
    if library is None or not limit:
        return []
    asked = set(terms(query))
    named = _named(tx, scope.hub, query, asked, limit) if stored.has_any(tx, scope.hub) else []
    scores = _ranked(tx, scope, library, query, vector, cues, limit, widely=widely and library.size > 0)
    alike = _recalled(tx, scope.hub, scores, asked)
    # Beside an entity that was named, another that only shares a word with the question is mostly noise.
    alike = [each for each in alike if each.author or not named or each.score >= FULL_MATCH]
    known = {each.id for each in named}
    return sorted([*named, *(each for each in alike if each.id not in known)], key=lambda each: -each.score)[:limit]


def standing(tx: Tx, hub: str) -> tuple[Library | None, list[Recalled]]:
    """The hub's library; and all of its documents, if they are small enough to stand in every prompt."""
    library = documents.library(tx, hub)
    is_small = library and 0 < library.size <= STANDING_SIZE
    return library, [_passage(each, 1) for each in documents.in_reading_order(tx, hub)] if is_small else []


def by_ids(tx: Tx, hub: str, ids: Iterable[str]) -> dict[str, Recalled]:
    """Those that are still stored as they were."""
    ids = set(ids)
    positions = [int(found[1]) for each in ids if (found := _PASSAGE_ID.fullmatch(each))]
    passages = [_passage(each, 0) for each in documents.at_positions(tx, hub, positions).values()]
    nodes = _nodes(tx, hub, sorted(each for each in ids if not _PASSAGE_ID.fullmatch(each)))
    return {each.id: each for each in (*passages, *(_entity(node, set(), 0) for node in nodes)) if each.id in ids}


def _ranked(
    tx: Tx,
    scope: Scope,
    library: Library,
    query: str,
    vector: Floats | None,
    cues: Sequence[Cue],
    limit: int,
    *,
    widely: bool,
) -> dict[int, float]:
    """By position, best first: by BM25 over the words and their other spellings, and by meaning."""
    using, shelf = analyser(library.language), replace(scope, room=library.room, in_group=False)
    asked = question.read(query, EPOCH, UTC, [using], cues)
    absent = {term: term for term in negated_terms(question.shortened(query), using)}
    asked = replace(asked, words={**asked.words, **absent}, weights=asked.weights if cues else {})
    matches = matching.match(tx, shelf, asked, library.last_position)
    strongest: dict[str, Floats] = defaultdict(lambda: np.zeros(library.last_position + 1, np.float32))
    for term, weight, (positions, repeats, lengths) in matches.found:
        damping = SATURATION * (1 - LENGTH_DISCOUNT + LENGTH_DISCOUNT * lengths / max(library.mean_terms, 1))
        uses = len(positions) + (matches.uses[term] if weight < 1 else 0)
        worth = weight * asked.weights.get(term, 1) * _rarity(uses, library.passages)
        strength = worth * (1 + SATURATION) * repeats / (repeats + damping)
        strongest[term][positions] = np.maximum(strongest[term][positions], strength)
    by_words = sum(strongest.values(), np.zeros(library.last_position + 1, np.float32))
    own = (term for term in asked.words if term not in asked.weights)
    whole = sum(_rarity(matches.uses[term] or 1, library.passages) for term in own)
    scores = by_words / max(by_words.max(), 1e-6)
    if vector is not None and (space := vectors.space(tx, library.room)) and space.dimensions == len(vector):
        scores = (scores + BY_MEANING * _nearness(tx, shelf, vector, scores)) / (1 + BY_MEANING)
    share = min(float(by_words.max()) / max(whole, 1e-6), 1)
    doubt = max(1 - share / SURE_SHARE, 0) * widely
    if doubt and len(scores) > len(NEIGHBOURS):
        scores = scores + np.convolve(scores, NEIGHBOURS, "same") * (scores < scores.max()) * (1 - scores) * doubt
    best, top = np.argsort(-scores, kind="stable")[:limit], WEAK_MATCH + (NAMED - WEAK_MATCH) * share
    kept = best[scores[best] > (0 if doubt else NEAR_THE_BEST * scores.max())]
    return {int(each): top * float(scores[each] / scores.max()) for each in kept}


def _rarity(uses: int, passages: int) -> float:
    return math.log(1 + (max(passages - uses, 0) + 0.5) / (uses + 0.5))


def _nearness(tx: Tx, shelf: Scope, vector: Floats, by_words: Floats) -> Floats:
    """For each position: 1 for the nearest passage, and 0 for one that is no nearer than the candidates' middle."""
    candidates = {*vectors.nearest(tx, shelf, vector, COMPARED), *np.argsort(-by_words)[: COMPARED // 2].tolist()}
    positions, rows = vectors.of_messages(tx, shelf.room, candidates, len(vector))
    nearness, cosines = np.zeros_like(by_words), rows @ vector
    if len(cosines):
        lead = cosines - np.median(cosines)
        nearness[positions] = np.maximum(lead, 0) / max(lead.max(), LEAST_LEAD)
    return nearness


def _recalled(tx: Tx, hub: str, scores: Mapping[int, float], asked: set[str]) -> list[Recalled]:
    found = []
    for position, dated in sorted(documents.at_positions(tx, hub, scores).items(), key=lambda each: -scores[each[0]]):
        placed, score = dated[0], scores[position]
        if placed.document != ENTITIES:
            found.append(_passage(dated, score))
        elif sum(each.author is None for each in found) < MOST_NAMED:
            found += (
                _entity(each, asked, score) for each in _nodes(tx, hub, [placed.heading]) if each.id == placed.heading
            )
    return found


def _passage(dated: Dated, score: float) -> Recalled:
    """A position is used again after a reload, so the id also has a checksum of the text."""
    placed, title, loaded_at = dated
    text = "\n".join(filter(None, placed.passage))
    source, item_id = (
        f"{placed.document} ({title})" if title else placed.document,
        f"p{placed.position}-{crc32(text.encode()):x}",
    )
    return Recalled(kind="knowledge", id=item_id, text=text, author=source, at=loaded_at, score=score)


def _entity(node: Node, asked: set[str], score: float) -> Recalled:
    return Recalled(kind="knowledge", id=node.id, text=_text(node, asked), author=None, at=None, score=score)


def _named(tx: Tx, hub: str, query: str, asked: set[str], limit: int) -> list[Recalled]:
    """The entities that `query` names, then their direct neighbours."""
    named = list(islice(_nodes(tx, hub, _mentions(tx, hub, query)), min(limit, MOST_NAMED)))
    scored = {node.id: (node, NAMED) for node in named}
    steps = [step for steps in zip_longest(*(_steps(tx, hub, node) for node in named)) for step in steps if step]
    for label, name in sorted(steps, key=lambda step: asked.isdisjoint(terms(step[0])))[: 2 * limit]:
        if len(scored) >= limit:
            break
        for node in _nodes(tx, hub, [] if name in scored else [name]):
            # One that no file describes is worth a line only if it leads somewhere new.
            if node.entity.fields or node.entity.kind or len({link.label for link in node.incoming}) > 1:
                scored.setdefault(
                    node.id, (node, NEIGHBOUR + FOR_ASKED_RELATION * bool(asked.intersection(terms(label))))
                )
    return [_entity(node, asked, score) for node, score in list(scored.values())[:limit]]


def _mentions(tx: Tx, hub: str, query: str) -> list[str]:
    """The known names in `query`, in order. Of two that overlap, the longer stands."""
    found = entities.name_words(query)[:MOST_QUERY_WORDS]
    # "NOS" and "IT" are companies and departments only in capitals.
    shouted = set() if query.isupper() else {entities.folded_name(word) for word in query.split() if word[1:].isupper()}
    runs = {
        (start, end): " ".join(found[start:end])
        for start in range(len(found))
        for end in range(start + 1, min(start + entities.MOST_WORDS, len(found)) + 1)
        if not stopwords().issuperset(found[start:end]) or found[start] in shouted
    }
    known = stored.known(tx, hub, set(runs.values()))
    taken: set[int] = set()
    kept = {}
    for start, end in sorted((run for run in runs if runs[run] in known), key=lambda run: run[0] - run[1]):
        if taken.isdisjoint(range(start, end)):
            taken.update(range(start, end))
            kept[start] = runs[start, end]
    return list(dict.fromkeys(kept[start] for start in sorted(kept)))


def _nodes(tx: Tx, hub: str, wanted: Sequence[str]) -> Iterator[Node]:
    """The entities with these folded names. One that is only referred to has nothing but its incoming links."""
    called = stored.called(tx, hub, wanted)
    for name in wanted:
        for key, entity in stored.by_ids(tx, hub, called.get(name, [])[:MOST_NAMED]).items():
            yield Node(
                key,
                entity,
                stored.links_to(tx, hub, {key, *map(entities.folded_name, entity.aliases)}, LINKS_A_LABEL + 1),
            )
        if name not in called and (links := stored.links_to(tx, hub, [name], LINKS_A_LABEL + 1)):
            yield Node(name, Entity(name=links[0].target_name), links)


def _steps(tx: Tx, hub: str, node: Node) -> list[tuple[str, str]]:
    """The label and folded name of each relation, those that go out first."""
    out = [(label, entities.folded_name(value)) for label, value in node.entity.fields if entities.could_be_name(value)]
    known = stored.known(tx, hub, {name for _, name in out})
    return [step for step in out if step[1] in known] + [(link.label, link.entity) for link in node.incoming]


def _text(node: Node, asked: set[str]) -> str:
    """One line: "Acme (client). erp: SAP; Akira Pay → sold to → Acme". What was asked about survives a cut."""
    entity = node.entity
    about = ", ".join(filter(None, [entity.kind, *(f"= {alias}" for alias in entity.aliases[:LINKS_A_LABEL])]))
    parts = [
        f"{label}: {', '.join(values)}" if label else ", ".join(values) for label, values in _grouped(entity.fields)
    ]
    for label, sources in _grouped((link.label, link.entity_name) for link in node.incoming):
        shown = [*sources[:LINKS_A_LABEL], "…"] if len(sources) > LINKS_A_LABEL else sources
        parts.append(f"{', '.join(shown)} → {label} → {entity.name}")
    if sum(map(len, parts)) > LONGEST_TEXT:
        own = set(terms(entity.name))
        parts.sort(key=lambda part: -len((asked - own).intersection(terms(part))))
    text = ". ".join(filter(None, [f"{entity.name} ({about})" if about else entity.name, "; ".join(parts)]))
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…"


def _grouped(pairs: Iterable[tuple[str, str]]) -> Iterable[tuple[str, list[str]]]:
    groups: dict[str, list[str]] = {}
    for label, value in pairs:
        groups.setdefault(label, []).append(value)
    return groups.items()
