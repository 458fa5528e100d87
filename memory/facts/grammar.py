"""A language's fact rules, loaded from its facts*.toml files."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from akira.language import fold, lexicon, stopwords
from akira.language.tokens import COLON, COMMA, QUESTION, STOP
from akira.memory.facts.patterns import Notation, Pattern
from akira.memory.facts.tokens import Phrases, Spelling

RULE_FILES = ("facts_identity", "facts_life", "facts_tastes")


@dataclass(frozen=True, kw_only=True)
class Rule:
    """What to make of a clause that begins with one of the rule's patterns.

    A pattern captures the fact's `value`, and may capture a `key` for the slot and words to `omit` from the text.
    """

    slot: str
    """May hold {key}, {value}, or {head} for the value's main noun."""
    sense: str | None = None
    """In place of the value's. It may hold the same fields."""
    negated: str | None = None
    """The sense of the clause when it is negated. Without one, negation withdraws the fact."""
    only_negated: bool = False
    denies: bool = False
    ends: Iterable[str] = ()
    """Other slots that it empties."""
    adds: bool = False
    """It stands beside the slot's other facts."""
    several: bool = False
    """It does so when said with "also", or in one breath with another."""
    lists: bool = False
    """Further values may follow without the verb."""
    event: bool = False
    """It tells of a lasting change, so "today" does not make it a passing matter."""
    after: str | None = None
    """It applies only once the message has withdrawn a fact of this slot."""
    until: str | None = None
    """Words at which its text ends, because another fact may begin there..."""
    then: Iterable[str] = ()
    """...once one of these is put before it."""


class Grammar:
    """See facts.toml for what each part means."""

    def __init__(self, code: str) -> None:
        data = lexicon("facts")[code]
        lists = {**data["lists"], **lexicon("facts_words")[code], **_shared_names()}
        notation = Notation(lists, data["genders"])
        clause, mood = data["clauses"], data["mood"]
        self.code = code
        self.head_first: bool = data["head_first"]
        self.subject: str = clause["subject"]
        self.joins = _words(clause["joins"]) | _words(clause["contrasts"]) | {COMMA, COLON}
        self.contrasts = _words(clause["contrasts"])
        self.binders = _words(clause["binders"])
        self.run_ons = _words(clause["run_ons"])
        self.openers = notation.pattern(clause["openers"])
        self.reminders = notation.pattern(clause["reminders"])
        self.dropped = {words: notation.pattern(source) for words, source in clause["dropped"].items()}
        self.tails = notation.pattern(clause["tails"])
        self.item = notation.pattern(clause["item"])
        self.known_item = notation.pattern(clause["known_item"])
        self.apposition = notation.pattern(clause["apposition"])
        self.mood = {name: notation.pattern(source) for name, source in mood.items()}
        boundaries = self.joins | self.binders | _words(clause["starters"]) | {STOP, QUESTION}
        self.spelling = Spelling(
            accented=data["accented"],
            respelt=_phrases(data["respelt"]),
            marks=_phrases(data["marks"]),
            boundaries=boundaries,
            function_words=stopwords(code) | _words(data["function_words"]),
        )
        tables = [table for name in RULE_FILES for table in lexicon(name).get(code, {}).get("rule", [])]
        rules = [(notation.pattern(source), _rule(table)) for table in tables for source in table["says"]]
        self._anywhere = [pair for pair in rules if pair[0].first is None]
        self._by_first = {
            word: [pair for pair in rules if pair[0].first is None or word in pair[0].first]
            for word in {word for pattern, _ in rules for word in pattern.first or ()}
        }
        begins = {*self._by_first, *(self.reminders.first or ())} - self.spelling.function_words
        begins |= _words(clause["signs"])
        respelt = {
            word
            for word, phrases in self.spelling.respelt.items()
            for _, spelt in phrases
            if spelt.split()[0] in begins
        }
        self.signs = begins | respelt
        """A message with none of these words has no fact."""
        self.sure_signs = self.signs.difference(*(stopwords(other) for other in lexicon("facts") if other != code))

    def rules_from(self, word: str) -> list[tuple[Pattern, Rule]]:
        """The rules that may match a clause which begins with `word`, in the order of their files."""
        return self._by_first.get(word, self._anywhere)


@cache
def grammars() -> list[Grammar]:
    return [Grammar(code) for code in lexicon("facts")]


def grammars_for(words: set[str]) -> list[Grammar]:
    """Those worth trying on a message. "To" may begin a Portuguese fact, but not in a message that has "my"."""
    sure = [grammar for grammar in grammars() if not words.isdisjoint(grammar.sure_signs)]
    return sure or [grammar for grammar in grammars() if not words.isdisjoint(grammar.signs)]


def _rule(table: Mapping[str, Any]) -> Rule:
    return Rule(**{name: value for name, value in table.items() if name != "says"})


def _shared_names() -> dict[str, str]:
    """People and places keep their names in every language, so each language gets them all."""
    tables = lexicon("facts_names").values()
    return {name: ", ".join(table.get(name, "") for table in tables) for each in tables for name in each}


def _words(source: str) -> frozenset[str]:
    return frozenset(fold(source).split())


def _phrases(table: Mapping[str, str]) -> Phrases:
    """From a table of meanings, each with the phrases that have it."""
    pairs = [(fold(phrase).split(), meaning) for meaning, source in table.items() for phrase in source.split(",")]
    found: dict[str, list[tuple[list[str], str]]] = {}
    for phrase, meaning in sorted(pairs, key=lambda pair: -len(pair[0])):
        if phrase:
            found.setdefault(phrase[0], []).append((phrase, meaning))
    return found
