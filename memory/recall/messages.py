"""Searching a room's messages twice: by the question, and then by what its first hits name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from akira.language.terms import Analyser
from akira.memory.notes.finding import Hit
from akira.memory.recall import matching, noted, similarity
from akira.memory.recall.question import Question, Speakers, speakers
from akira.memory.recall.ranking import Inquiry, Ranking
from akira.memory.recall.talk import SILENCE, Flags
from akira.state.journal import WHOLE_ROOM, Scope
from akira.storage import index, journal, vectors
from akira.storage.directory import Member
from akira.storage.sql import Tx

FIRST_HITS = 4
YEARS_BACK = 5
CATCHING_UP = 0.5
"""The probability from which a question that names no time asks for all since its asker last spoke."""

_ALL_TIME = (datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC))
Span = tuple[datetime, datetime]


@dataclass(frozen=True, slots=True)
class Query:
    question: Question
    analyser: Analyser
    vector: vectors.Floats | None
    members: Sequence[Member]
    shown: Collection[int] = ()
    """The positions of the messages that the prompt has anyway."""


@dataclass(frozen=True, slots=True)
class Found:
    inquiry: Inquiry
    ranking: Ranking
    hidden: Flags
    notes: Sequence[Hit] = ()


def rank(tx: Tx, scope: Scope, query: Query) -> Found | None:
    """Every line that was read, ranked; None in an empty room. A small room is read whole, a large one in part."""
    question, last = query.question, journal.head(tx, scope.room).position
    matches = matching.match(tx, scope, question, last)
    in_use = {term for term, uses in matches.uses.items() if uses > 1}
    named = speakers(question, [each for each in query.members if scope.member in (WHOLE_ROOM, each.person)], in_use)
    spans = _spans(tx, scope, question)
    is_large = last // index.PAGE >= matching.PAGES_READ
    stretches = _stretches(tx, scope, spans) if is_large else []
    promising = matching.promising(matches.found, question, last, _people(scope, question, named), stretches)
    first = journal.at_positions(tx, scope, [each for each in promising if each not in query.shown][:FIRST_HITS])
    second = matching.named_by(tx, scope, first, question, query.analyser, last)
    notes = noted.matching(tx, scope, question, query.vector, spans)
    pages: Collection[int] = range(last // index.PAGE + 1)
    if is_large:
        similar = [*similarity.nearest_positions(tx, scope, query.vector), *noted.positions(tx, notes)]
        pages = matching.pages_to_read(promising, second, last, stretches, similar)
    lines = index.lines(tx, scope.room, pages)
    if scope.member != WHOLE_ROOM:
        lines = lines[lines["person"] == scope.member]
    if not len(lines):
        return None
    hidden = np.isin(lines["position"], list(query.shown))
    inquiry = Inquiry(
        question=question,
        asker=scope.person,
        speakers=named,
        matches=matches,
        second=second,
        spans=[(start.timestamp(), end.timestamp()) for start, end in spans],
        meaning=similarity.of_lines(tx, scope, query.vector, lines, hidden),
        messages=max([len(lines), *matches.uses.values()]) if scope.member != WHOLE_ROOM else last,
    )
    ranking = Ranking(inquiry, lines, hidden)
    noted.lift(ranking, notes)
    return Found(inquiry, ranking, hidden, notes)


def _people(scope: Scope, question: Question, named: Speakers) -> list[int]:
    return named.people or ([scope.person] if question.about_asker else [])


def _spans(tx: Tx, scope: Scope, question: Question) -> list[Span]:
    """The question's periods, with one span for each of the room's last years where it names none."""
    if not question.periods:
        return _since_last_here(tx, scope) if question.signals["catch_up"] >= CATCHING_UP else []
    life = index.stretch(tx, scope.room, *_ALL_TIME)
    spans = [period.spans(life.first_at, life.last_at) for period in question.periods] if life else []
    return [span for yearly in spans for span in yearly[-YEARS_BACK - 1 :]]


def _since_last_here(tx: Tx, scope: Scope) -> list[Span]:
    """From the asker's sitting before this one. Somebody who has never spoken has missed it all."""
    own = [entry.sent_at for entry in journal.latest_of_person(tx, scope, index.PAGE)]
    earlier = [at for at in own if (own[0] - at).total_seconds() > SILENCE]
    start = earlier[0] - timedelta(seconds=SILENCE) if earlier else datetime.fromtimestamp(0, UTC)
    return [(start, own[0])] if own else []


def _stretches(tx: Tx, scope: Scope, spans: Sequence[Span]) -> list[tuple[int, int]]:
    """The first and last position of each span."""
    found = filter(None, (index.stretch(tx, scope.room, *span) for span in spans))
    return [(min(pair), max(pair)) for pair in ((each.first_position, each.last_position) for each in found)]
