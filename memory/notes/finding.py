"""Finding notes by their words."""

from collections import defaultdict
from collections.abc import Mapping
from math import log

from akira.state.journal import Scope
from akira.storage import notes as stored
from akira.storage.sql import Tx

NOTES_A_TERM = 100


def by_words(tx: Tx, scope: Scope, weights: Mapping[str, float]) -> dict[int, float]:
    """By key, the summed rarity of the terms that each note has. Notes are all short, so their length is ignored."""
    total = stored.count(tx, scope)
    scores: dict[int, float] = defaultdict(float)
    for term, keys in stored.postings(tx, scope, weights, NOTES_A_TERM).items() if total else ():
        uses = total if len(keys) == NOTES_A_TERM else len(keys)
        for key in keys:
            scores[key] += weights[term] * log(1 + (total - uses + 0.5) / (uses + 0.5))
    return dict(scores)
