"""From a question's words to the room's terms that may stand for them, and to the pages worth reading."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from akira.language.terms import Analyser
from akira.memory.recall.question import Question
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import index, spellings
from akira.storage.index import PAGE, TAGS, Postings
from akira.storage.sql import Tx

# What a match counts for, where the word itself is 1.
MISSPELT = 0.8
LOOKS_ALIKE = 0.3  # one slip apart, but the room uses both: probably two words
SAME_ROOT = 0.65

LONGEST_ENDING = 4
MOST_VARIANTS = 6
QUIET_MESSAGES = 50  # added to the room's size, so that in a new room a word is not common for being said once

# What one query may read, however large the room.
PAGES_READ = 64
PAGES_BY_WORDS = 40
PAGES_BY_DATE = 16
PAGES_BY_SECOND = 8
SECOND_TERMS = 10
HIT_LENGTH = 400
POSTINGS_PER_TERM = 2000
POSTINGS_WEIGHED = 10_000
NEIGHBOURS = 3
PAGE_SHARE = 0.4
HINT_BOOST = 1.5


class Match(NamedTuple):
    """One of the room's terms, standing for one of the question's."""

    asked: str
    weight: float
    postings: Postings


class Matches(NamedTuple):
    found: list[Match]
    uses: dict[str, int]
    """How many messages hold each asked term as it is spelt."""


def rarity(uses: int, messages: int) -> float:
    """BM25's inverse document frequency."""
    return math.log(1 + (max(messages - uses, 0) + QUIET_MESSAGES) / (uses + 0.5))


def match(tx: Tx, scope: Scope, question: Question, last_position: int) -> Matches:
    shelves = spellings.shelves(tx, scope.room, {shelf for pair in question.words.items() for shelf in _shelves(*pair)})
    variants = {asked: _variants(asked, word, shelves) for asked, word in question.words.items()}
    stored = postings(tx, scope, {each for some in variants.values() for each in some}, last_position)
    uses = {each: len(postings.positions) for each, postings in stored.items()}
    found = []
    for asked, weights in variants.items():
        for variant, weight in weights.items():
            if uses.get(variant):
                # One use of the asked word may be the question itself.
                both_in_use = weight == MISSPELT and min(uses.get(asked, 0), uses[variant]) > 1
                found.append(Match(asked, LOOKS_ALIKE if both_in_use else weight, stored[variant]))
    return Matches(found, {asked: uses.get(asked, 0) for asked in variants})


def named_by(
    tx: Tx, scope: Scope, hits: Sequence[Entry], question: Question, analyser: Analyser, last_position: int
) -> Matches:
    """The rarest terms that the first hits share with other messages, and that the question does not have."""
    said = Counter(term for hit in hits for term in set(analyser.terms(hit.text[:HIT_LENGTH])) - question.words.keys())
    stored = postings(tx, scope, said, last_position)
    uses = {term: len(each.positions) for term, each in stored.items()}
    elsewhere = [term for term in uses if uses[term] > said[term]]
    best = sorted(elsewhere, key=lambda term: (-said[term] * rarity(uses[term], last_position), term))[:SECOND_TERMS]
    return Matches([Match(term, 1.0, stored[term]) for term in best], uses)


def postings(tx: Tx, scope: Scope, wanted: Collection[str], last_position: int) -> dict[str, Postings]:
    """Where the terms occur, among the messages that the scope may read."""
    stored = index.postings(tx, scope.room, wanted, last_position) if wanted else {}
    return stored if scope.member == WHOLE_ROOM else {term: _of_person(stored[term], scope.member) for term in stored}


def pages_to_read(
    by_promise: Sequence[int],
    second: Matches,
    last_position: int,
    stretches: Sequence[tuple[int, int]],
    similar: Collection[int],
) -> set[int]:
    """The pages of the most promising matches, of the second search, the `stretches`, the `similar` and the newest."""
    chosen = {position // PAGE for position in similar}
    by_words: set[int] = set()
    for position in by_promise:
        by_words.update(((position - NEIGHBOURS) // PAGE, (position + NEIGHBOURS) // PAGE))
        if len(by_words) >= PAGES_BY_WORDS:
            break
    later = (position // PAGE for each in second.found for position in each.postings.positions[:-4:-1].tolist())
    chosen.update([page for page in dict.fromkeys(later) if page not in by_words][:PAGES_BY_SECOND])
    for first, last in stretches:
        chosen.update(range(first // PAGE, last // PAGE + 1)[-max(PAGES_BY_DATE // len(stretches), 1) :])
    chosen |= by_words
    newest = range(last_position // PAGE, -1, -1)
    return chosen.union(newest[: max(PAGES_READ - len(chosen), 1)])


def narrowed(matches: Sequence[Match], people: Collection[int], stretches: Sequence[tuple[int, int]]) -> list[Match]:
    """The matches by these people and in these stretches, if any are given. It is only near enough to choose pages."""
    found = []
    for each in matches:
        positions, _, tags = each.postings
        kept = np.isin(tags, [person % TAGS for person in people]) if people else np.ones(len(tags), bool)
        if stretches:
            kept &= np.any([(first <= positions) & (positions <= last) for first, last in stretches], axis=0)
        if kept.any():
            found.append(
                each if kept.all() else each._replace(postings=Postings(*(part[kept] for part in each.postings)))
            )
    return found


def promising(
    matches: Sequence[Match],
    question: Question,
    messages: int,
    people: Collection[int],
    stretches: Sequence[tuple[int, int]],
) -> list[int]:
    """Positions, best first, by their own matches and those of their page. Rare terms are weighed first."""
    rarest = sorted(matches, key=lambda each: len(each.postings.positions))
    sizes = np.array([min(len(each.postings.positions), POSTINGS_PER_TERM) for each in rarest], int)
    rarest = rarest[: sizes.cumsum().searchsorted(POSTINGS_WEIGHED, "right") + 1]
    if not rarest:
        return []
    positions = np.concatenate([each.postings.positions[-POSTINGS_PER_TERM:] for each in rarest])
    tags = np.concatenate([each.postings.tags[-POSTINGS_PER_TERM:] for each in rarest])
    of_match = np.repeat(np.arange(len(rarest)), sizes[: len(rarest)])
    weights = np.array([_promise(each, question, messages) for each in rarest])[of_match]
    opens_page = np.diff(positions // PAGE + of_match * (messages + 1), prepend=-1) != 0
    distinct, first, inverse = np.unique(positions, return_index=True, return_inverse=True)
    page = np.cumsum(np.diff(distinct // PAGE, prepend=-1) != 0)
    scores = np.bincount(inverse, weights) + PAGE_SHARE * np.bincount(page[inverse], weights * opens_page)[page]
    for person in set(people):
        scores[tags[first] == person % TAGS] *= HINT_BOOST
    for start, end in stretches:
        scores[(start <= distinct) & (distinct <= end)] *= HINT_BOOST**2
    best: list[int] = distinct[np.argsort(scores, kind="stable")[::-1][: PAGES_BY_WORDS * PAGE]].tolist()
    return best


def _promise(match: Match, question: Question, messages: int) -> float:
    return match.weight * question.weights.get(match.asked, 1) * rarity(len(match.postings.positions), messages)


def _variants(asked: str, word: str, shelves: Mapping[spellings.Shelf, list[str]]) -> dict[str, float]:
    """The terms that may stand for an asked one, with their weights."""
    weights: dict[str, float] = {}
    if spellings.has_spellings(asked) or spellings.has_spellings(word):
        known = list(chain(*(shelves.get(shelf, ()) for shelf in _shelves(asked, word))))
        if spellings.has_spellings(asked):
            longer = _closest(asked, known, Prefix.similarity, len(asked), MOST_VARIANTS + 1)
            shorter = [asked[:-cut] for cut in range(1, LONGEST_ENDING + 1) if spellings.has_spellings(asked[:-cut])]
            weights |= dict.fromkeys(longer + shorter, SAME_ROOT)
        # A slip in its ending keeps a word from being stemmed, so the whole word is tried too.
        for spelt in {asked, word}:
            if spellings.has_spellings(spelt):
                weights |= dict.fromkeys(_closest(spelt, known, OSA.distance, 1, MOST_VARIANTS), MISSPELT)
    return weights | {asked: 1.0}


def _closest(word: str, known: list[str], scorer: Callable[..., int], cutoff: int, limit: int) -> list[str]:
    return [other for other, _, _ in process.extract(word, known, scorer=scorer, score_cutoff=cutoff, limit=limit)]


def _shelves(asked: str, word: str) -> Iterator[spellings.Shelf]:
    if spellings.has_spellings(asked) or spellings.has_spellings(word):
        for length in range(len(asked) - 1, max(len(asked) + LONGEST_ENDING, len(word) + 1) + 1):
            yield asked[0], length


def _of_person(postings: Postings, person: int) -> Postings:
    theirs = postings.tags == person % TAGS
    return Postings(*(column[theirs] for column in postings))
