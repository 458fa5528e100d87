"""What a query asks for: which words, said by whom, and when."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from akira.language import fold, lexicon, words
from akira.language.caches import of_text
from akira.language.dates import Period, periods
from akira.language.reading import read as read_text
from akira.language.terms import Analyser, analyser, content_words, listed, term
from akira.storage.directory import Member

LONGEST_QUERY = 2000
MOST_WORDS = 24
MOST_PERIODS = 4
UNSURE_DATE = 0.3  # a date's words count as words too: it may have been written in the message
SURELY_SMALL_TALK = 0.9
SHORTEST_NICKNAME = 3
SHORTEST_MISSPELT_NAME = 4

_LETTERS = re.compile(r"[^\W\d_]+")
_CAPITALISED = re.compile(r"(?<=[\w,] )[A-ZÀ-Ý][^\W\d_]+")
_DOUBLED = re.compile(r"(.)\1+")
_LAUGHTER = re.compile(r"(..?)\1+.?")


class Cue(NamedTuple):
    """Text that a query leans on, such as the turn before a follow-up. `weight` is 1 for the query's own words."""

    text: str
    weight: float


@dataclass(frozen=True, slots=True)
class Question:
    words: dict[str, str]
    """The folded words to look for, by their terms."""
    weights: dict[str, float]
    """Of the terms that come from a cue or a date, and so count for less than 1."""
    subject: frozenset[str]
    """The query's own terms that are not small talk, or the words of a date."""
    capitalised: frozenset[str]
    periods: list[Period]
    signals: Mapping[str, float]
    about_asker: bool
    about_bot: bool
    asks_when: bool
    asks_amount: bool
    asks_memory: bool
    """It has a word such as "remember" or "said"."""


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


def read(
    query: str, now: datetime, zone: tzinfo, analysers: Sequence[Analyser] = (), cues: Sequence[Cue] = ()
) -> Question:
    """`analysers` are those that the room's index was built with: two while it is being rebuilt."""
    reading, analysers = read_text(shortened(query)), analysers or [analyser("pt")]
    said = reading.words
    when = periods(shortened(query), now, zone)[:MOST_PERIODS]
    content = _content(query, analysers, MOST_WORDS)
    dating = {word for period in when for word in words(period.said)}
    asked_for = {term: word for term, word in content.items() if word not in listed("asking")}
    subject = {term: word for term, word in asked_for.items() if not is_small_talk(word)}
    wanted = dict(asked_for or content)
    weights = {term: UNSURE_DATE for term, word in wanted.items() if word in dating}
    for cue in cues:
        for cued, word in _content(cue.text, analysers, MOST_WORDS // 2).items():
            if cued not in wanted and word not in listed("asking") and not is_small_talk(word):
                wanted[cued], weights[cued] = word, cue.weight
    about_asker = not listed("asker").isdisjoint(said)
    return Question(
        words=wanted,
        weights=weights,
        subject=frozenset(term for term, word in subject.items() if word not in dating),
        capitalised=frozenset(map(fold, _CAPITALISED.findall(shortened(query)))),
        periods=when,
        signals=reading.signals,
        about_asker=about_asker,
        about_bot=not about_asker and not listed("second_person").isdisjoint(said),
        asks_when=_says("asks_when", said),
        asks_amount=_says("asks_amount", said),
        asks_memory=asks_memory(said),
    )


def is_chatter(text: str, *, leans: bool) -> bool:
    """Whether there is nothing to look up. `leans` is for a message that has the turn before it to go by."""
    reading = read_text(shortened(text))
    if asks_memory(reading.words):
        return False
    asked_for = [word for word in content_words(reading.text) if word not in listed("asking")]
    if not asked_for:  # "Quem sou eu?" and "e onde?" have no content word at all
        return not (reading.is_question and (leans or not listed("asker").isdisjoint(reading.words)))
    return all(map(is_small_talk, asked_for)) or reading.signals["small_talk"] > SURELY_SMALL_TALK


def asks_memory(said: Sequence[str]) -> bool:
    return bool(listed("asking").intersection(said) - listed("requesting"))


def _content(text: str, analysers: Sequence[Analyser], limit: int) -> dict[str, str]:
    """Content words by their terms: of a long text, the first and the last."""
    found: dict[str, str] = {}
    for each in analysers:
        content = list(dict.fromkeys(each.content_words(shortened(text))))
        if len(content) > limit:
            content = content[: limit // 2] + content[-limit // 2 :]
        found |= {each.term(word): word for word in content}
    return found


def _says(phrases: str, said: Sequence[str]) -> bool:
    padded = f" {' '.join(said)} "
    return any(f" {phrase} " in padded for data in lexicon("recall").values() for phrase in data[phrases])


def is_small_talk(word: str) -> bool:
    """A greeting, thanks or laughter, however far it is drawn out."""
    laughter = _LAUGHTER.fullmatch(word)
    return not listed("chatter").isdisjoint([word, _squeezed(word), laughter[1] if laughter else word])


def speakers(question: Question, members: Sequence[Member], in_use: Collection[str]) -> Speakers:
    """Who is named, by any part of their name. `in_use` holds the terms that are everyday words of the room."""
    return _named([*question.words.values(), *sorted(question.capitalised)], question.capitalised, members, in_use)


def bearers(name: str, members: Sequence[Member]) -> list[int]:
    """The people who may be meant by a text that is known to be a name."""
    parts = sorted(_name_parts(name))
    return _named(parts, parts, members, ()).people


def _named(
    said: Sequence[str], capitalised: Collection[str], members: Sequence[Member], in_use: Collection[str]
) -> Speakers:
    having: dict[str, list[int]] = {}
    for member in members:
        for part in _name_parts(member.name or member.user_id):
            having.setdefault(part, []).append(member.person)
    named: dict[str, list[int]] = {}
    for word in dict.fromkeys(said):
        spelt, is_name = _squeezed(word), word in capitalised
        if spelt in having:
            named[word] = having[spelt]
        elif is_name or term(word) not in in_use:
            named[word] = [person for part in _like(spelt, having, is_name) for person in having[part]]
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


@of_text(10_000)
def _name_parts(name: str) -> frozenset[str]:
    """Without the "da" of "Ana da Costa"."""
    first, *others = _LETTERS.findall(fold(name)) or [""]
    return frozenset(_squeezed(part) for part in [first, *content_words(" ".join(others))] if len(part) > 1)


def _squeezed(word: str) -> str:
    """Doubled letters are what people most often get wrong in a name."""
    return _DOUBLED.sub(r"\1", word)
