"""Notes as a way to their messages: a note has the words that people ask with, which its sources may lack."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from akira.memory.notes import view as notes
from akira.memory.notes.view import Hit
from akira.memory.recall.question import Question
from akira.memory.recall.ranking import Ranking
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.sql import Tx
from akira.storage.vectors import Floats

LIFT = 5.0
"""What a sure note adds to the log odds of the messages that it cites."""


def matching(
    tx: Tx,
    scope: Scope,
    question: Question,
    vector: Floats | None,
    spans: Sequence[tuple[datetime, datetime]],
    limit: int = notes.MOST_HITS,
) -> list[Hit]:
    weights = {term: question.weights.get(term, 1.0) for term in question.words}
    return notes.search(tx, scope, weights, vector, spans, limit)


def positions(tx: Tx, hits: Sequence[Hit]) -> list[int]:
    """Where the cited messages are, so that a room which is read only in part is read there too."""
    return journal.positions(tx, {key for hit in hits for key in hit.cited})


def lift(ranking: Ranking, hits: Sequence[Hit]) -> None:
    if not hits:
        return
    keys = ranking.talk.lines["key"]
    strength = np.zeros(len(keys), np.float32)
    for hit in reversed(hits):
        strength[np.isin(keys, hit.cited)] = hit.strength
    ranking.odds = ranking.odds + LIFT * strength
    ranking.related = ranking.related | (strength > 0)
