"""A message as sentences of words, each with its class from the lexicon and the words beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import dropwhile, pairwise, takewhile

from akira.language.grammar import (
    ASKING,
    DETERMINERS,
    FINITE,
    NOUNS,
    REQUESTING,
    VERBS,
    Grammar,
    Tag,
    fittest,
    grammars,
)
from akira.language.tokens import LONGEST_WORD, QUESTION, scan

_STRETCHED = re.compile(r"([a-z])\1{2,}")
_DOUBLED_END = re.compile(r"([a-z])\1$")
_CLITICS = frozenset({Tag.SPEAKER, Tag.PRONOUN, Tag.DEFINITE, Tag.AND})


@dataclass(slots=True)
class Word:
    key: str
    """Folded and spelt out; an expression's words are joined by "_"."""
    start: int
    end: int
    tag: Tag = Tag.NOUN
    capital: bool = False


@dataclass(slots=True)
class Sentence:
    words: list[Word]
    marked: bool = False
    """It ends in a question mark."""


def sentences_of(text: str) -> Iterator[Sentence]:
    capitals_count = not text.isupper() and not (text.istitle() and text.count(" ") > 2)
    words: list[Word] = []
    for kind, key, start, end in scan(text):
        if kind == "word" and len(key) <= LONGEST_WORD:
            capital = capitals_count and key[:1].isalpha() and not text[start:end].islower()
            words.append(Word(key, start, end, capital=capital))
        elif kind == "pause" and words:
            words.append(Word(",", start, end, Tag.COMMA))
        elif kind == "stop" and words:
            yield Sentence(words, key == QUESTION)
            words = []
    if words:
        yield Sentence(words)


def normalised(words: list[Word], grammar: Grammar, text: str) -> list[Word]:
    """The words as the lexicon lists them."""
    if "-" in text or "/" in text:
        words = _compounds(words, grammar, text)
    return list(_expressions(list(_spelt_out(words, grammar)), grammar))


def _compounds(words: list[Word], grammar: Grammar, text: str) -> list[Word]:
    """Joins "guarda-chuva" and "km/h", but not a verb and its pronoun: "fala-me"."""
    joined = words[:1]
    for word in words[1:]:
        last = joined[-1]
        if text[last.end : word.start] in ("-", "/") and grammar.closed.get(word.key) not in _CLITICS:
            joined[-1] = Word(f"{last.key}-{word.key}", last.start, word.end, capital=last.capital)
        else:
            joined.append(word)
    return joined


def _spelt_out(words: list[Word], grammar: Grammar) -> Iterator[Word]:
    for word in words:
        if word.key not in grammar.vocabulary:
            short = _STRETCHED.sub(r"\1", word.key)
            short = short if word.capital else _DOUBLED_END.sub(r"\1", short)
            if short != word.key and grammar.knows(short):
                word.key = short
            elif word.key.endswith("'s"):
                word.key, word.end = word.key[:-2], word.end - 2
        # A lone capital is a name's: "vitamina C".
        if word.key in grammar.spelling and not (word.capital and len(word.key) == 1 and word is not words[0]):
            yield from (Word(key, word.start, word.end) for key in grammar.spelling[word.key])
        else:
            yield word


def _expressions(words: list[Word], grammar: Grammar) -> Iterator[Word]:
    """Joins the longest run of words that the lexicon lists as one."""
    at = 0
    while at < len(words):
        word, last, key, ahead = words[at], at, words[at].key, at
        while key in grammar.openings and (ahead := ahead + 1) < len(words):
            key = f"{key}_{words[ahead].key}"
            if key in grammar.closed:
                word, last = Word(key, words[at].start, words[ahead].end), ahead
        yield word
        at = last + 1


_BEFORE_A_NOUN = (DETERMINERS - {Tag.DEMONSTRATIVE}) | {Tag.OF, Tag.ABOUT}
_BEFORE_AN_OBJECT = _BEFORE_A_NOUN | {Tag.DEFINE, Tag.NONFINITE, Tag.VERB}
_OPENING = ASKING | {Tag.COMMA, Tag.BUT, Tag.CONDITION}
_HEADING = FINITE | REQUESTING
_ARTICLES = frozenset({Tag.DEFINITE, Tag.INDEFINITE, Tag.MY})
_MAY_BE_IN_A_NAME = REQUESTING | {Tag.SOCIAL, Tag.ADVERB, Tag.NUMBER}


def tagged(text: str, usual: str) -> tuple[Grammar, list[Sentence], bool]:
    """The grammar that fits `text` (that of `usual` in a tie), its sentences, and whether the fit was clear."""
    sentences = list(sentences_of(text))
    grammar, lead = fittest([word.key for sentence in sentences for word in sentence.words], usual)
    for sentence in sentences:
        sentence.words = normalised(sentence.words, grammar, text)
        _tag(sentence.words, grammar, text)
    return grammar, sentences, lead > 1


def _tag(words: list[Word], grammar: Grammar, text: str) -> None:
    before = Word("", 0, 0, Tag.COMMA)
    verb_due = has_verb = False
    for word, after in zip(words, [*words[1:], before], strict=True):
        if word.tag is not Tag.COMMA:
            if word.capital and _is_name(word, before, after, grammar, text):
                word.tag = Tag.NAME
            elif word.key in grammar.closed:
                word.tag = _closed_class(word, before, after, grammar, text)
            else:
                word.tag = _open_class(word, before, after, grammar, verb_due=verb_due, has_verb=has_verb)
        if word.tag in _OPENING:
            verb_due = has_verb = False
        elif word.tag in _HEADING:
            verb_due, has_verb = word.tag is Tag.AUXILIARY, True
        if word.tag is not Tag.ADVERB or grammar.drops_subjects or not before.key:
            before = word
    _revise(words, grammar, verb_due=verb_due)


def _revise(words: list[Word], grammar: Grammar, *, verb_due: bool) -> None:
    """Correct what only the whole sentence shows."""
    _find_predicates(words, grammar)
    if grammar.drops_subjects:
        _find_clitics(words, grammar)
        _find_the_asked_verb(words, grammar)
    elif verb_due:
        _find_the_verb(words)


def _find_clitics(words: list[Word], grammar: Grammar) -> None:
    """An article before a finite verb is a pronoun: "quem o fundou?"."""
    for word, after in pairwise(words):
        if word.key in grammar.cues.clitics and after.tag is Tag.VERB and word is not words[0]:
            word.tag = Tag.PRONOUN


def _find_the_asked_verb(words: list[Word], grammar: Grammar) -> None:
    """A question with "que" or "quanto" has a verb, listed or not: "quanta memória consome?", "em que difere?"."""
    asking = next((at for at, word in enumerate(words[:2]) if word.tag is Tag.WHICH), None)
    if asking is None or words[asking].key in grammar.cues.picking or any(word.tag in VERBS for word in words):
        return
    run = list(takewhile(lambda word: word.tag in NOUNS, words[asking + 1 :]))
    if (len(run) > 1 or (run and asking)) and run[-1].tag is Tag.NOUN and run[-1].key.endswith(grammar.verb_endings):
        run[-1].tag = Tag.VERB


def _find_predicates(words: list[Word], grammar: Grammar) -> None:
    """A bare word that a thing "is" describes it, listed or not. So does the first of "rende quanto?"."""
    if len(words) == 2 and words[0].tag is Tag.NOUN and words[1].tag in ASKING:
        words[0].tag = Tag.VERB
    for at in range(2, len(words)):
        if words[at].tag is Tag.NOUN and words[at - 1].tag is Tag.COPULA:
            after = words[at + 1].tag if at + 1 < len(words) else None
            described = any(word.tag in (Tag.NOUN, Tag.NAME, Tag.KIND) for word in words[max(at - 3, 0) : at])
            if words[at - 2].tag is Tag.WHO and after is Tag.DEFINITE:
                after = words[at + 1].tag = Tag.ABOUT  # "quem é alérgica a amendoim"
            if after is Tag.ABOUT or (described and after not in NOUNS and after is not Tag.OF):
                words[at].tag = Tag.ADJECTIVE


def _find_the_verb(words: list[Word]) -> None:
    """After "did" there is a verb, listed or not: the last word of the first run of nouns."""
    start = max(at for at, word in enumerate(words) if word.tag is Tag.AUXILIARY)
    run = list(takewhile(lambda word: word.tag in NOUNS, dropwhile(lambda word: word.tag not in NOUNS, words[start:])))
    if len(run) > 1 and run[-1].tag is not Tag.NAME:
        run[-1].tag = Tag.VERB


def _is_name(word: Word, before: Word, after: Word, grammar: Grammar, text: str) -> bool:
    closed = grammar.closed.get(word.key)
    if not before.key:
        return not grammar.knows(word.key) and after.capital and after.key not in grammar.closed
    if closed is None or (before.tag is Tag.NAME and closed is not Tag.SPEAKER):
        return True
    is_acronym = len(word.key) > 1 and text[word.start : word.end].isupper() and closed is Tag.SPEAKER
    starts_a_name = after.capital and after.key not in grammar.closed
    return is_acronym or (starts_a_name and (closed in _MAY_BE_IN_A_NAME or closed is Tag.COPULA))


def _closed_class(word: Word, before: Word, after: Word, grammar: Grammar, text: str) -> Tag:
    tag = grammar.closed[word.key]
    if text[word.start : word.end].lower() in grammar.cues.accented_verbs:
        return Tag.VERB
    if tag is Tag.AND and grammar.drops_subjects and len(word.key) == 1:
        # Where "and" and "is" differ only by an accent, which people leave out.
        accented = not text[word.start : word.end].isascii()
        if accented or before.tag in ASKING or (before.tag is not Tag.COMMA and after.key in grammar.adjectives):
            return Tag.COPULA
    if tag in REQUESTING and before.tag in (Tag.DEFINITE, Tag.INDEFINITE, Tag.MY) and "_" not in word.key:
        return grammar.nouns.get(word.key, tag)
    if word.key in grammar.cues.also_nouns and before.tag in _BEFORE_AN_OBJECT:
        return Tag.NOUN
    if tag is Tag.DEMONSTRATIVE and before.tag in NOUNS and after.tag is not Tag.COMMA:
        return Tag.ADVERB  # a relative pronoun: "breeds that are calm"
    if word.key in grammar.cues.exclaiming and (before.tag is Tag.ADJECTIVE or before.key in grammar.cues.adjusting):
        return Tag.PREPOSITION  # "melhor que o outro"
    return tag


def _open_class(word: Word, before: Word, after: Word, grammar: Grammar, *, verb_due: bool, has_verb: bool) -> Tag:
    key = word.key
    if key[:1].isdigit():
        return Tag.NUMBER
    noun, verb = grammar.nouns.get(key), grammar.verbs.get(key)
    if verb and (
        _is_verb_by_its_form(word, before, after, grammar, has_verb=has_verb)
        if grammar.drops_subjects
        else _is_verb_by_its_place(word, before, after, grammar, verb_due=verb_due, has_verb=has_verb)
    ):
        return verb
    if key in grammar.adjectives and not (noun and before.tag in DETERMINERS):
        return Tag.ADJECTIVE
    if noun:
        return noun
    if _interjections().fullmatch(key) or key in social_words():
        return Tag.SOCIAL
    if grammar.drops_subjects and _stands_where_a_verb_does(word, before, after, grammar, has_verb=has_verb):
        return Tag.NONFINITE if key.endswith("r") else Tag.VERB
    if before.tag in _BEFORE_A_NOUN:
        return Tag.NOUN
    if before.tag in (Tag.COPULA, Tag.ADVERB) and after.tag not in NOUNS and key.endswith(grammar.participles):
        return Tag.ADJECTIVE
    if before.tag is Tag.SPEAKER or (before.tag is Tag.AUXILIARY and grammar.drops_subjects):
        return grammar.guess(key) if has_verb and not verb_due else Tag.VERB
    return grammar.guess(key)


def _stands_where_a_verb_does(word: Word, before: Word, after: Word, grammar: Grammar, *, has_verb: bool) -> bool:
    """For a word that no list has: "adotar um cão", "o que dizem", "em que difere", "como o adaptaram"."""
    if before.key in grammar.cues.manner and not has_verb and word.key.endswith(grammar.first_person):
        return True
    if not word.key.endswith(grammar.verb_endings):
        return False
    if before.tag in _BEFORE_A_NOUN:
        is_pronoun = before.key in grammar.cues.clitics and not has_verb
        return is_pronoun and word.key.endswith(grammar.sure_endings)
    if before.tag in NOUNS and word.key.endswith("r"):
        return False  # "energia solar"
    if after.key not in grammar.cues.binding and grammar.closed.get(after.key) in _ARTICLES:
        return not has_verb or word.key.endswith("r")
    return before.tag in (Tag.WH, Tag.CONDITION) and not word.key.endswith("r")


@cache
def _interjections() -> re.Pattern[str]:
    """People laugh, and say "ok", in any language."""
    return re.compile("|".join(grammar.laughter for grammar in grammars().values()))


@cache
def social_words() -> frozenset[str]:
    return frozenset(word for each in grammars().values() for word, tag in each.closed.items() if tag is Tag.SOCIAL)


def _is_verb_by_its_form(word: Word, before: Word, after: Word, grammar: Grammar, *, has_verb: bool) -> bool:
    """Many words are both noun and verb. Where verbs need no subject, it is a verb unless something marks a noun."""
    noun = word.key in grammar.nouns
    if grammar.verbs[word.key] is Tag.NONFINITE:
        return not (noun and before.tag in _BEFORE_A_NOUN)
    if noun and before.tag is after.tag is Tag.COMMA:
        return False  # "cura?"
    if word.key in grammar.never_nouns:
        return True
    if before.tag in _BEFORE_A_NOUN or before.tag is Tag.PREPOSITION:
        return False  # "a cura"
    if has_verb and before.tag in NOUNS and after.tag is Tag.COMMA:
        return False  # "o que é a dívida pública"
    return not noun or not (before.tag is Tag.ADJECTIVE or grammar.closed.get(after.key) is Tag.OF)


def _is_verb_by_its_place(
    word: Word, before: Word, after: Word, grammar: Grammar, *, verb_due: bool, has_verb: bool
) -> bool:
    """Where verbs follow a subject, it is a verb if the clause still lacks one: "a plan", "how do I plan"."""
    noun, gerund = word.key in grammar.nouns, grammar.verbs[word.key] is Tag.NONFINITE
    if word.key in grammar.never_nouns:
        return True
    if gerund and before.tag is Tag.OF:
        return after.tag is Tag.NOUN  # "of drinking coffee", "of drinking"
    if before.tag in _BEFORE_A_NOUN or grammar.closed.get(after.key) is Tag.OF:
        return False
    if verb_due:
        return not noun or not (
            before.tag in (Tag.AUXILIARY, Tag.ADJECTIVE) or grammar.verbs.get(after.key) is Tag.VERB
        )
    if before.tag in ASKING:
        return not noun or grammar.closed.get(after.key) not in FINITE
    after_its_subject = before.tag in (Tag.SPEAKER, Tag.PRONOUN) or before.key in grammar.cues.infinitive
    return before.tag is not Tag.ADJECTIVE and (after_its_subject or not (noun and has_verb))
