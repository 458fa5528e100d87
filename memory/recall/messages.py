"""Searching a room's messages twice: by the question, and then by what its first hits name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import numpy as np

from akira.language.terms import Analyser
from akira.memory.notes import view as notes
from akira.memory.notes.view import Hit
from akira.memory.quoting import data
from akira.memory.recall import matching, question, similarity
from akira.memory.recall.indexing import Trait
from akira.memory.recall.question import Question, Speakers, speakers
from akira.memory.recall.ranking import Inquiry, Ranking
from akira.memory.recall.talk import SILENCE, Flags
from akira.state.errors import InputError
from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.results import Recalled
from akira.storage import directory, index, journal, vectors
from akira.storage.directory import Member
from akira.storage.sql import Tx
from akira.storage.vectors import Floats

FIRST_HITS = 4
YEARS_BACK = 5
CATCHING_UP, SURELY_CATCHING_UP = 0.5, 0.9
"""The probability from which a question asks what has happened, if it has no subject and if it has one."""
TOLD_WITHIN = timedelta(1)
"""What happens on a period's last day is often told on the next."""

EARLIEST, LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
Span = tuple[datetime, datetime]


@dataclass(frozen=True, slots=True)
class Within:
    """Whose messages a search is kept to, and of what time. A name or a date in a query only favours some."""

    people: Sequence[Member] = ()
    span: Span | None = None

    def has(self, item: Recalled) -> bool:
        names = [each.name or each.user_id for each in self.people]
        is_in_time = self.span is None or (item.at is not None and self.span[0] <= item.at < self.span[1])
        return is_in_time and (not names or item.author in names)

    def of(self, lines: index.Lines) -> Flags:
        kept: Flags = np.ones(len(lines), bool)
        if self.people:
            is_bot = lines["traits"] & (1 << Trait.BOT) > 0
            kept &= np.isin(lines["person"], [each.person for each in self.people]) & ~is_bot
        if self.span:
            kept &= (self.span[0].timestamp() <= lines["sent_at"]) & (lines["sent_at"] < self.span[1].timestamp())
        return kept


ANYWHERE = Within()


@dataclass(frozen=True, slots=True)
class Query:
    question: Question
    analyser: Analyser
    vector: vectors.Floats | None
    members: Sequence[Member]
    shown: Collection[int] = ()
    """The positions of the messages that the prompt has anyway."""
    within: Within = ANYWHERE
    first_hits: int = FIRST_HITS
    """So many hits lend their rare words to a second search."""


@dataclass(frozen=True, slots=True)
class Found:
    query: Query
    inquiry: Inquiry
    ranking: Ranking
    hidden: Flags
    notes: Sequence[Hit] = ()

    @property
    def is_within(self) -> Flags:
        return self.query.within.of(self.ranking.talk.lines)


def rank(tx: Tx, scope: Scope, query: Query) -> Found | None:
    """Every line that was read, ranked; None in an empty room. A small room is read whole, a large one in part."""
    question, last, within = query.question, journal.head(tx, scope.room).position, query.within
    matches = matching.match(tx, scope, question, last)
    in_use = {term for term, uses in matches.uses.items() if uses > 1}
    named = speakers(question, readable(scope, query.members), in_use)
    is_catching_up = question.signals["catch_up"] >= CATCHING_UP
    spans = [within.span] if within.span and is_catching_up else _spans(tx, scope, question)
    is_large = last // index.PAGE >= matching.PAGES_READ
    stretches = _stretches(tx, scope, [within.span] if within.span else spans) if is_large or within.span else []
    kept = matching.narrowed(matches.found, [each.person for each in within.people], stretches if within.span else [])
    promising = matching.promising(kept, question, last, _people(scope, question, named), stretches)
    first = journal.at_positions(tx, scope, [each for each in promising if each not in query.shown][: query.first_hits])
    second = matching.named_by(tx, scope, first, question, query.analyser, last)
    notes = [hit for hit in matching_notes(tx, scope, question, query.vector, spans) if within.has(hit.recalled)]
    pages: Collection[int] = range(last // index.PAGE + 1)
    if is_large:
        similar = [*similarity.nearest_positions(tx, scope, query.vector), *cited_positions(tx, notes)]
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
    lift_cited(ranking, notes)
    return Found(query, inquiry, ranking, hidden, notes)


def readable(scope: Scope, members: Sequence[Member]) -> list[Member]:
    """The members whose messages the scope may read."""
    return [each for each in members if scope.member in (WHOLE_ROOM, each.person)]


def _people(scope: Scope, question: Question, named: Speakers) -> list[int]:
    return named.people or ([scope.person] if question.about_asker else [])


def period_to_catch_up(tx: Tx, scope: Scope, question: Question, now: datetime) -> Span | None:
    """If the question surely asks what has happened: in the time that it names, or else since its asker last spoke."""
    if question.signals["catch_up"] < (SURELY_CATCHING_UP if question.subject else CATCHING_UP):
        return None
    if any(each.isdigit() for each in question.subject):  # perhaps of a date that was not understood
        return None
    if periods := question.periods:
        return min(each.start for each in periods), max(each.end for each in periods) + TOLD_WITHIN
    own = (entry.sent_at for entry in journal.latest_of_person(tx, scope, index.PAGE))
    last = next((at for at in own if (now - at).total_seconds() > SILENCE), None)
    return last - timedelta(seconds=SILENCE) if last else EARLIEST, LATEST


def _spans(tx: Tx, scope: Scope, question: Question) -> list[Span]:
    """The question's periods, with one span for each of the room's last years where it names none."""
    life = index.stretch(tx, scope.room, EARLIEST, LATEST) if question.periods else None
    spans = [period.spans(life.first_at, life.last_at) for period in question.periods] if life else []
    return [span for yearly in spans for span in yearly[-YEARS_BACK - 1 :]]


def _stretches(tx: Tx, scope: Scope, spans: Sequence[Span]) -> list[tuple[int, int]]:
    """The first and last position of each span."""
    found = filter(None, (index.stretch(tx, scope.room, *span) for span in spans))
    return [(min(pair), max(pair)) for pair in ((each.first_position, each.last_position) for each in found)]


CITED = 5.0
"""What a sure note adds to the log odds of the messages that it cites."""


def matching_notes(
    tx: Tx,
    scope: Scope,
    question: Question,
    vector: Floats | None,
    spans: Sequence[tuple[datetime, datetime]],
    limit: int = notes.MOST_HITS,
) -> list[Hit]:
    weights = {term: question.weights.get(term, 1.0) for term in question.words}
    return notes.search(tx, scope, weights, vector, spans, limit)


def cited_positions(tx: Tx, hits: Sequence[Hit]) -> list[int]:
    """Where the cited messages are, so that a room which is read only in part is read there too."""
    return journal.positions(tx, {key for hit in hits for key in hit.cited})


def lift_cited(ranking: Ranking, hits: Sequence[Hit]) -> None:
    if not hits:
        return
    keys = ranking.talk.lines["key"]
    strength = np.zeros(len(keys), np.float32)
    for hit in reversed(hits):
        strength[np.isin(keys, hit.cited)] = hit.strength
    ranking.odds = ranking.odds + CITED * strength
    ranking.related = ranking.related | (strength > 0)


NAMES_LISTED = 30


def within(tx: Tx, scope: Scope, speaker: str | None, since: date | None, until: date | None) -> Within:
    """Both days count, in the room's time zone."""
    return Within(_called(tx, scope, speaker) if speaker else (), span(scope, since, until))


def span(scope: Scope, since: date | None, until: date | None) -> Span | None:
    if since and until and since > until:
        raise InputError("since: must not be after until")

    def start_of(day: date, days_on: int) -> datetime:
        kept = min(max(day, EARLIEST.date()), LATEST.date())
        return datetime.combine(kept + timedelta(days_on), time(), scope.profile.zone)

    bounds = start_of(since, 0) if since else EARLIEST, start_of(until, 1) if until else LATEST
    return bounds if since or until else None


def _called(tx: Tx, scope: Scope, speaker: str) -> list[Member]:
    """A private chat has only one person to mean, whatever they are called."""
    members = readable(scope, directory.members(tx, scope.room))
    if not scope.in_group:
        return members
    named = question.bearers(speaker, members)
    if found := [each for each in members if each.user_id == speaker] or [
        each for each in members if each.person in named
    ]:
        return found
    names = ", ".join(data(each.name or each.user_id) for each in members[:NAMES_LISTED])
    raise InputError(f"speaker: nobody of that name has written here. Leave it out, or use one of: {names}")
