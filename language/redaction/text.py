"""The form of a text in which secrets are sought, and the words that announce one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple

from akira.language import lexicon, stopwords

MASK = "\x00"
"""Stands for each character of a placeholder, so that a second pass takes it for a value and never for a label."""

_PLACEHOLDER = re.compile(r"\[redacted:[a-z][a-z0-9_]{0,31}\]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_ACCENTED = re.compile("[A-Za-z][\u0300-\u036f]{1,2}")
_INVISIBLE = re.compile("(?<=[!-~])[\u00ad\u200b-\u200f\u2060\ufeff]{1,4}(?=[!-~])")
_DISGUISED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_LETTERS_ONLY = bytes(code if ord("a") <= code <= ord("z") else ord(" ") for code in range(256))
_BY_CATEGORY = {"Zs": " ", "Cf": " ", "Pd": "-", "So": " "}
_QUOTES = {"“": '"', "”": '"', "«": '"', "»": '"', "„": '"', "‘": "'", "’": "'"}


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Text(NamedTuple):
    """A text in two forms of the same length."""

    typed: str
    plain: str
    """In lower case, without accents, with ASCII digits, spaces, dashes and quotes."""
    words: list[str]
    """The runs of letters in `plain`."""


def placeholder(kind: str) -> str:
    return f"[redacted:{kind}]"


def composed(text: str) -> str:
    """`text` with its accents joined to their letters, and nothing invisible inside its words.

    Normalising the whole text would take quadratic time on a stack of combining marks.
    """
    if text.isascii() or not _DISGUISED.search(text):
        return text
    return _ACCENTED.sub(lambda found: unicodedata.normalize("NFC", found[0]), _INVISIBLE.sub("", text))


def read(text: str) -> Text:
    typed = _PLACEHOLDER.sub(lambda found: MASK * len(found[0]), text) if "[redacted:" in text else text
    plain = flatten(typed)
    return Text(typed, plain, words_of(plain))


def words_of(plain: str) -> list[str]:
    """Labels are in ASCII once flattened, so this need not know other scripts."""
    return plain.encode("ascii", "replace").translate(_LETTERS_ONLY).decode().split()


def flatten(text: str) -> str:
    """Unlike `language.fold`, this keeps every character in its place, so that a span fits both forms."""
    return (text if text.isascii() else _NOT_ASCII.sub(lambda run: "".join(map(_flat, run[0])), text)).lower()


@lru_cache(maxsize=4096)
def _flat(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    base = unicodedata.normalize("NFKD", character)[0].lower()[0]
    return _QUOTES.get(character) or _BY_CATEGORY.get(unicodedata.category(character), base)


OTHER = "other"
"""The kind of a label that announces something harmless: a phone number, an order, a user name."""

_JOINER = re.compile(r"[\s._-]+")


class Label(NamedTuple):
    start: int
    end: int
    kind: str


class Vocabulary:
    def __init__(self) -> None:
        # Only its accent tells "é" from "e", so copulas are compared as typed.
        self.copulas = frozenset(_listed("copulas"))
        self.leads = _plain("leads") | _plain("copulas") | _plain("roles")
        self.roles = _plain("roles")
        self.changes = frozenset(tuple(pair.split()) for pair in _plain("changes"))
        self.attributes = _plain("attributes")
        self.determiners = _plain("determiners")
        self.versions = _plain("versions")
        self.fillers = _plain("fillers") | self.determiners | self.versions
        self.measures = _plain("measures")
        self.units = _plain("units")
        self.function_words = self.fillers | self.attributes | stopwords("pt") | stopwords("en")
        self.descriptions = _plain("predicates")
        self.afterwords = _plain("afterwords")
        self.accounts = _plain("accounts")
        self.locked = _plain("locked")
        self.changing = _plain("changing")
        self.joiners = _plain("joiners")
        self.streets = _plain("streets")
        self.flags = _plain("flags")
        self.queues = _plain("queues")
        self.tickets = _plain("tickets")
        self.digits = _plain("digits")
        self.code_cues = _plain("code_cues")
        self.predicate_endings = tuple(_plain("predicate_endings"))
        self.verb_endings = tuple(_plain("verb_endings"))
        phrases = {
            flatten(phrase): kind
            for language in lexicon("secrets").values()
            for kind, listed in language["labels"].items()
            for phrase in _split(listed)
        }
        self.harmless = frozenset(phrase for phrase, kind in phrases.items() if kind in (OTHER, "account"))
        self.code_subjects = (self.harmless | _plain("code_subjects")) - self.code_cues
        self._telling = frozenset(
            word for phrase, kind in phrases.items() if kind != OTHER for word in _telling_words(words_of(phrase))
        )
        self._kinds = {_JOINER.sub("", phrase): kind for phrase, kind in phrases.items()}
        self._label = re.compile(rf"(?<![a-z])(?:{_any_of(phrases)})(?![a-z])")

    def may_have_label(self, words: Iterable[str]) -> bool:
        """A quick test, which most ordinary text fails. It does not count the labels of harmless things."""
        return not self._telling.isdisjoint(words)

    def labels(self, plain: str) -> list[Label]:
        return [Label(*found.span(), self._kinds[_JOINER.sub("", found[0])]) for found in self._label.finditer(plain)]


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def _telling_words(parts: list[str]) -> Iterator[str]:
    """A label's longest word, alone and run together with its neighbours. Any spelling of it has one of these."""
    longest = parts.index(max(parts, key=len))
    return ("".join(parts[start:end]) for start in range(longest + 1) for end in range(longest + 1, len(parts) + 1))


def _any_of(phrases: Iterable[str]) -> str:
    """Longest first, and grouped by first letter, so that most words are turned down after a few comparisons."""
    ordered = sorted(phrases, key=lambda phrase: (phrase[0], -len(phrase)))
    return "|".join(
        f"{letter}(?:{'|'.join(_loosely(phrase[1:]) for phrase in group)})"
        for letter, group in groupby(ordered, key=lambda phrase: phrase[0])
    )


def _loosely(phrase: str) -> str:
    return "[ ._-]{0,2}".join(map(re.escape, _JOINER.split(phrase)))


def _split(listed: str) -> list[str]:
    return [item.strip() for item in listed.split(",") if item.strip()]


def _listed(key: str) -> Iterator[str]:
    return (item for language in lexicon("secrets").values() for item in _split(language.get(key, "")))


def _plain(key: str) -> frozenset[str]:
    return frozenset(map(flatten, _listed(key)))
