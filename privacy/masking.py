"""Finding words in a text, in any inflection, and blanking them."""

import re
from collections.abc import Collection, Iterable, Set
from functools import cache
from typing import Any

from akira.language import fold
from akira.language.terms import LONGEST_WORD, listed, terms

BLANK = "[…]"
SHORTEST_ROOT = 5
"""A term this long is also found inside longer words: "luand" in "luandense" and "#amoluanda"."""
SHORTEST_LITERAL = 3

_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+")
_PLACEHOLDER = re.compile(r"\[redacted:\w{1,32}\]")
_BLANKS = re.compile(r"\[…\](?:[ .,/-]\[…\])+")


def telling_terms(texts: Iterable[str]) -> set[str]:
    """The terms that tell these texts from others."""
    return {term for text in texts for term in terms(_PLACEHOLDER.sub(" ", text)) if len(term) > 1} - _dull()


def value_terms(values: Iterable[str]) -> set[str]:
    """As `telling_terms`, but a value is never too dull to count."""
    return {term for value in values for term in telling_terms([value]) or terms(_PLACEHOLDER.sub(" ", value))}


class Finder:
    """Looks for a set of terms, and for whole ids."""

    def __init__(self, sought: Set[str], literals: Collection[str] = ()) -> None:
        self._sought = sought
        self._known: dict[str, frozenset[str]] = {}
        long_enough = sorted((each for each in literals if len(each) >= SHORTEST_LITERAL), key=len, reverse=True)
        any_of = "|".join(map(re.escape, long_enough)) or "(?!)"
        self._literal = re.compile(rf"(?<![^\W_])(?:{any_of})(?![^\W_])", re.IGNORECASE)

    def found_in(self, value: Any) -> set[str]:
        """The terms that a text, or any text inside a JSON value, holds."""
        if isinstance(value, dict | list):
            return {term for item in _items(value) for term in self.found_in(item)}
        return {term for word in _WORD.findall(_as_text(value)) for term in self._in_word(word)}

    def blanked(self, value: Any, chosen: Set[str]) -> Any:
        """`value` without the literals, and without the words that hold one of the `chosen` terms."""
        if isinstance(value, dict):
            return {self._literal.sub(BLANK, key): self.blanked(item, chosen) for key, item in value.items()}
        if isinstance(value, list):
            return [self.blanked(item, chosen) for item in value]
        text = self._literal.sub(BLANK, _as_text(value))
        if chosen:
            text = _WORD.sub(lambda word: word[0] if chosen.isdisjoint(self._in_word(word[0])) else BLANK, text)
        return value if text == _as_text(value) else _BLANKS.sub(BLANK, text)

    def _in_word(self, word: str) -> frozenset[str]:
        if word not in self._known:
            folded = fold(word)[: 2 * LONGEST_WORD]
            ends = range(SHORTEST_ROOT, len(folded) + 1)
            inside = [folded[start:end] for end in ends for start in range(end - SHORTEST_ROOT + 1)]
            self._known[word] = frozenset(term for term in (*terms(word), *inside) if term in self._sought)
        return self._known[word]


@cache
def _dull() -> frozenset[str]:
    return frozenset(term for word in listed("chatter") | listed("asking") for term in terms(word))


def _items(value: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value


def _as_text(value: Any) -> str:
    return "" if value is None or isinstance(value, bool) else str(value)
