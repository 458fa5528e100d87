"""Listing episodes, and finding those of a date or like a problem."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from math import log

from akira.language import detect, lexicon
from akira.language.dates import Period, periods
from akira.language.terms import terms
from akira.memory.episodes.accounts import says, subject_words, tell
from akira.memory.episodes.spans import silent_since
from akira.memory.services import Services
from akira.state.episodes import Account, Episode, StoredEpisode
from akira.state.journal import Scope
from akira.state.results import Recalled
from akira.storage import episodes as stored
from akira.storage.sql import Tx

ASKED_FOR = 0.95
"""The score of an episode that the question asks to go over."""
FOR_EACH_EARLIER = 0.01
MOST_FOR_LIKENESS = 0.75
LEAST_LIKENESS = 0.3
"""The share of the question's weight that an episode must hold."""
MOST_TERMS = 16
EPISODES_A_TERM = 50
MOST_IN_A_PERIOD = 24
MOST_UNSUMMARISED = 2
"""How many closed episodes a search reads itself while the background pass is behind."""


def listed(services: Services, tx: Tx, scope: Scope, limit: int) -> list[Episode]:
    """The latest episodes, oldest first."""
    found = []
    for episode in stored.latest(tx, scope.room, scope.member, limit)[::-1]:
        account = _account(tx, scope, episode)
        found.append(
            Episode(
                id=episode.id,
                started_at=episode.started_at,
                ended_at=episode.ended_at,
                closed=episode.is_closed(silent_since(services)),
                participants=tuple(account.participants),
                summary=account.summary,
                tags=tuple(account.tags),
                outcome=account.outcome,
            )
        )
    return found


def search(
    services: Services, tx: Tx, scope: Scope, query: str, limit: int, *, or_alike: bool = True
) -> list[Recalled]:
    """The episodes that `query` asks to go over, or else, with `or_alike`, the closed ones like it. Best first."""
    wanted = list(subject_words(query))[:MOST_TERMS]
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
    told = [(episode, account) for episode in chosen if (account := _account(tx, scope, episode)).summary]
    told.sort(key=lambda pair: -len(wanted.intersection(terms(f"{pair[1].summary} {' '.join(pair[1].tags)}"))))
    return [
        _recalled(services, episode, account, ASKED_FOR - FOR_EACH_EARLIER * rank)
        for rank, (episode, account) in enumerate(told[: min(limit, MOST_IN_A_PERIOD)])
    ]


def _alike(services: Services, tx: Tx, scope: Scope, wanted: Sequence[str], limit: int) -> list[Recalled]:
    if not wanted:
        return []
    postings = defaultdict(list, stored.postings(tx, scope.room, scope.member, wanted, EPISODES_A_TERM))
    accounts = {}
    for episode in stored.to_summarise(tx, scope.room, silent_since(services), MOST_UNSUMMARISED, scope.member):
        accounts[episode.key], indexed = tell(tx, scope.room, episode)
        for key in set(indexed).intersection(wanted):
            postings[key].append(episode.key)
    # A word that many episodes have says little about any of them.
    weights = {key: 1 / (1 + log(len(postings[key]) or 1)) for key in wanted}
    held: defaultdict[int, list[float]] = defaultdict(list)
    for key in wanted:
        for episode_key in postings[key]:
            held[episode_key].append(weights[key] / sum(weights.values()))
    likeness = {key: sum(shares) for key, shares in held.items() if len(shares) > 1 or len(wanted) <= 2}
    best = sorted((key for key in likeness if likeness[key] >= LEAST_LIKENESS), key=lambda key: (-likeness[key], -key))
    return [
        _recalled(
            services,
            episode,
            episode.account or accounts[episode.key],
            MOST_FOR_LIKENESS * likeness[episode.key] ** 0.5,
        )
        for episode in sorted(stored.by_keys(tx, scope.room, scope.member, best[:limit]), key=lambda each: -each.key)
    ]


def _account(tx: Tx, scope: Scope, episode: StoredEpisode) -> Account:
    return episode.account or tell(tx, scope.room, episode).account


def _recalled(services: Services, episode: StoredEpisode, account: Account, score: float) -> Recalled:
    language = lexicon("episodes").get(detect(account.summary) or services.settings.language, {})
    ending = language.get("outcomes", {}).get(account.outcome)
    text = f"{account.summary} ({ending})" if ending else account.summary
    return Recalled(kind="episode", id=episode.id, text=text, author=None, at=episode.started_at, score=score)
