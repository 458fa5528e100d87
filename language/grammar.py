"""Each language's word classes, expanded from its `topics.toml`, and which language a text is in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache
from typing import Any

from akira.language.text import lexicon, stem, stopwords, words


class Tag(StrEnum):
    """A word's class. The data files explain each by example."""

    SOCIAL = auto()
    ASIDE = auto()
    SWITCH = auto()
    BACK = auto()
    ELLIPSIS = auto()
    DEFINE = auto()
    REQUEST = auto()
    SUGGEST = auto()
    WHO = auto()
    WHICH = auto()
    WH = auto()
    CONDITION = auto()
    BUT = auto()
    AND = auto()
    PRONOUN = auto()
    DEMONSTRATIVE = auto()
    SPEAKER = auto()
    DEFINITE = auto()
    INDEFINITE = auto()
    MY = auto()
    OF = auto()
    ABOUT = auto()
    PREPOSITION = auto()
    COPULA = auto()
    AUXILIARY = auto()
    OTHER = auto()
    ADVERB = auto()
    NUMBER = auto()
    VERB = auto()
    NONFINITE = auto()
    ADJECTIVE = auto()
    VAGUE = auto()
    ASPECT = auto()
    KIND = auto()
    NOUN = auto()
    """Any word that no list has: the rarer a word, the likelier it is what the talk is about."""
    NAME = auto()
    COMMA = auto()


ASKING = frozenset({Tag.WHO, Tag.WHICH, Tag.WH})
REQUESTING = frozenset({Tag.DEFINE, Tag.REQUEST, Tag.SUGGEST})
DETERMINERS = frozenset({Tag.DEFINITE, Tag.INDEFINITE, Tag.MY, Tag.DEMONSTRATIVE, Tag.OTHER})
SPECIFIC = frozenset({Tag.NOUN, Tag.NAME})
NOUNS = SPECIFIC | {Tag.VAGUE, Tag.ASPECT, Tag.KIND}
FINITE = frozenset({Tag.VERB, Tag.COPULA, Tag.AUXILIARY})
VERBS = FINITE | REQUESTING | {Tag.NONFINITE}

SHORTEST_ROOT = 3
"""Letters that must precede an ending before the ending says anything about a word."""


@dataclass(frozen=True, slots=True)
class Cues:
    """Small sets of words, each the sign of one construction. The data files explain them."""

    governing: frozenset[str]
    personal: frozenset[str]
    offices: frozenset[str]
    ranking: frozenset[str]
    comparing: frozenset[str]
    first: frozenset[str]
    infinitive: frozenset[str]
    binding: frozenset[str]
    continuing: frozenset[str]
    exclaiming: frozenset[str]
    adjusting: frozenset[str]
    learning: frozenset[str]
    world: frozenset[str]
    own: frozenset[str]
    oneself: frozenset[str]
    also_nouns: frozenset[str]
    manner: frozenset[str]
    listener: frozenset[str]
    small_talk: frozenset[str]
    accented_verbs: frozenset[str]
    past: frozenset[str]
    picking: frozenset[str]
    name_links: frozenset[str]
    recalling: frozenset[str]
    clitics: frozenset[str]
    languages: frozenset[str]


class Grammar:
    def __init__(self, code: str, data: dict[str, Any]) -> None:
        self.code = code
        self.drops_subjects: bool = data["drops_subjects"]
        self.head_first: bool = data["head_first"]
        self.question_openers = ASKING | {Tag.DEFINE, Tag.ELLIPSIS, *map(Tag, data["question_openers"])}
        self.laughter: str = data["laughter"]
        self.spelling = {short: tuple(full.split()) for short, full in data["spelling"].items()}
        self.agreement = {feature: frozenset(words.split()) for feature, words in data["agreement"].items()}
        self.closed = _first_wins((Tag(tag), words.split()) for tag, words in data["classes"].items())
        self.openings = frozenset(
            "_".join(parts[:n]) for parts in (word.split("_") for word in self.closed) for n in range(1, len(parts))
        )
        """The beginnings of expressions, so that matching one can stop early."""
        self.nouns = _first_wins(
            (Tag(tag), _inflected(words.split(), data["plurals"])) for tag, words in data["nouns"].items()
        )
        adjectives, verbs = data["adjectives"], data["verbs"]
        self.adjectives = _inflected(_inflected(adjectives["words"].split(), data["adjective_forms"]), data["plurals"])
        self.verbs = {form: tag for form, tag in _verb_forms(verbs).items() if self.nouns.get(form) is not Tag.NOUN}
        self.never_nouns = frozenset(verbs["irregular"].split()) | frozenset(verbs["participles"].split())
        cues = {name: frozenset(words.split()) for name, words in data["cues"].items()}
        conjugated = _conjugated(cues["governing"] & set(verbs["regular"].split()), verbs["conjugation"])
        cues["governing"] |= {form for form, _ in conjugated}
        self.cues = Cues(**cues)
        self.first_person = tuple(verbs["first_person_endings"])
        self.own_endings = tuple(verbs["own_endings"])
        self.action_endings = tuple(data["action_endings"])
        self.verb_endings = tuple(verbs["possible_endings"])
        self.sure_endings = tuple(verbs["sure_endings"])
        self.past_endings = tuple(verbs["past_endings"])
        self.participles = tuple(adjectives["participle_endings"])
        self.vocabulary = frozenset().union(self.closed, self.spelling, self.verbs, self.nouns, self.adjectives)
        common = lexicon("common")[code]
        self.telltales = self.vocabulary.union(stopwords(code), words(common["everyday"]), common["letters"])
        """The words and letters that count towards a text being in this language."""
        self._common = frozenset(lexicon("topics_common")[code]["stems"].split())
        self._endings = [
            (Tag.ADVERB, tuple(verbs["adverb_endings"])),
            (Tag.ADJECTIVE, tuple(adjectives["endings"])),
            (Tag.VERB, tuple(verbs["finite_endings"])),
            (Tag.NONFINITE, tuple(verbs["nonfinite_endings"])),
        ]

    def knows(self, word: str) -> bool:
        return word in self.vocabulary

    def is_common(self, word: str) -> bool:
        return word in self.vocabulary or stem(word, self.code) in self._common

    def guess(self, word: str) -> Tag:
        """The class of an unlisted word, by its ending."""
        for tag, endings in self._endings:
            if word[SHORTEST_ROOT:].endswith(endings):
                return tag
        return Tag.NOUN


@cache
def grammars() -> dict[str, Grammar]:
    return {code: Grammar(code, data) for code, data in lexicon("topics").items()}


def fittest(keys: list[str], usual: str) -> tuple[Grammar, int]:
    """The grammar that knows most of these words (that of `usual` in a tie), and by how many words it leads."""
    votes = [(sum(map(each.telltales.__contains__, keys)), code == usual, code) for code, each in grammars().items()]
    (most, _, code), (second, _, _), *_ = sorted(votes, reverse=True)
    return grammars()[code], most - second


def detect(text: str) -> str | None:
    """The code of the language that `text` is in, or None where it gives no clear sign."""
    grammar, lead = fittest([*words(text), *(letter for letter in set(text.lower()) if not letter.isascii())], "")
    return grammar.code if lead else None


def _first_wins(classes: Iterable[tuple[Tag, Iterable[str]]]) -> dict[str, Tag]:
    return {word: tag for tag, words in reversed(list(classes)) for word in words}


def _inflected(words: Iterable[str], changes: list[list[str]]) -> frozenset[str]:
    plain = frozenset(words)
    return plain | {word.removesuffix(old) + new for word in plain for old, new in changes if word.endswith(old)}


def _conjugated(infinitives: Iterable[str], conjugation: dict[str, list[str]]) -> Iterator[tuple[str, Tag]]:
    for verb in sorted(infinitives):
        for ending, (finite, nonfinite) in conjugation.items():
            if verb.endswith(ending):
                root = verb.removesuffix(ending)
                yield from ((root + suffix, Tag.NONFINITE) for suffix in nonfinite.split())
                yield from ((root + suffix.strip("-"), Tag.VERB) for suffix in finite.split())


def _verb_forms(verbs: dict[str, Any]) -> dict[str, Tag]:
    forms = dict(_conjugated(verbs["regular"].split(), verbs["conjugation"]))
    forms |= dict.fromkeys(verbs["irregular"].split(), Tag.VERB)
    forms |= dict.fromkeys(f"{verbs['irregular_nonfinite']} {verbs['participles']}".split(), Tag.NONFINITE)
    nouns = set(verbs["mostly_nouns"].split())
    return {form: tag for form, tag in forms.items() if form not in nouns}
