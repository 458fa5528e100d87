"""Finding words in a text or a room, in any inflection, and blanking them."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Set
from functools import cache
from itertools import chain
from typing import Any

from akira.language import fold
from akira.language.terms import LONGEST_WORD, analyser, listed, terms
from akira.memory.recall.indexing import analysers
from akira.state.journal import Scope
from akira.storage import index, journal, removal, spellings
from akira.storage.sql import Tx

BLANK = "[…]"
SHORTEST_ROOT = 5
"""A term this long is also found inside longer words: "luand" in "luandense" and "#amoluanda"."""
SHORTEST_LITERAL = 3

ANY_LITERAL = "@"

Span = tuple[int, int]

# Accents, and the vowel marks of Hebrew, Arabic and the scripts of South and South-East Asia, belong to their word.
LETTER = r"(?:[^\W_]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff\u1000-\u109f\u1780-\u17ff])"
PLACEHOLDER = re.compile(r"\[redacted:\w{1,32}\]")
_WORD = re.compile(f"{LETTER}+")
_BLANKS = re.compile(r"\[…\](?:[ .,/-]\[…\])+")


def telling_terms(texts: Iterable[str]) -> set[str]:
    """The terms that tell these texts from others."""
    return {term for text in texts for term in terms(PLACEHOLDER.sub(" ", text)) if len(term) > 1} - _dull()


def value_terms(values: Iterable[str]) -> set[str]:
    """As `telling_terms`, but a value is never too dull to count."""
    return {term for value in values for term in telling_terms([value]) or terms(PLACEHOLDER.sub(" ", value))}


def literal_clues(ids: Iterable[str]) -> set[str]:
    """What a Finder needs to blank these ids, which count only whole: each start of an id's words, and its end."""
    clues = set[str]()
    for parts in (_WORD.findall(each.lower()) for each in ids if len(each) >= SHORTEST_LITERAL):
        starts = [f"{ANY_LITERAL} {' '.join(parts[:count])}" for count in range(1, len(parts) + 1)]
        clues.update(starts, [ANY_LITERAL, f"{starts[-1]}."] if starts else [])
    return clues


class Finder:
    """Looks for terms, and for whole ids. It only asks whether one is sought, so `sought` may hold hashes."""

    def __init__(self, sought: Container[str]) -> None:
        self._sought = sought
        self._has_literals = ANY_LITERAL in sought
        self._known: dict[str, frozenset[str]] = {}
        self.spelt: defaultdict[str, set[str]] = defaultdict(set)
        """For each term that was found, the words that it was found in."""

    def found_in(self, value: Any) -> set[str]:
        """The terms that a text, or any text inside a JSON value, holds."""
        if isinstance(value, dict | list):
            return {term for item in _items(value) for term in self.found_in(item)}
        return {term for word in _WORD.findall(_as_text(value)) for term in self.in_word(word)}

    def blanked(self, value: Any, chosen: Set[str]) -> Any:
        """`value` without the literals, and without the words that hold one of the `chosen` terms."""
        return self.without(
            value, lambda text: (word.span() for word in _WORD.finditer(text) if chosen & self.in_word(word[0]))
        )

    def without(self, value: Any, spans_in: Callable[[str], Iterable[Span]]) -> Any:
        """`value` without the literals, and without the spans that `spans_in` gives for each of its texts."""
        if isinstance(value, dict):
            return {self.without(key, lambda _: ()): self.without(item, spans_in) for key, item in value.items()}
        if isinstance(value, list):
            return [self.without(item, spans_in) for item in value]
        text, kept, done = _as_text(value), list[str](), 0
        for start, end in sorted([*spans_in(text), *(self._literals(text) if self._has_literals else ())]):
            if start > done or not kept:
                kept += [text[done:start], BLANK]
            done = max(done, end)
        return _BLANKS.sub(BLANK, "".join([*kept, text[done:]])) if kept else value

    def _literals(self, text: str) -> Iterator[Span]:
        found, passed = list(_WORD.finditer(text)), 0
        for first, opening in enumerate(found):
            clue, end = ANY_LITERAL, None
            for last in range(first, len(found)):
                if (clue := f"{clue} {found[last][0].lower()}") not in self._sought:
                    break
                end = found[last].end() if f"{clue}." in self._sought else end
            if end and opening.start() >= passed:
                yield opening.start(), (passed := end)

    def in_word(self, word: str) -> frozenset[str]:
        if word not in self._known:
            folded = fold(word)[: 2 * LONGEST_WORD]
            ends = range(SHORTEST_ROOT, len(folded) + 1)
            inside = [folded[start:end] for end in ends for start in range(end - SHORTEST_ROOT + 1)]
            self._known[word] = frozenset(term for term in (*terms(word), *inside) if term in self._sought)
            for term in self._known[word]:
                self.spelt[term].add(word)
        return self._known[word]


@cache
def _dull() -> frozenset[str]:
    return frozenset(term for word in listed("chatter") | listed("asking") for term in terms(word))


def _items(value: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


def _as_text(value: Any) -> str:
    return "" if value is None or isinstance(value, bool) else str(value)


FIRST_LOOK = 16
LATER_LOOKS = 2000
EVER = sys.maxsize
"""A position after every message."""


def positions(tx: Tx, scope: Scope, spelt: Mapping[str, Iterable[str]]) -> dict[str, list[int]]:
    """For each term, given with some words that hold it, the positions of the messages that have it, in order."""
    # A room in another language has its words indexed under other terms than those that removals work with.
    others = [each for each in analysers(tx, scope) if each.version != analyser().version]
    indexed = {
        term: {term, *(form for each in others for word in words for form in each.terms(word))}
        for term, words in spelt.items()
    }
    found = index.postings(tx, scope.room, set(chain(*indexed.values())), journal.head(tx, scope.room).position)
    return {
        term: sorted({at for form in forms if form in found for at in found[form].positions.tolist()})
        for term, forms in indexed.items()
    }


def longer_terms(tx: Tx, room: int, sought: Collection[str]) -> dict[str, list[str]]:
    """For each term, the room's terms that have it inside: "amoluand" for "luand"."""
    roots = [term for term in sought if len(term) >= SHORTEST_ROOT]
    known = spellings.every(tx, room) if roots else []
    return {root: [term for term in known if root in term] for root in roots}


class Speakers:
    """Who has used a term in a message that stays."""

    def __init__(self, tx: Tx, scope: Scope, spelt: Mapping[str, Set[str]], going: Set[int]) -> None:
        """`going` holds positions."""
        self._tx, self._scope, self._spelt, self._going = tx, scope, spelt, going
        self._positions: dict[str, list[int]] = {}
        self._firsts: dict[tuple[frozenset[str], int | None], tuple[int, int]] = {}

    def places(self, sought: Collection[str]) -> dict[str, list[int]]:
        if new := {term: self._spelt.get(term, ()) for term in sought if term not in self._positions}:
            self._positions |= positions(self._tx, self._scope, new)
        return {term: self._positions[term] for term in sought}

    def had_said(
        self, held: Collection[str], *, person: int | None = None, by: int = EVER, or_the_bot_by: int = 0
    ) -> bool:
        """Whether one message has all these terms: this person's or anyone's before `by`, or an early reply."""
        asked = frozenset(held), person
        if asked not in self._firsts:
            places = set.intersection(*map(set, self.places(asked[0]).values())) - self._going
            self._firsts[asked] = self._look(sorted(places), person)
        users, bots = self._firsts[asked]
        return users < by or bots < min(or_the_bot_by, by)

    def _look(self, places: list[int], wanted: int | None) -> tuple[int, int]:
        """The first of these positions that is the wanted user's, and the first that is the bot's."""
        starts, bots = [0, *range(FIRST_LOOK, len(places), LATER_LOOKS)], EVER
        for start, end in zip(starts, [*starts[1:], len(places)], strict=True):
            batch = places[start:end]
            for at, person, role in sorted(removal.speakers_at(self._tx, self._scope.room, batch)) if batch else ():
                if role != "user":
                    bots = min(bots, at)
                elif wanted in (None, person):
                    return at, bots
        return EVER, bots
