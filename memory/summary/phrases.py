"""Finds the clauses of a sentence, their noun phrases, and the part that each phrase plays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import takewhile

from akira.language.grammar import ASKING, DETERMINERS, FINITE, NOUNS, SPECIFIC, VERBS, Grammar, Tag
from akira.memory.summary.words import Word

LONGEST_PHRASE = 8

_NAMING = NOUNS | {Tag.NUMBER}
_INSIDE = _NAMING | {Tag.ADJECTIVE}
_OPENS_A_CLAUSE = frozenset({Tag.COMMA, Tag.BUT, Tag.CONDITION})
_AFTER_AND = ASKING | FINITE | {Tag.PRONOUN, Tag.SPEAKER}
_PASSED_OVER = DETERMINERS | {Tag.ADVERB}


class Part(Enum):
    CORE = auto()
    """A subject or object: "como funciona o motor"."""
    ASKED = auto()
    """What the question wants to know: "quantos golos"."""
    OBLIQUE = auto()
    """A circumstance: "em Luanda", "com álcool"."""


@dataclass(slots=True)
class Phrase:
    words: list[Word]
    """Less the aspect: of "a história do kuduro", only "kuduro". Empty where there was no more than an aspect."""
    aspect: list[Word]
    part: Part
    determiner: Word | None
    joined: bool = False
    """It is two things: "vírus e bactéria"."""
    complement: int | None = None
    """Where in `words` a complement begins that a preposition has brought: "hotel em Luanda"."""
    is_a_side: bool = False
    """It is an aspect with a modifier: "dose diária"."""

    @property
    def article(self) -> Tag | None:
        return self.determiner.tag if self.determiner else None

    @property
    def is_specific(self) -> bool:
        """Whether it says what it is about with no help from the conversation."""
        tags = [word.tag for word in self.words]
        return not SPECIFIC.isdisjoint(tags) or (Tag.KIND in tags and sum(tag in _NAMING for tag in tags) > 1)

    @property
    def is_name(self) -> bool:
        return bool(self.words) and self.words[0].tag is Tag.NAME and self.words[-1].tag is Tag.NAME

    def is_common(self, grammar: Grammar) -> bool:
        """Whether it is made of everyday words, with no name."""
        return all(word.tag is not Tag.NAME and grammar.is_common(word.key) for word in self.words)

    @property
    def is_kind(self) -> bool:
        return not self.is_specific and any(word.tag is Tag.KIND for word in self.words)


def clauses(words: list[Word]) -> Iterator[list[Word]]:
    start = 0
    for at in range(1, len(words)):
        joins_clauses = words[at].tag is Tag.AND and at + 1 < len(words) and words[at + 1].tag in _AFTER_AND
        if at > start and (words[at].tag in _OPENS_A_CLAUSE or joins_clauses):
            yield words[start:at]
            start = at + (words[at].tag is Tag.COMMA)
    if start < len(words):
        yield words[start:]


def phrases(clause: list[Word], grammar: Grammar) -> list[Phrase]:
    found: list[Phrase] = []
    previous_end = -1
    for start, end in _spans(clause, grammar):
        lead = start - 1
        while lead >= 0 and clause[lead].tag in _PASSED_OVER:
            lead -= 1
        words, aspect, determiner = _split(clause[start:end], grammar)
        if not aspect and start and (clause[start - 1].tag in DETERMINERS or clause[start - 1].tag is Tag.OF):
            determiner = clause[start - 1]
        phrase = Phrase(words, aspect, _part(clause, lead, start, grammar), determiner)
        phrase.is_a_side = not aspect and bool(words) and head_of(words, grammar).tag is Tag.ASPECT
        if found and lead == previous_end and clause[lead].tag is Tag.AND:
            phrase.part = found[-1].part
            if found[-1].is_specific and phrase.is_specific and len(found[-1].words) < LONGEST_PHRASE:
                found[-1].words, found[-1].joined, previous_end = [*found[-1].words, *words], True, end
                continue
        found.append(phrase)
        previous_end = end
    return found


def head_of(words: list[Word], grammar: Grammar) -> Word:
    """The noun that the others describe."""
    own = list(takewhile(lambda word: word.tag is not Tag.OF, words))
    return ([word for word in own if word.tag in NOUNS] or words)[0 if grammar.head_first else -1]


def _spans(clause: list[Word], grammar: Grammar) -> Iterator[tuple[int, int]]:
    """Runs of nouns and adjectives, continued across "of"."""
    at = 0
    while at < len(clause):
        if clause[at].tag not in _INSIDE:
            at += 1
            continue
        end = at + 1
        while (step := _continues(clause, end, grammar)) and end - at < LONGEST_PHRASE:
            end += step
        if any(word.tag in NOUNS for word in clause[at:end]):
            yield at, end
        at = end


def _continues(clause: list[Word], at: int, grammar: Grammar) -> int:
    """How many more words from `at` belong to the phrase."""
    if at < len(clause) and clause[at].tag in _INSIDE:
        return 1
    if at >= len(clause):
        return 0
    ahead = at + 1
    if clause[at].tag is Tag.OF:
        while ahead < len(clause) and clause[ahead].tag in DETERMINERS - {Tag.DEMONSTRATIVE}:
            ahead += 1
    elif not (clause[at].key in grammar.cues.binding and clause[at - 1].tag is Tag.KIND):  # "motor a diesel"
        return 0
    return ahead - at + 1 if ahead < len(clause) and clause[ahead].tag in _INSIDE else 0


def _split(run: list[Word], grammar: Grammar) -> tuple[list[Word], list[Word], Word | None]:
    """The thing itself, the aspect of it that is asked about, and the article between the two."""
    link = next((at for at, word in enumerate(run) if word.tag is Tag.OF), len(run))
    nouns = [word for word in run[:link] if word.tag in NOUNS]
    head = (nouns[0] if grammar.head_first else nouns[-1]) if nouns else None
    if head and head.tag not in (Tag.ASPECT, Tag.VAGUE):
        return _trimmed(run, grammar), [], None
    if len(run) == 3 and link == 1 and Tag.NUMBER in (run[0].tag, run[2].tag):
        return [replace(word, tag=Tag.NOUN) for word in run], [], None  # "regra de três", "25 de abril"
    aspect = [head] if head and head.tag is Tag.ASPECT else []
    if link < len(run):
        words, inner, determiner = _split(run[link + 1 :], grammar)
        return words, aspect or inner, determiner or run[link]
    if not any(word.tag in SPECIFIC for word in nouns):
        return [], aspect, None
    # "cultura japonesa" and "interest rate" are subjects as they stand; of "Netflix history" the name is.
    named = [word for word in nouns if word.tag is Tag.NAME]
    return (named, aspect, None) if named else (_trimmed(run, grammar), [], None)


def _trimmed(run: list[Word], grammar: Grammar) -> list[Word]:
    """Less what describes the thing without naming it: "melhor", "good"."""
    nouns = [at for at, word in enumerate(run) if word.tag in NOUNS]
    start, end = nouns[0], nouns[-1] + 1
    while end < len(run) and (run[end].tag is Tag.NUMBER or (grammar.head_first and run[end - 1].tag in NOUNS)):
        end += 1
    if not grammar.head_first and start and run[start - 1].tag is Tag.NUMBER:
        start -= 1
    return run[start:end]


def _part(clause: list[Word], lead: int, start: int, grammar: Grammar) -> Part:
    if clause[start].tag is Tag.NUMBER and lead == start - 1:
        return Part.OBLIQUE  # an amount: "tenho 200 euros"
    if lead < 0:
        return Part.CORE
    tag = clause[lead].tag
    if tag is Tag.WHICH and lead == start - 1 and any(word.tag in VERBS for word in clause[start:]):
        return Part.ASKED
    if tag not in (Tag.PREPOSITION, Tag.OF):
        return Part.CORE
    governor = next((word for word in reversed(clause[:lead]) if word.tag not in (Tag.ADVERB, Tag.SPEAKER)), None)
    if governor is None:
        return Part.OBLIQUE
    governs = governor.key in grammar.cues.governing or governor.tag in (Tag.REQUEST, Tag.BACK, Tag.SWITCH)
    return Part.CORE if governs else Part.OBLIQUE
