"""Finding messages, people and groups by what an operator types: words, a phone number, or a question."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from rapidfuzz.distance import Prefix

from akira.language import fold
from akira.language.dates import periods
from akira.language.terms import content_words, listed, term
from akira.state.journal import Entry, Scope
from akira.storage import browsing, directory
from akira.storage.browsing import Said
from akira.storage.sql import Tx

HITS = 30
SEARCHED_AT_ONCE = 20_000
"""One request reads no more messages than this, so that a search in a huge hub answers soon and can go on."""
BEFORE_THE_MATCH, AFTER_THE_MATCH = 24, 200
SHORTEST_NUMBER = 7
"""A stored number that has so many digits is found by a longer one that ends in it."""

_WORD = re.compile(r"[^\W_]+")
_NUMBER = re.compile(r"\+?\(?\d[\d\s().-]*")
_AROUND = "\"'“”‘’«».,;:!?… "


class Wanted:
    """Every word must be in the text, whatever its case and accents. A number matches however either is written."""

    def __init__(self, typed: str, words: Iterable[str] = ()) -> None:
        bare = typed.strip(_AROUND)
        self._words = [*words] or _WORD.findall(fold(typed)) or [fold(typed)]
        self._digits = _digits(bare) if _NUMBER.fullmatch(bare) else ""

    def is_in(self, text: str) -> bool:
        if self._digits and self._number_in(text):
            return True
        folded = fold(text)
        return not self._digits and all(word in folded for word in self._words)

    def snippet(self, text: str) -> tuple[str, str, str]:
        """What stands before the first match, the match, and what follows it."""
        words = (each for each in _WORD.finditer(text) if any(word in fold(each[0]) for word in self._words))
        found = self._number_in(text) if self._digits else next(words, None)
        start, end = found.span() if found else (0, 0)
        before = text[:start] if start <= BEFORE_THE_MATCH else f"…{text[start - BEFORE_THE_MATCH : start]}"
        return before, text[start:end], text[end : end + AFTER_THE_MATCH]

    def _number_in(self, text: str) -> re.Match[str] | None:
        for found in _NUMBER.finditer(text):
            digits = _digits(found[0])
            if self._digits in digits or (len(digits) >= SHORTEST_NUMBER and self._digits.endswith(digits)):
                return found
        return None


@dataclass(frozen=True, slots=True, kw_only=True)
class Hit:
    id: str
    role: str
    user: str
    group: str | None
    name: str | None
    sent_at: datetime
    snippet: tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class Hits:
    lines: list[Hit]
    """Newest first."""
    stopped_at: str | None
    """The point before which the search can go on; None if all was read."""


def in_room(tx: Tx, scope: Scope, typed: str, start: Entry | None) -> Hits:
    hits, last = _hits(tx, Wanted(typed), browsing.texts(tx, scope, SEARCHED_AT_ONCE, start))
    return Hits(hits, last.id if last else None)


def in_hub(tx: Tx, hub: str, typed: str, now: datetime, before: int | None) -> Hits:
    """Of "who asked about red velvet this week?", the period narrows the search and "red velvet" is looked for.

    `now` is in the hub's time zone.
    """
    named, rest = periods(typed, now, now.tzinfo or UTC), " ".join(fold(typed).split())
    for period in named:
        rest = rest.replace(period.said, " ")
    words = [word for word in content_words(rest) if listed("asking").isdisjoint((word, term(word)))]
    stems = [stem if len(stem := word[: Prefix.similarity(word, term(word))]) > 2 else word for word in words]
    span = (min(each.start for each in named), max(each.end for each in named)) if named else None
    wanted = Wanted(typed, stems or [""] * bool(named))
    hits, last = _hits(tx, wanted, browsing.texts_of_hub(tx, hub, SEARCHED_AT_ONCE, span, before))
    return Hits(hits, str(last.key) if last else None)


def _hits(tx: Tx, wanted: Wanted, rows: list[Said]) -> tuple[list[Hit], Said | None]:
    """The hits, and the last row that was read if there may be more."""
    hits = []
    for row in rows:
        if wanted.is_in(f"{row.name or ''} {row.text}"):
            who, snippet = directory.conversation_of(tx, row.room, row.person), wanted.snippet(row.text)
            hits.append(
                Hit(
                    id=row.id,
                    role=row.role,
                    user=who.user,
                    group=who.group,
                    name=row.name,
                    sent_at=row.sent_at,
                    snippet=snippet,
                )
            )
        if len(hits) == HITS:
            return hits, row
    return hits, rows[-1] if len(rows) == SEARCHED_AT_ONCE else None


def _digits(text: str) -> str:
    """Without the zeros that are dialled before a country's or an area's code."""
    digits = re.sub(r"\D", "", text)
    return digits.lstrip("0") if len(digits) >= SHORTEST_NUMBER or digits.startswith("00") else digits
