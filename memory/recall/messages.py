"""Searching a room's old messages."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from akira.memory.recall import matching
from akira.memory.recall.question import Question, speakers
from akira.memory.recall.ranking import Flags, Floats, Inquiry, Ranking
from akira.memory.recall.similarity import Similar
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.storage import directory, index, journal
from akira.storage.sql import Tx

# What a message needs to enter a prompt.
LEAST_COVERAGE = 0.55
LEAST_COVERAGE_IF_PERSONAL = 0.2  # the question is about someone here, or about what was said
LEAST_SIMILARITY = 0.45
MOST_ODDS_BEHIND = 5.0

# A score is one half at these odds, and rises slowly, so that a fact asked for by its tag stays ahead.
EVEN_ODDS = 8.0
ODDS_SCALE = 5.0

YEARS_BACK = 5
_ALL_TIME = (datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC))


class Hit(NamedTuple):
    entry: Entry
    score: float


def find(
    tx: Tx, scope: Scope, question: Question, similar: Similar, limit: int, shown: Collection[int] | None = None
) -> list[Hit]:
    """Messages, best first. Given the keys that a prompt has `shown`, only others that are relevant enough for it."""
    inquiry, lines = gather(tx, scope, question, similar)
    if not len(lines):
        return []
    hidden = np.isin(lines["key"], list(shown or ()))
    ranked = Ranking(inquiry, lines, hidden)
    candidates = np.flatnonzero(_related(inquiry, ranked) if shown is None else _relevant(inquiry, ranked, hidden))
    if not len(candidates):
        return []
    odds = ranked.odds
    best = candidates[np.lexsort((-lines["sent_at"][candidates], -odds[candidates]))[:limit]]
    scores = dict(zip(lines["position"][best].tolist(), _score(odds[best]).tolist(), strict=True))
    hits = [Hit(entry, scores[entry.position]) for entry in journal.at_positions(tx, scope, scores)]
    return sorted(hits, key=lambda hit: (hit.score, hit.entry.sent_at), reverse=True)


def gather(tx: Tx, scope: Scope, question: Question, similar: Similar) -> tuple[Inquiry, index.Lines]:
    """What the index knows that bears on the question. A small room is read whole, a large one in part."""
    last = journal.head(tx, scope.room).position
    matches = matching.match(tx, scope, question, last)
    members = directory.members(tx, scope.room)
    named = speakers(
        question,
        [member for member in members if scope.member in (WHOLE_ROOM, member.person)],
        in_use={term for term, uses in matches.uses.items() if uses > 1},
    )
    spans = _spans(tx, scope, question)
    pages: Collection[int] = range(last // index.PAGE + 1)
    if len(pages) > matching.PAGES_READ:
        stretches = filter(None, (index.stretch(tx, scope.room, *span) for span in spans))
        within = [(min(pair), max(pair)) for pair in ((each.first_position, each.last_position) for each in stretches)]
        people = named.people or ([scope.person] if question.about_asker else [])
        pages = matching.pages_to_read(matches.found, last, people, within, similar.positions)
    lines = index.lines(tx, scope.room, pages)
    if scope.member != WHOLE_ROOM:
        lines = lines[lines["person"] == scope.member]
    seconds = [(start.timestamp(), end.timestamp()) for start, end in spans]
    messages = max([len(lines), *matches.uses.values()]) if scope.member != WHOLE_ROOM else last
    return Inquiry(question, scope.person, named, matches, seconds, similar.messages, messages), lines


def _spans(tx: Tx, scope: Scope, question: Question) -> list[tuple[datetime, datetime]]:
    """The question's periods, with one span for each of the room's last years where it names none."""
    life = index.stretch(tx, scope.room, *_ALL_TIME) if question.periods else None
    if life is None:
        return []
    return [
        span for period in question.periods for span in period.spans(life.first_at, life.last_at)[-YEARS_BACK - 1 :]
    ]


def _related(inquiry: Inquiry, ranked: Ranking) -> Flags:
    """Whether anything at all ties a message to the question."""
    names = ["words", "far", "episode", "similarity", "in_period"]
    if inquiry.speakers.people or not inquiry.question.subject:
        names.append("speaker")
    related: Flags = np.any([ranked.signals[name] > 0 for name in names], axis=0)
    return related


def _relevant(inquiry: Inquiry, ranked: Ranking, hidden: Flags) -> Flags:
    question = inquiry.question
    personal = inquiry.speakers.people or question.about_asker or question.asks_memory
    relevant = ranked.coverage >= (LEAST_COVERAGE_IF_PERSONAL if personal else LEAST_COVERAGE)
    if not (relevant.any() or inquiry.similarity or question.asks_memory):
        return relevant
    signals, odds = ranked.signals, ranked.odds
    relevant |= signals["similarity"] >= LEAST_SIMILARITY
    # "O que disse a Ana ontem?" has no subject: who and when are all that it gives.
    if question.asks_memory and not question.subject - inquiry.speakers.terms:
        hints = [signals["in_period"] > 0] if question.periods else []
        hints += [signals["speaker"] > 0] if inquiry.speakers.people else []
        if hints:
            relevant = np.all(hints, axis=0) & (signals["length"] > 0)
    relevant &= ~hidden & (signals["echo"] == 0)
    close: Flags = relevant & (odds >= odds.max(where=relevant, initial=-np.inf) - MOST_ODDS_BEHIND)
    return close


def _score(odds: Floats) -> Floats:
    score: Floats = 1 / (1 + np.exp((EVEN_ODDS - odds) / ODDS_SCALE))
    return score
