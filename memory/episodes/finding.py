"""Listing episodes, and finding those of a date or like a problem."""

from collections.abc import Sequence
from datetime import timedelta

from akira.language import detect, lexicon
from akira.language.dates import Period, periods
from akira.language.terms import terms
from akira.memory.episodes.accounts import account_of, says, subject_words, tell
from akira.memory.episodes.spans import silent_since
from akira.memory.matches import by_words
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.memories import Account
from akira.state.results import Recalled
from akira.state.views import Episode
from akira.storage import episodes as stored
from akira.storage import memories
from akira.storage.sql import Tx

ASKED_FOR = 0.95
"""The score of an episode that the question asks to go over."""
FOR_EACH_EARLIER = 0.01
MOST_FOR_LIKENESS = 0.75
LEAST_LIKENESS = 0.3
"""The share of the question's weight that an episode must hold."""
MOST_TERMS = 16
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
