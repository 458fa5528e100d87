"""Splits a message into sentences of words, with abbreviations spelt out and expressions joined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from akira.language import fold
from akira.memory.summary.grammar import Grammar, Tag

LONGEST_WORD = 40

# Links, mentions and the redactor's placeholders are matched only to be passed over.
_TOKEN = re.compile(
    r"(?P<skip>https?://\S+|@\w+|\[redacted:\w+\])"
    r"|(?P<word>[^\W_](?:[^\W_]|[\u0300-\u036f]|['’](?=[^\W_])|(?<=\d)[.,](?=\d))*(?:\+\+|#)?)"
    r"|(?P<stop>[?!\n…]+|(?<!\b[A-Z])(?<!\b[DMS][rt])(?<!\b[DS]ra)\.+(?!\w)[?!]*)|(?P<comma>[,;:()]|\s[-–—]\s)"
)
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


def as_listed(text: str) -> str:
    """Spelt as the word lists are: folded, and with a straight apostrophe."""
    return fold(text).replace("’", "'")


_key = lru_cache(maxsize=20_000)(as_listed)


def sentences_of(text: str) -> Iterator[Sentence]:
    capitals_count = not text.isupper() and not (text.istitle() and text.count(" ") > 2)
    words: list[Word] = []
    for found in _TOKEN.finditer(text):
        token = found[0]
        if found.lastgroup == "word" and len(token) <= LONGEST_WORD:
            key = _key(token)
            words.append(Word(key, *found.span(), capital=capitals_count and not token.islower() and key[:1].isalpha()))
        elif found.lastgroup == "comma" and words:
            words.append(Word(",", *found.span(), Tag.COMMA))
        elif found.lastgroup == "stop" and words:
            yield Sentence(words, "?" in token)
            words = []
    if words:
        yield Sentence(words)


def normalised(words: list[Word], grammar: Grammar, text: str) -> list[Word]:
    """The words as the lexicon lists them."""
    if "-" in text or "/" in text:
        words = _compounds(words, grammar, text)
    return list(_expressions(list(_spelt_out(words, grammar)), grammar))


def _compounds(words: list[Word], grammar: Grammar, text: str) -> list[Word]:
    """Joins "guarda-chuva" and "16/8", but not a verb and its pronoun: "fala-me"."""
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
