"""Finding notes by their words, their meaning and their day."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from math import log
from typing import NamedTuple

import numpy as np

from akira.memory.notes.grounding import terms_of
from akira.state.journal import Scope
from akira.state.notes import StoredNote
from akira.state.results import Recalled
from akira.storage import corrections, fact_sources, vectors
from akira.storage import notes as stored
from akira.storage.sql import Tx

NOTES_A_TERM = 100
NOTES_COMPARED = 1500
NOTES_A_PERIOD = 60
MOST_HITS = 30
WEAKEST = 0.15

# What each way of matching adds to a note's strength, which is 1 for a sure match.
BY_WORDS_ALONE = 1.0
BY_WORDS = 0.5
BY_MEANING = 0.7
IN_PERIOD = 0.5
SAME_SUBJECT = 0.5
FIRST_HITS = 2
# Nearness in meaning, in standard deviations above the room's usual note.
UNRELATED, SURELY_RELATED = 1.0, 3.5
LEAST_SPREAD = 0.06


class Hit(NamedTuple):
    note: StoredNote
    strength: float
    cited: list[int]

    @property
    def recalled(self) -> Recalled:
        note = self.note
        return Recalled(
            kind="note", id=note.id, text=note.text, author=note.author, at=note.said_at, score=self.strength
        )


def search(
    tx: Tx,
    scope: Scope,
    weights: Mapping[str, float],
    vector: vectors.Floats | None,
    spans: Sequence[tuple[datetime, datetime]],
    limit: int = MOST_HITS,
) -> list[Hit]:
    """The strongest first. `weights` are the query's terms. A note that was replaced follows the one that holds now."""
    total = stored.count(tx, scope)
    if not total:
        return []
    nearness = _by_meaning(tx, scope, vector)
    strength: dict[int, float] = defaultdict(float, {key: BY_MEANING * each for key, each in nearness.items()})
    for key, share in _relative(by_words(tx, scope, weights, total), total).items():
        strength[key] += (BY_WORDS if nearness else BY_WORDS_ALONE) * share
    # The first hits name the subject. Its other notes hold the rest of a count, or what was decided in the end.
    for first in stored.by_keys(tx, scope, _best(strength, FIRST_HITS)):
        subject = dict.fromkeys(terms_of(first.words, scope.profile.language), 1.0)
        lead, scores = min(strength[first.key], 1), by_words(tx, scope, subject, total)
        # Measured against the best of them, and not against a rare word: a subject that recurs has none.
        best = max(scores.values(), default=1)
        for key, score in scores.items():
            strength[key] = max(strength[key], SAME_SUBJECT * lead * score / best)
    for key in {note.key for span in spans for note in stored.within(tx, scope, *span, NOTES_A_PERIOD)}:
        strength[key] += IN_PERIOD
    notes = {note.key: note for note in stored.by_keys(tx, scope, _best(strength, limit))}
    _add_successors(tx, scope, notes, strength)
    cited = stored.cited(tx, notes)
    ranked = sorted(notes.values(), key=lambda note: (strength[note.key], note.said_at, note.key), reverse=True)
    return [Hit(note, min(strength[note.key], 1.0), cited[note.key]) for note in ranked]


def by_words(tx: Tx, scope: Scope, weights: Mapping[str, float], total: int) -> dict[int, float]:
    """By key, the summed rarity of the terms that each note has. Notes are all short, so their length is ignored."""
    scores: dict[int, float] = defaultdict(float)
    for term, keys in stored.postings(tx, scope, weights, NOTES_A_TERM).items():
        for key in keys:
            scores[key] += weights[term] * _rarity(total if len(keys) == NOTES_A_TERM else len(keys), total)
    return dict(scores)


def current(tx: Tx, scope: Scope, notes: Sequence[StoredNote]) -> list[StoredNote]:
    """Those that may be shown by themselves: no later note, message or fact has changed what they say."""
    cited = stored.cited(tx, [note.key for note in notes])
    keys = {key for each in cited.values() for key in each}
    corrected, outdated = corrections.of(tx, scope.room, keys), fact_sources.superseded_in(tx, scope.room, keys)
    return [
        note
        for note in notes
        if note.replaced_by is None
        and not any(key in outdated or set(corrected.get(key, ())) - set(cited[note.key]) for key in cited[note.key])
    ]


def _by_meaning(tx: Tx, scope: Scope, vector: vectors.Floats | None) -> dict[int, float]:
    """Models differ in what unrelated texts score, so the notes' mean vector is taken out first."""
    if vector is None:
        return {}
    keys, rows = stored.vectors_of(tx, scope, NOTES_COMPARED, len(vector))
    if not keys:
        return {}
    mean = rows.sum(axis=0) / (len(keys) + 1)
    rows, query = rows - mean, vector - mean
    cosines = rows @ query / (np.linalg.norm(rows, axis=1) * np.linalg.norm(query) + 1e-6)
    deviations = (cosines - cosines.sum() / (len(keys) + 1)) / max(cosines.std(), LEAST_SPREAD)
    # Among a few notes none can stand out by many deviations.
    sure = min(SURELY_RELATED, UNRELATED + len(keys) ** 0.5 / 2)
    return dict(zip(keys, np.clip((deviations - UNRELATED) / (sure - UNRELATED), 0, 1).tolist(), strict=True))


def _add_successors(tx: Tx, scope: Scope, notes: dict[int, StoredNote], strength: dict[int, float]) -> None:
    replaced = list(notes.values())
    while replaced := [note for note in replaced if note.replaced_by]:
        for note in replaced:
            strength[note.replaced_by or 0] = max(strength[note.replaced_by or 0], strength[note.key])
        replaced = stored.by_keys(tx, scope, {note.replaced_by or 0 for note in replaced})
        notes.update((note.key, note) for note in replaced)


def _relative(scores: Mapping[int, float], total: int) -> dict[int, float]:
    """As shares of the best. Even the best is weak if it shares less with the query than one rare word."""
    best = max([*scores.values(), _rarity(1, total)])
    return {key: score / best for key, score in scores.items()}


def _rarity(uses: int, total: int) -> float:
    return log(1 + (total - uses + 0.5) / (uses + 0.5))


def _best(strength: Mapping[int, float], count: int) -> list[int]:
    return [key for key, each in Counter(strength).most_common(count) if each >= WEAKEST]
