"""The one search of the store by words. Each view adds what else it knows, such as tags or dates."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import log
from typing import NamedTuple

from akira.state.memories import Memory
from akira.storage import memories
from akira.storage.sql import Tx

ITEMS_A_TERM = 200


class Match(NamedTuple):
    terms: set[str]
    score: float
    """The sum of its terms' weights. A term that only this item has counts in full, and a common one for less."""
    share: float
    """Its score as a share of what an item with all the terms would get."""


def by_words(
    tx: Tx,
    room: int,
    view: type[Memory],
    owners: Iterable[int],
    weights: Mapping[str, float],
    unstored: Mapping[int, Collection[str]] | None = None,
) -> dict[int, Match]:
    """By key, the items that have any of the terms. `unstored` has the terms of items that are not written yet."""
    having = {term: [key for key, terms in (unstored or {}).items() if term in terms] for term in weights}
    for owner in owners:
        for term, keys in memories.postings(tx, room, view, owner, weights, ITEMS_A_TERM).items():
            having[term] += keys
    worth = {term: weights[term] / (1 + log(len(keys) or 1)) for term, keys in having.items()}
    held = defaultdict(set)
    for term, keys in having.items():
        for key in keys:
            held[key].add(term)
    scores, whole = (
        {key: sum(worth[term] for term in sorted(terms)) for key, terms in held.items()},
        sum(worth.values()),
    )
    return {key: Match(held[key], score, score / (whole or 1)) for key, score in scores.items()}
