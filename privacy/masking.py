"""Finding words in a text, in any inflection, and blanking them."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Set
from functools import cache
from typing import Any

from akira.language import fold
from akira.language.terms import LONGEST_WORD, listed, terms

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
