"""The notes as they stand: listing them, and finding them by their words, their meaning and their day."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from akira.memory import matches
from akira.memory.notes.grounding import terms_of
from akira.state.journal import Scope
from akira.state.memories import StoredNote
from akira.state.results import Recalled
from akira.state.views import Note
from akira.storage import excerpts, memories, vectors
from akira.storage.sql import Tx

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
    if not memories.latest(tx, scope.room, StoredNote, scope.member, 1):
        return []
    nearness = _by_meaning(tx, scope, vector)
    strength: dict[int, float] = defaultdict(float, {key: BY_MEANING * each for key, each in nearness.items()})
    for key, share in _relative(by_words(tx, scope, weights)).items():
        strength[key] += (BY_WORDS if nearness else BY_WORDS_ALONE) * share
    # The first hits name the subject. Its other notes hold the rest of a count, or what was decided in the end.
    for first in by_keys(tx, scope, _best(strength, FIRST_HITS)):
        subject = dict.fromkeys(terms_of(first.words, scope.profile.language), 1.0)
        lead, scores = min(strength[first.key], 1), by_words(tx, scope, subject)
        # Measured against the best of them, and not against a rare word: a subject that recurs has none.
        best = max(scores.values(), default=1)
        for key, score in scores.items():
            strength[key] = max(strength[key], SAME_SUBJECT * lead * score / best)
    periods = (memories.latest(tx, scope.room, StoredNote, scope.member, NOTES_A_PERIOD, *span) for span in spans)
    for key in {note.key for within in periods for note in within}:
        strength[key] += IN_PERIOD
    notes = {note.key: note for note in by_keys(tx, scope, _best(strength, limit))}
    _add_successors(tx, scope, notes, strength)
    cited = memories.sources(tx, notes, "cites")
    ranked = sorted(notes.values(), key=lambda note: (strength[note.key], note.said_at, note.key), reverse=True)
    return [Hit(note, min(strength[note.key], 1.0), cited[note.key]) for note in ranked]


def by_words(tx: Tx, scope: Scope, weights: Mapping[str, float]) -> dict[int, float]:
    found = matches.by_words(tx, scope.room, StoredNote, [scope.member], weights)
    return {key: match.score for key, match in found.items()}


def by_keys(tx: Tx, scope: Scope, keys: Collection[int]) -> list[StoredNote]:
    return [note for note in memories.by_keys(tx, scope.room, StoredNote, keys) if note.member == scope.member]


def listed(tx: Tx, scope: Scope, limit: int) -> list[Note]:
    """The latest notes, oldest first."""
    return _shown(tx, scope, memories.latest(tx, scope.room, StoredNote, scope.member, limit)[::-1])


def own(tx: Tx, scope: Scope) -> list[Note]:
    """The notes that may be exported to the scope's person: in a group, those that rest on their own words alone."""
    others = memories.resting_on_others(tx, scope.room, StoredNote, scope.person) if scope.in_group else set()
    return _shown(tx, scope, [note for note in memories.of_room(tx, scope.room, StoredNote) if note.key not in others])


def index_terms(note: StoredNote, scope: Scope) -> set[str]:
    return terms_of(f"{note.text} {note.words}", scope.profile.language)


def reindex(tx: Tx, scope: Scope) -> None:
    """Index the room's notes anew, in the language that it has now."""
    for note in memories.of_room(tx, scope.room, StoredNote):
        memories.index(tx, scope.room, note, index_terms(note, scope))


def _shown(tx: Tx, scope: Scope, notes: Sequence[StoredNote]) -> list[Note]:
    cited = memories.sources(tx, [note.key for note in notes], "cites")
    said = excerpts.by_keys(tx, scope, {key for keys in cited.values() for key in keys})
    return [
        Note(
            id=note.id,
            kind=note.kind,
            text=note.text,
            author=note.author,
            said_at=note.said_at,
            sources=tuple(said[key].id for key in cited[note.key] if key in said),
            replaced_by=note.id_of(note.replaced_by) if note.replaced_by else None,
        )
        for note in notes
    ]


def _by_meaning(tx: Tx, scope: Scope, vector: vectors.Floats | None) -> dict[int, float]:
    """Models differ in what unrelated texts score, so the notes' mean vector is taken out first."""
    if vector is None:
        return {}
    keys, rows = vectors.of_memories(tx, scope.room, StoredNote, scope.member, NOTES_COMPARED, len(vector))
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
        replaced = by_keys(tx, scope, {note.replaced_by or 0 for note in replaced})
        notes.update((note.key, note) for note in replaced)


def _relative(scores: Mapping[int, float]) -> dict[int, float]:
    """As shares of the best. Even the best is weak if it shares less with the query than one rare word."""
    best = max([*scores.values(), 1.0])
    return {key: score / best for key, score in scores.items()}


def _best(strength: Mapping[int, float], count: int) -> list[int]:
    return [key for key, each in Counter(strength).most_common(count) if each >= WEAKEST]
