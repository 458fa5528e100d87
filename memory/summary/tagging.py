"""Splits a message into sentences and gives each word its class, from the lexicon and the words beside it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from akira.memory.language import fold
from akira.memory.summary.grammar import ASKING, DETERMINERS, FINITE, NOUNS, REQUESTING, Grammar, Tag, grammars

LONGEST_WORD = 40

# Links, mentions and the redactor's placeholders are matched only to be passed over.
_TOKEN = re.compile(
    r"(?P<skip>https?://\S+|@\w+|\[redacted:\w+\])"
    r"|(?P<word>[^\W_](?:[^\W_]|[\u0300-\u036f]|['’](?=[^\W_])|(?<=\d)[.,](?=\d))*(?:\+\+|#)?)"
    r"|(?P<stop>[?!\n…]+|(?<!\b[A-Z])\.+(?!\w)[?!]*)|(?P<comma>[,;:()]|\s[-–—]\s)"
)
_STRETCHED = re.compile(r"([a-z])\1{2,}")
_DOUBLED_END = re.compile(r"([a-z])\1$")
_BEFORE_A_NOUN = (DETERMINERS - {Tag.DEMONSTRATIVE}) | {Tag.OF, Tag.ABOUT}
_MAY_BE_IN_A_NAME = REQUESTING | {Tag.SOCIAL, Tag.ADVERB, Tag.NUMBER}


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


def tagged(text: str, usual: str) -> tuple[Grammar, list[Sentence], bool]:
    """The grammar that fits `text` (that of `usual` in a tie), its sentences, and whether the fit was clear."""
    sentences = list(_sentences(text))
    keys = [word.key for sentence in sentences for word in sentence.words]
    votes = {code: sum(map(grammar.knows, keys)) for code, grammar in grammars().items()}
    best, *others = sorted(votes, key=lambda code: (votes[code], code == usual), reverse=True)
    grammar = grammars()[best]
    for sentence in sentences:
        sentence.words = list(_expressions(list(_spelt_out(sentence.words, grammar)), grammar))
        _tag(sentence.words, grammar, text)
    return grammar, sentences, all(votes[best] > votes[other] + 1 for other in others)


def _sentences(text: str) -> Iterator[Sentence]:
    capitals_count = not text.isupper() and not (text.istitle() and text.count(" ") > 2)
    words: list[Word] = []
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found.lastgroup == "word" and len(token) <= LONGEST_WORD:
            key = fold(token).replace("’", "'")
            words.append(Word(key, *found.span(), capital=capitals_count and not token.islower() and key[:1].isalpha()))
        elif found.lastgroup == "comma" and words:
            words.append(Word(",", *found.span(), Tag.COMMA))
        elif found.lastgroup == "stop" and words:
            yield Sentence(words, "?" in token)
            words = []
    if words:
        yield Sentence(words)


def _spelt_out(words: list[Word], grammar: Grammar) -> Iterator[Word]:
    for word in words:
        if not grammar.knows(word.key):
            short = _DOUBLED_END.sub(r"\1", _STRETCHED.sub(r"\1", word.key))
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


def _tag(words: list[Word], grammar: Grammar, text: str) -> None:
    before = Word("", 0, 0, Tag.COMMA)
    verb_due = has_verb = False
    for word, after in zip(words, [*words[1:], before], strict=True):
        if word.tag is not Tag.COMMA:
            if _is_name(word, after, word is words[0], grammar, text):
                word.tag = Tag.NAME
            elif word.key in grammar.closed:
                word.tag = _closed_class(word, before, after, grammar, text)
            else:
                word.tag = _open_class(word, before, after, grammar, verb_due=verb_due, has_verb=has_verb)
        if word.tag in ASKING or word.tag in (Tag.COMMA, Tag.BUT, Tag.CONDITION):
            verb_due = has_verb = False
        elif word.tag in FINITE or word.tag in REQUESTING:
            verb_due, has_verb = word.tag is Tag.AUXILIARY, True
        if word.tag is not Tag.ADVERB or grammar.drops_subjects:
            before = word


def _is_name(word: Word, after: Word, opens: bool, grammar: Grammar, text: str) -> bool:
    if not word.capital:
        return False
    closed = grammar.closed.get(word.key)
    if opens:
        return not grammar.knows(word.key) and after.capital and after.key not in grammar.closed
    if closed is None:
        return True
    is_acronym = len(word.key) > 1 and text[word.start : word.end].isupper() and closed is Tag.SPEAKER
    starts_a_name = after.capital and after.key not in grammar.closed
    return is_acronym or (starts_a_name and (closed in _MAY_BE_IN_A_NAME or closed is Tag.COPULA))


def _closed_class(word: Word, before: Word, after: Word, grammar: Grammar, text: str) -> Tag:
    tag = grammar.closed[word.key]
    if tag is Tag.AND and grammar.drops_subjects and len(word.key) == 1:
        # Where "and" and "is" differ only by an accent, which people leave out.
        accented = not text[word.start : word.end].isascii()
        if accented or before.tag in ASKING or (before.tag is not Tag.COMMA and after.key in grammar.adjectives):
            return Tag.COPULA
    if tag in REQUESTING and before.tag in (Tag.DEFINITE, Tag.INDEFINITE, Tag.MY) and "_" not in word.key:
        return grammar.nouns.get(word.key, tag)
    if tag is Tag.SOCIAL and before.tag in (Tag.DEFINITE, Tag.MY, Tag.OF) and "_" not in word.key:
        return Tag.KIND
    if tag is Tag.DEMONSTRATIVE and before.tag in NOUNS and after.tag is not Tag.COMMA:
        return Tag.BUT  # a relative pronoun: "breeds that are calm"
    return tag


def _open_class(word: Word, before: Word, after: Word, grammar: Grammar, *, verb_due: bool, has_verb: bool) -> Tag:
    key = word.key
    if key[:1].isdigit():
        return Tag.NUMBER
    noun, verb = grammar.nouns.get(key), grammar.verbs.get(key)
    if verb and _acts_as_verb(verb, noun, before, after, grammar, verb_due=verb_due, has_verb=has_verb):
        return verb
    if key in grammar.adjectives and not (noun and before.tag in DETERMINERS):
        return Tag.ADJECTIVE
    if noun:
        return noun
    if any(other.laughter.fullmatch(key) or other.closed.get(key) is Tag.SOCIAL for other in grammars().values()):
        return Tag.SOCIAL
    if before.tag in _BEFORE_A_NOUN:
        return Tag.NOUN
    if before.tag is Tag.SPEAKER or (before.tag is Tag.AUXILIARY and grammar.drops_subjects):
        return grammar.guess(key) if has_verb and not verb_due else Tag.VERB
    return grammar.guess(key)


def _acts_as_verb(
    form: Tag, noun: Tag | None, before: Word, after: Word, grammar: Grammar, *, verb_due: bool, has_verb: bool
) -> bool:
    """Many words are both: "a cura", "como se cura"; "a plan", "how do I plan"."""
    if grammar.drops_subjects:
        if form is Tag.NONFINITE:
            return not (noun and before.tag in _BEFORE_A_NOUN)
        if before.tag in _BEFORE_A_NOUN or before.tag is Tag.PREPOSITION:
            return False
        return not noun or not (before.tag is Tag.ADJECTIVE or grammar.closed.get(after.key) is Tag.OF)
    if before.tag in _BEFORE_A_NOUN or grammar.closed.get(after.key) is Tag.OF:
        return False
    if verb_due:
        return before.tag is not Tag.AUXILIARY or not noun
    if before.tag is Tag.ADJECTIVE or (form is Tag.NONFINITE and before.tag in NOUNS and not has_verb):
        return False
    if before.tag in ASKING:
        return not noun or grammar.closed.get(after.key) not in FINITE
    return not (noun and has_verb) or before.tag in (Tag.SPEAKER, Tag.PRONOUN) or before.key in grammar.infinitive
