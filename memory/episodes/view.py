"""What an episode was about, in its own sentences, and finding episodes by their date or their words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import cache
from math import log, sqrt
from typing import NamedTuple

from akira.language import detect, fold, lexicon, stopwords, words
from akira.language.dates import Period, periods
from akira.language.reading import read
from akira.language.terms import LONGEST_WORD, term, terms
from akira.language.terms import listed as word_list
from akira.memory.episodes.spans import silent_since
from akira.memory.matches import by_words
from akira.memory.services import Services
from akira.state.journal import Entry, Scope, StoredEpisode
from akira.state.memories import Account, Source, span_in
from akira.state.results import Recalled
from akira.state.views import Episode, Outcome
from akira.storage import episodes as stored
from akira.storage import memories
from akira.storage.sql import Tx

MESSAGES_AT_EACH_END = 100
LONGEST_MESSAGE = 1000
LONGEST_SENTENCE = 160
SUMMARY_SENTENCES = 3
MOST_TAGS = 5
MOST_TERMS = 40
SHORTEST_TAG = 3
CLOSING_MESSAGES = 4

BOT_WEIGHT = 0.3
"""The bot says much more than people do, and it is they who set the subject."""
OPENING_BONUS = 1.5
NAME_BONUS = 0.5

_WORD = re.compile(r"[^\W_]+")
_LAUGHTER = re.compile(r"(..?)\1{2,}.?")
_SIGNALLED: tuple[Outcome, ...] = ("unresolved", "decided", "resolved")  # "não funcionou, obrigado" is the first


class Sentence(NamedTuple):
    entry: Entry
    text: str
    words: dict[str, str]
    """Its content words as written, by term."""


class Told(NamedTuple):
    account: Account
    sources: list[Source]
    """The sentences that it quotes."""
    terms: list[str]
    """What to index it under."""


def tell(tx: Tx, room: int, span: StoredEpisode) -> Told:
    entries = stored.entries(tx, room, span, MESSAGES_AT_EACH_END)
    if len(entries) < 2 * MESSAGES_AT_EACH_END:
        participants = list(dict.fromkeys(entry.author for entry in entries if entry.author))
    else:
        participants = stored.authors(tx, room, span)
    sentences = _sentences(entries)
    weights = _weights(sentences)
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    written = {key: word for sentence in sentences[::-1] for key, word in sentence.words.items()}
    tags = [written[key].lower() for key in ranked if len(key) >= SHORTEST_TAG and not key.isdigit()][:MOST_TAGS]
    quoted = _telling(sentences, weights)
    account = Account(
        member=span.member,
        slot=span.id,
        kind=outcome(entries),
        text=" / ".join(_line(each, named=len(participants) > 1) for each in quoted),
        said_at=span.started_at,
        participants=tuple(participants),
        tags=tuple(tags),
    )
    sources = [Source(each.entry.key, span=span_in(each.entry.text, each.text)) for each in quoted]
    return Told(account, sources, ranked[:MOST_TERMS])


def account_of(tx: Tx, room: int, episode: StoredEpisode) -> Account:
    """The stored one, or while the background pass is behind, the same told now."""
    return stored.account_of(tx, room, episode) or tell(tx, room, episode).account


def retell(tx: Tx, room: int, episode: StoredEpisode, summary: str, ending: Outcome | None) -> None:
    """Give a closed episode a model's summary in place of its own sentences. It is found by the words of both."""
    account, sources, indexed = tell(tx, room, episode)
    account = replace(account, text=summary, kind=ending or account.kind, origin="model")
    stored.set_account(tx, room, episode, account, sources, {*indexed, *subject_words(summary)})


def outcome(entries: Sequence[Entry]) -> Outcome:
    """From the last thing that people said about how it went; failing that, from who had the last word."""
    if entries and entries[-1].role == "user" and any(read(text).is_question for text in _split(entries[-1])[-1:]):
        return "unanswered"
    # The opening message states the problem, so "it doesn't work" there says nothing of the end.
    for entry in [entry for entry in entries[1:] if entry.role == "user"][: -CLOSING_MESSAGES - 1 : -1]:
        signalled = next((name for name in _SIGNALLED if says(name, entry.text)), None)
        if signalled:
            return signalled
    return "answered" if any(entry.role == "assistant" for entry in entries) else "discussed"


def says(name: str, text: str) -> bool:
    """Whether `text` has one of the patterns that the languages' episodes.toml files list under `name`."""
    return _pattern(name).search(" ".join(words(text[:LONGEST_MESSAGE]))) is not None


def subject_words(text: str) -> dict[str, str]:
    """The words of `text` that could name a subject, as written, by term."""
    found = ((fold(word), word) for word in _WORD.findall(text[:LONGEST_MESSAGE]) if len(word) <= LONGEST_WORD)
    return {term(folded): word for folded, word in found if folded not in _idle() and not _LAUGHTER.fullmatch(folded)}


def _sentences(entries: Sequence[Entry]) -> list[Sentence]:
    """Those with a subject. Going over earlier talk is none, and nor is the bot's answer to that."""
    recaps = {entry.key for entry in entries if entry.role == "user" and says("recap", entry.text)}
    found = [
        Sentence(entry, " ".join(text.split()), subject_words(text))
        for entry in entries
        if entry.key not in recaps and entry.answers not in recaps
        for text in _split(entry)
    ]
    return [sentence for sentence in found if sentence.words]


def _split(entry: Entry) -> list[str]:
    text = entry.text[:LONGEST_MESSAGE]
    return [text[start:end] for start, end in read(text).sentences]


def _weights(sentences: Sequence[Sentence]) -> dict[str, float]:
    counts: Counter[str] = Counter()
    people_said: set[str] = set()
    names: set[str] = set()
    for sentence in sentences:
        counts.update(sentence.words.keys())
        names |= {
            key for key, word in sentence.words.items() if word[0].isupper() and not sentence.text.startswith(word)
        }
        if sentence.entry.role == "user":
            people_said.update(sentence.words)
    speakers = {key for name in {each.entry.name for each in sentences} for key in terms(name or "")}
    subjects = people_said - speakers
    return {
        key: (1 + log(count) + NAME_BONUS * (key in names)) * (1 if key in subjects else BOT_WEIGHT)
        for key, count in counts.items()
    }


def _telling(sentences: Sequence[Sentence], weights: dict[str, float]) -> list[Sentence]:
    """The sentences that cover most of the weight between them, and the best of the bot's."""
    left = dict(weights)

    def worth(index: int) -> float:
        held = sentences[index].words
        return sum(left.get(key, 0) for key in held) / sqrt(len(held) + 2) * (1 if index else OPENING_BONUS)

    chosen = []
    for role, count in (("user", SUMMARY_SENTENCES), ("assistant", 1)):
        theirs = [index for index, sentence in enumerate(sentences) if sentence.entry.role == role]
        for _ in range(count):
            best = max(theirs, key=worth, default=None)
            if best is not None and worth(best):
                chosen.append(best)
                left = {key: weight for key, weight in left.items() if key not in sentences[best].words}
    return [sentences[index] for index in sorted(chosen)]


def _line(sentence: Sentence, *, named: bool) -> str:
    text = sentence.text
    if len(text) > LONGEST_SENTENCE:
        text = f"{text[:LONGEST_SENTENCE].rsplit(' ', 1)[0]}…"
    speaker = sentence.entry.speaker
    return f"{speaker or 'bot'}: {text}" if named or speaker is None else text


@cache
def _pattern(name: str) -> re.Pattern[str]:
    sources = [source for data in lexicon("episodes").values() for source in data["patterns"][name]]
    return re.compile(rf"\b(?:{'|'.join(sources)})\b")


@cache
def _idle() -> frozenset[str]:
    light = (word for data in lexicon("episodes").values() for word in words(data["light"]))
    return stopwords().union(word_list("chatter"), word_list("asking"), word_list("time_words"), light)


ASKED_FOR = 0.95
"""The score of an episode that the question asks to go over."""
FOR_EACH_EARLIER = 0.01
MOST_FOR_LIKENESS = 0.75
LEAST_LIKENESS = 0.3
"""The share of the question's weight that an episode must hold."""
MOST_ASKED = 16
MOST_IN_A_PERIOD = 24
MOST_UNSUMMARISED = 2
"""How many closed episodes a search reads itself while the background pass is behind."""


def listed(services: Services, tx: Tx, scope: Scope, limit: int) -> list[Episode]:
    """The latest episodes, oldest first."""
    found = []
    for episode in stored.latest(tx, scope.room, scope.member, limit)[::-1]:
        account = account_of(tx, scope.room, episode)
        found.append(
            Episode(
                id=episode.id,
                started_at=episode.started_at,
                ended_at=episode.ended_at,
                closed=episode.is_closed(silent_since(services)),
                participants=account.participants,
                summary=account.text,
                tags=account.tags,
                outcome=account.kind,
            )
        )
    return found


def search(
    services: Services, tx: Tx, scope: Scope, query: str, limit: int, *, or_alike: bool = True
) -> list[Recalled]:
    """The episodes that `query` asks to go over, or else, with `or_alike`, the closed ones like it. Best first."""
    wanted = list(subject_words(query))[:MOST_ASKED]
    found: list[Recalled] = []
    if says("recap", query):
        named = periods(query, services.now(), scope.profile.zone)
        wanted = [key for key in wanted if all(key not in terms(period.said) for period in named)]
        if named or not wanted:
            found = _recap(services, tx, scope, named, set(wanted), limit)
    if found or not or_alike:
        return found
    return sorted(_alike(services, tx, scope, wanted, limit), key=lambda item: -item.score)[:limit]


def _recap(
    services: Services, tx: Tx, scope: Scope, named: Sequence[Period], wanted: set[str], limit: int
) -> list[Recalled]:
    within = {
        episode.key: episode
        for period in named
        for episode in stored.overlapping(
            tx, scope.room, scope.member, period.start, period.end - timedelta.resolution, MOST_IN_A_PERIOD
        )
    }
    chosen = list(within.values()) if named else stored.latest(tx, scope.room, scope.member, 3)
    told = [account for episode in chosen if (account := account_of(tx, scope.room, episode)).text]
    told.sort(key=lambda each: -len(wanted.intersection(terms(f"{each.text} {' '.join(each.tags)}"))))
    return [
        _recalled(services, account, ASKED_FOR - FOR_EACH_EARLIER * rank)
        for rank, account in enumerate(told[: min(limit, MOST_IN_A_PERIOD)])
    ]


def _alike(services: Services, tx: Tx, scope: Scope, wanted: Sequence[str], limit: int) -> list[Recalled]:
    if not wanted:
        return []
    behind = stored.to_summarise(tx, scope.room, silent_since(services), MOST_UNSUMMARISED, scope.member)
    unstored = {-episode.key: tell(tx, scope.room, episode) for episode in behind}
    weights, their_terms = dict.fromkeys(wanted, 1.0), {key: told.terms for key, told in unstored.items()}
    likeness = {
        key: match.share
        for key, match in by_words(tx, scope.room, Account, [scope.member], weights, their_terms).items()
        if match.share >= LEAST_LIKENESS and (len(match.terms) > 1 or len(wanted) <= 2)
    }
    best = sorted(likeness, key=lambda key: (-likeness[key], key > 0, -abs(key)))[:limit]
    accounts = {key: told.account for key, told in unstored.items()}
    accounts |= {each.key: each for each in memories.by_keys(tx, scope.room, Account, best)}
    latest_first = sorted(best, key=lambda key: accounts[key].said_at, reverse=True)
    return [_recalled(services, accounts[key], MOST_FOR_LIKENESS * likeness[key] ** 0.5) for key in latest_first]


def _recalled(services: Services, account: Account, score: float) -> Recalled:
    language = lexicon("episodes").get(detect(account.text) or services.settings.language, {})
    ending = language.get("outcomes", {}).get(account.kind)
    text = f"{account.text} ({ending})" if ending else account.text
    return Recalled(kind="episode", id=account.slot, text=text, author=None, at=account.said_at, score=score)
