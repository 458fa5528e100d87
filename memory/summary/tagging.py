"""Gives each word its class, from the lexicon and the words beside it."""

import re
from functools import cache
from itertools import dropwhile, takewhile

from akira.memory.summary.grammar import ASKING, DETERMINERS, FINITE, NOUNS, REQUESTING, Grammar, Tag, grammars
from akira.memory.summary.words import Sentence, Word, normalised, sentences_of

_BEFORE_A_NOUN = (DETERMINERS - {Tag.DEMONSTRATIVE}) | {Tag.OF, Tag.ABOUT}
_BEFORE_AN_OBJECT = _BEFORE_A_NOUN | {Tag.DEFINE, Tag.NONFINITE, Tag.VERB}
_MAY_BE_IN_A_NAME = REQUESTING | {Tag.SOCIAL, Tag.ADVERB, Tag.NUMBER}


def tagged(text: str, usual: str) -> tuple[Grammar, list[Sentence], bool]:
    """The grammar that fits `text` (that of `usual` in a tie), its sentences, and whether the fit was clear."""
    sentences = list(sentences_of(text))
    keys = [word.key for sentence in sentences for word in sentence.words]
    votes = {code: sum(key in grammar.vocabulary for key in keys) for code, grammar in grammars().items()}
    best, *others = sorted(votes, key=lambda code: (votes[code], code == usual), reverse=True)
    grammar = grammars()[best]
    for sentence in sentences:
        sentence.words = normalised(sentence.words, grammar, text)
        _tag(sentence.words, grammar, text)
    return grammar, sentences, all(votes[best] > votes[other] + 1 for other in others)


def _tag(words: list[Word], grammar: Grammar, text: str) -> None:
    before = Word("", 0, 0, Tag.COMMA)
    verb_due = has_verb = False
    for word, after in zip(words, [*words[1:], before], strict=True):
        if word.tag is not Tag.COMMA:
            if _is_name(word, before, after, grammar, text):
                word.tag = Tag.NAME
            elif before.tag is Tag.NAME and after.capital and word.key in grammar.cues.in_names:
                word.tag = Tag.OF
            elif word.key in grammar.closed:
                word.tag = _closed_class(word, before, after, grammar, text)
            else:
                word.tag = _open_class(word, before, after, grammar, verb_due=verb_due, has_verb=has_verb)
        if word.tag in ASKING or word.tag in (Tag.COMMA, Tag.BUT, Tag.CONDITION):
            verb_due = has_verb = False
        elif word.tag in FINITE or word.tag in REQUESTING:
            verb_due, has_verb = word.tag is Tag.AUXILIARY, True
        if word.tag is not Tag.ADVERB or grammar.drops_subjects or not before.key:
            before = word
    _find_predicates(words)
    if verb_due and not grammar.drops_subjects:
        _find_the_verb(words)


def _find_predicates(words: list[Word]) -> None:
    """A bare word that a thing "is" describes it, listed or not. So does the first of "rende quanto?"."""
    if len(words) == 2 and words[0].tag is Tag.NOUN and words[1].tag in ASKING:
        words[0].tag = Tag.VERB
    for at in range(2, len(words)):
        if words[at].tag is Tag.NOUN and words[at - 1].tag is Tag.COPULA:
            after = words[at + 1].tag if at + 1 < len(words) else None
            described = any(word.tag in (Tag.NOUN, Tag.NAME, Tag.KIND) for word in words[max(at - 3, 0) : at])
            if after is Tag.ABOUT or (described and after not in NOUNS and after is not Tag.OF):
                words[at].tag = Tag.ADJECTIVE


def _find_the_verb(words: list[Word]) -> None:
    """After "did" there is a verb, listed or not: the last word of the first run of nouns."""
    start = max(at for at, word in enumerate(words) if word.tag is Tag.AUXILIARY)
    run = list(takewhile(lambda word: word.tag in NOUNS, dropwhile(lambda word: word.tag not in NOUNS, words[start:])))
    if len(run) > 1 and run[-1].tag is not Tag.NAME:
        run[-1].tag = Tag.VERB


def _is_name(word: Word, before: Word, after: Word, grammar: Grammar, text: str) -> bool:
    if not word.capital:
        return False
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
    if word.key in grammar.cues.purpose and before.key in grammar.cues.remedies:
        return Tag.OF  # "cura para a asma" is "cura da asma"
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
    if before.tag in _BEFORE_A_NOUN:
        return Tag.NOUN
    if before.tag in (Tag.COPULA, Tag.ADVERB) and after.tag not in NOUNS and key.endswith(grammar.participles):
        return Tag.ADJECTIVE
    if before.tag is Tag.SPEAKER or (before.tag is Tag.AUXILIARY and grammar.drops_subjects):
        return grammar.guess(key) if has_verb and not verb_due else Tag.VERB
    return grammar.guess(key)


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
    if gerund and before.tag in NOUNS and (verb_due or not has_verb or after.tag is Tag.COMMA):
        return False  # "binge drinking"
    if verb_due:
        return not noun or not (
            before.tag in (Tag.AUXILIARY, Tag.ADJECTIVE) or grammar.verbs.get(after.key) is Tag.VERB
        )
    if before.tag in ASKING:
        return not noun or grammar.closed.get(after.key) not in FINITE
    after_its_subject = before.tag in (Tag.SPEAKER, Tag.PRONOUN) or before.key in grammar.cues.infinitive
    return before.tag is not Tag.ADJECTIVE and (after_its_subject or not (noun and has_verb))
