"""Whether a sentence by a model is borne out by some texts: their names, numbers, days and subject."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from akira.language import fold, lexicon, stopwords, words
from akira.language.reading import read
from akira.language.terms import analyser, listed

LONGEST_NOTE = 400
SUPPORTED = 0.25
"""The share of a sentence's words that its sources must have. It is low because a note paraphrases."""
LEAST_VARIETY = 0.5
"""A text with a smaller share of distinct words is a model going round in circles."""
SHORTENED = 3
"""The fewest letters that can stand for a weekday or a month."""
NEAR = timedelta(days=14)
FAR = timedelta(days=400)

_DAY = re.compile(r"\b\d{4}-\d\d-\d\d\b")
_THOUSANDS = re.compile(r"(?<=\d)[.,\u00a0\u202f](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W_]{2,}")


class Basis(NamedTuple):
    text: str
    day: date
    speaker: str = ""


def terms_of(text: str, language: str) -> set[str]:
    """Less the days written as YYYY-MM-DD, which are checked as days."""
    return set(analyser(language).terms(_DAY.sub(" ", text)))


def is_borne_out(text: str, sources: Sequence[Basis], language: str) -> bool:
    spelt = words(text)
    if not spelt or len(text) > LONGEST_NOTE or len(set(spelt)) < LEAST_VARIETY * len(spelt):
        return False
    days = _days(text)
    if days is None or not all(any(_may_mean(source, day) for source in sources) for day in days):
        return False
    said = " \n".join(f"{source.speaker} {source.text}" for source in sources)
    if not _numbers(text) <= _numbers(said):
        return False
    known = terms_of(said, language)
    allowed = _spelt_out(said) | notes_words("bot") | _calendar_words([*days, *(source.day for source in sources)])
    if any(name not in allowed and not terms_of(name, language) <= known for name in _capitalised(text)):
        return False
    if _swaps_roles(text, sources):
        return False
    languages = {read(source.text).language for source in sources} - {None}
    if languages and read(text).language not in {*languages, None}:
        return False
    own = terms_of(text, language) - terms_of(" ".join(source.speaker for source in sources), language)
    return bool(own) and len(own & known) >= SUPPORTED * len(own)


def guessed(replies: Iterable[str], language: str) -> set[str]:
    """The terms of the sentences in which the bot says that it is guessing."""
    sentences = (text[start:end] for text in replies for start, end in read(text).sentences)
    hedged = (each for each in sentences if not notes_words("hedges").isdisjoint(words(each)))
    return terms_of(" ".join(hedged), language)


@cache
def notes_words(name: str) -> frozenset[str]:
    return frozenset(word for data in lexicon("notes").values() for word in words(data[name]))


def _capitalised(text: str) -> set[str]:
    """A sentence's first word counts too, since nothing tells "Pedro" there from "Dinner"."""
    return {fold(word) for word in _WORD.findall(text) if word[0].isupper()} - stopwords()


def _swaps_roles(text: str, sources: Sequence[Basis]) -> bool:
    """Whether it says "Ana owes Rui" where its sources have "Rui owes" and never "owes Rui"."""
    names, own = _capitalised(text), _content(text)
    said = {pair for source in sources for pair in pairwise(_content(source.text))}
    return any(
        {doer, other} <= names and verb not in names and (other, verb) in said and (verb, other) not in said
        for doer, verb, other in zip(own, own[1:], own[2:], strict=False)
    )


def _content(text: str) -> list[str]:
    return [word for word in words(text) if word not in stopwords()]


def _numbers(text: str) -> set[str]:
    """Without their punctuation, so that "6,500" is "6500", "18h30" is "18:30" and "three" is "3"."""
    digits = _NUMBER.findall(_THOUSANDS.sub("", _DAY.sub(" ", text)))
    spelt = {_number_words()[word] for word in words(text) if word in _number_words()}
    return ({each.lstrip("0") for each in digits} - {""}) | spelt


def _days(text: str) -> list[date] | None:
    with suppress(ValueError):
        return [date.fromisoformat(each) for each in _DAY.findall(text)]
    return None


def _may_mean(source: Basis, day: date) -> bool:
    """Whether `day` is when the source was said, or one that it names by number, by weekday or as "tomorrow"."""
    distance, said = abs(day - source.day), _spelt_out(source.text)
    if not distance or day.isoformat() in source.text:
        return True
    if distance <= FAR and str(day.day) in _numbers(source.text):
        return True
    weekdays = {word for data in lexicon("dates").values() for word in words(data["weekdays"][day.weekday()])}
    return distance <= NEAR and not said.isdisjoint(weekdays | listed("time_words"))


def _spelt_out(text: str) -> set[str]:
    """The text's words, and the weekdays and months that it shortens, as in "weds" or "fev"."""
    said = set(words(text))
    starts = tuple(word.removesuffix("s") for word in said - stopwords() if len(word.removesuffix("s")) >= SHORTENED)
    names = (name for data in lexicon("dates").values() for name in words(" ".join(data["weekdays"] + data["months"])))
    return said | {name for name in names if name.startswith(starts)}


def _calendar_words(days: Iterable[date]) -> set[str]:
    tables = lexicon("dates").values()
    names = (f"{data['months'][day.month - 1]} {data['weekdays'][day.weekday()]}" for day in days for data in tables)
    return set(words(" ".join(names)))


@cache
def _number_words() -> dict[str, str]:
    """From two up: "one" and "um" are also articles."""
    spellings = (pair for data in lexicon("dates").values() for pair in enumerate(data["numbers"][1:], 2))
    return {word: str(number) for number, forms in spellings for word in words(forms)}
