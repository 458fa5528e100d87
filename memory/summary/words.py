"""Splits a message into sentences of words, with abbreviations spelt out and expressions joined."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from akira.language.grammar import Grammar, Tag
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
