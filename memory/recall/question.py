"""What a query asks for: which words, said by whom, and when."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from akira.language import fold, lexicon, words
from akira.language.dates import Period, periods
from akira.language.terms import content_words, listed, term
from akira.storage.directory import Member

LONGEST_QUERY = 2000
MOST_WORDS = 24
MOST_PERIODS = 4
SHORTEST_NICKNAME = 3
SHORTEST_MISSPELT_NAME = 4

_LETTERS = re.compile(r"[^\W\d_]+")
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-ZÀ-Ý][^\W\d_]+")
_DOUBLED = re.compile(r"(.)\1+")
_LAUGHTER = re.compile(r"(..?)\1+.?")


@dataclass(frozen=True, slots=True)
class Question:
    words: dict[str, str]
    """The folded words to look for, by their terms."""
    subject: frozenset[str]
    """Those of the terms that are not small talk, or the words of a date."""
    dating: frozenset[str]
    capitalised: frozenset[str]
    periods: list[Period]
    about_asker: bool
    about_bot: bool
    asks_when: bool
    asks_memory: bool
    """It has a word such as "remember" or "said"."""
    is_chatter: bool


@dataclass(frozen=True, slots=True)
class Speakers:
    """The members that a question names."""

    people: list[int]
    """In the order in which they were named."""
    terms: frozenset[str]
    """The terms that are their names."""


def shortened(query: str) -> str:
    """The point of a long message is mostly at its start or its end."""
    half = LONGEST_QUERY // 2
    return query if len(query) <= LONGEST_QUERY else f"{query[:half]} {query[-half:]}"


def read(query: str, now: datetime, zone: tzinfo) -> Question:
    query = shortened(query)
    said = words(query)
    when = periods(query, now, zone)[:MOST_PERIODS]
    content = list(dict.fromkeys(content_words(query)))
    if len(content) > MOST_WORDS:
        content = content[: MOST_WORDS // 2] + content[-MOST_WORDS // 2 :]
    dating = {word for period in when for word in words(period.said)}
    asked_for = [word for word in content if word not in listed("asking")]
    subject = [word for word in asked_for if not is_small_talk(word)]
    about_asker = not listed("asker").isdisjoint(said)
    asks_memory = bool(listed("asking").intersection(said) - listed("requesting"))
    padded = f" {' '.join(said)} "
    return Question(
        words={term(word): word for word in asked_for or content},
        subject=frozenset(term(word) for word in subject if word not in dating),
        dating=frozenset(map(term, dating)),
        capitalised=frozenset(map(fold, _CAPITALISED.findall(query))),
        periods=when,
        about_asker=about_asker,
        about_bot=not about_asker and not listed("second_person").isdisjoint(said),
        asks_when=any(f" {phrase} " in padded for data in lexicon("recall").values() for phrase in data["asks_when"]),
        asks_memory=asks_memory,
        # "Quem sou eu?" has no content word at all, and is no chatter.
        is_chatter=not (subject or asks_memory or (about_asker and not asked_for)),
    )


def is_small_talk(word: str) -> bool:
    """A greeting, thanks or laughter, however far it is drawn out."""
    laughter = _LAUGHTER.fullmatch(word)
    return not listed("chatter").isdisjoint([word, _squeezed(word), laughter[1] if laughter else word])


def speakers(question: Question, members: Sequence[Member], in_use: Collection[str]) -> Speakers:
    """Who is named, by any part of their name. `in_use` holds the terms that are everyday words of the room."""
    bearers: dict[str, list[int]] = {}
    for member in members:
        for part in _name_parts(member.name or member.user_id):
            bearers.setdefault(part, []).append(member.person)
    named: dict[str, list[int]] = {}
    for word in dict.fromkeys([*question.words.values(), *sorted(question.capitalised)]):
        spelt, capitalised = _squeezed(word), word in question.capitalised
        if spelt in bearers:
            named[word] = bearers[spelt]
        elif capitalised or term(word) not in in_use:
            named[word] = [person for part in _like(spelt, bearers, capitalised) for person in bearers[part]]
    # "Ana Costa" names one of two Anas: of a word's bearers, those whom most of the words fit.
    fits = Counter(person for people in named.values() for person in set(people))
    chosen = []
    for people in filter(None, named.values()):
        most = max(fits[person] for person in people)
        chosen += [person for person in people if fits[person] == most]
    return Speakers(list(dict.fromkeys(chosen)), frozenset(term(word) for word, people in named.items() if people))


def _like(word: str, names: Collection[str], capitalised: bool) -> list[str]:
    """The names that `word` misspells, and if it is written as a name, those that it shortens or lengthens."""
    alike = [name for name in names if name[0] == word[0]]
    found = []
    if len(word) >= SHORTEST_MISSPELT_NAME:
        found = [name for name, _, _ in process.extract(word, alike, scorer=OSA.distance, score_cutoff=1)]
    if found or not capitalised:
        return found
    related = (name for name in alike if name.startswith(word) or word.startswith(name))
    return [name for name in related if min(len(name), len(word)) >= SHORTEST_NICKNAME]


@lru_cache(maxsize=10_000)
def _name_parts(name: str) -> frozenset[str]:
    """Without the "da" of "Ana da Costa"."""
    first, *others = _LETTERS.findall(fold(name)) or [""]
    return frozenset(_squeezed(part) for part in [first, *content_words(" ".join(others))] if len(part) > 1)


def _squeezed(word: str) -> str:
    """Doubled letters are what people most often get wrong in a name."""
    return _DOUBLED.sub(r"\1", word)
