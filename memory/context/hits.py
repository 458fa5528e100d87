"""Which of the ranked messages are worth showing, and with how much of the talk around them."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from akira.language.tokens import LONGEST
from akira.memory.context.lines import RecalledSection
from akira.memory.recall import searching
from akira.memory.recall.indexing import Trait
from akira.memory.recall.messages import Found
from akira.memory.recall.question import SURELY_SMALL_TALK
from akira.memory.recall.talk import Flags, Floats

# On the scale of the ranking's log odds.
NOISE = -11.1
"""Below this a message is not worth its place."""
NOISE_IF_UNRELATED = -10.6
"""The same for a message that nothing ties to the question, but that is the sort to hold an answer."""
ABOUT_THIS_CHAT = -7.5
"""With a message as likely as this, the question is taken to be about something that was said here."""
SURE_WITHIN = 2.0
"""How far behind the best a message may be, to be quoted where no model will sift it."""
GOOD_WITHIN = 4.0
"""The same, to be one of the few best exchanges."""
MATCHES_WITHIN = 9.0
"""The same, to count as a match of a model's search."""
HAS_WORDS = 0.7
"""What it adds, where only a few exchanges are shown, that a message has one of the query's own words."""
FOR_THE_ASKER = 3.0
"""What it adds, in a catch-up, that a message names or quotes the asker."""
TAKES_UP = 0.3
"""From this strength, a message takes up the rare words of the first hits. It may tell of a change in other words."""
PRICE_OF_LENGTH = 1.0
"""At 1, messages are taken strictly by their chance for each byte."""
LEVELLED = 0.4
"""At 1 the best hits of several queries are equals, however well each matches. At 0 only their own odds count."""

BEST_HITS = 5
"""Where the budget is filled by rank, so many messages come with their whole exchange."""
WIDEST_HITS, AFTER = 5, 2
"""So many exchanges have the message before their hit, and so many of those after it."""
STANDS_ALONE = 5
"""A message with fewer terms is never shown without the one before it."""
MOST_EXCHANGES = 60
LINE_BYTES = 24
"""About what a speaker's name and a share of a day's heading take."""


class Hit(NamedTuple):
    keys: tuple[int, ...]
    """The message that was found, and then those around it."""
    score: float
    is_whole: bool = False
    """All of them are shown, or none."""
    has_words: bool = False


def above_noise(found: Found) -> Flags:
    ranking, question = found.ranking, found.inquiry.question
    is_personal = question.about_asker or question.asks_memory or question.signals["advice"] > 0.5
    if not (is_personal or best_odds(found) > ABOUT_THIS_CHAT):
        return ranking.related & (ranking.odds > NOISE_IF_UNRELATED)
    above: Flags = ranking.odds > np.where(ranking.related, NOISE, NOISE_IF_UNRELATED)
    return above


def near_the_best(found: Found, within: float) -> Flags:
    return found.ranking.related & (found.ranking.odds > best_odds(found) - within)


def matching(found: Found) -> Flags:
    takes_up = (found.ranking.signals["second"] > TAKES_UP) & (found.ranking.odds > NOISE)
    matches: Flags = (near_the_best(found, MATCHES_WITHIN) | takes_up) & tells_something(found)
    return matches


def best_odds(found: Found) -> float:
    return float(found.ranking.odds.max(where=found.ranking.related & tells_something(found), initial=NOISE))


def tells_something(found: Found) -> Flags:
    """Within the search's bounds, not in the prompt already, not the same question asked before, and not an "ok"."""
    tells: Flags = found.is_within & ~(found.hidden | found.ranking.signals["echo"].astype(bool) | _is_filler(found))
    return tells


def by_rank(found: Found, wanted: Flags, section: RecalledSection, odds: Floats | None = None) -> list[Hit]:
    """The messages that are worth the most for their size, best first: a few more than will fit."""
    odds, talk = found.ranking.odds if odds is None else odds, found.ranking.talk
    places = np.flatnonzero(wanted & tells_something(found))
    sizes = np.minimum(talk.lines["size"][places], LONGEST) + LINE_BYTES
    order = np.argsort(PRICE_OF_LENGTH * np.log(sizes) - odds[places], kind="stable")
    fitting = int(np.cumsum(sizes[order], dtype=int).searchsorted(section.bytes_left))
    best = places[order[: min(fitting, section.items_left) + BEST_HITS]]
    keys, scores = talk.lines["key"].tolist(), searching.score(odds[best]).tolist()
    return [
        Hit((keys[place], *(keys[each] for each in (talk.exchange(place) if rank < BEST_HITS else ()))), score)
        for rank, (place, score) in enumerate(zip(best.tolist(), scores, strict=True))
    ]


def exchanges(searches: Sequence[tuple[Found, Flags]], section: RecalledSection) -> list[Hit]:
    """The best exchanges of all these searches, each among its own wanted messages."""
    candidates = []
    for found, wanted in searches:
        odds, keys = found.ranking.odds, found.ranking.talk.lines["key"]
        places = np.flatnonzero(wanted & tells_something(found))
        best = places[np.argsort(-odds[places], kind="stable")]
        unseen = islice((place for place in best.tolist() if not section.has(keys[place])), MOST_EXCHANGES)
        worth = odds + HAS_WORDS * found.ranking.signals["any_word"] - LEVELLED * best_odds(found)
        candidates += [(float(worth[place]), found, place) for place in unseen]
    hits: list[Hit] = []
    covered: set[int] = set()
    for _, found, place in sorted(candidates, key=lambda each: -each[0]):
        if len(hits) < MOST_EXCHANGES and found.ranking.talk.lines["key"][place] not in covered:
            hits.append(_exchange(found, place, is_wide=len(hits) < WIDEST_HITS))
            covered.update(hits[-1].keys)
    return hits


def of_period(found: Found, section: RecalledSection, naming_the_asker: Sequence[int]) -> list[Hit]:
    """What the period's messages tell, with those for the asker first. `naming_the_asker` has positions."""
    talk = found.ranking.talk
    for_asker = np.isin(talk.lines["position"], naming_the_asker)
    is_askers = talk.lines["person"] == found.inquiry.asker
    for_asker[talk.quoting] |= (is_askers & ~talk.traits[Trait.BOT])[talk.quoted]
    for_asker &= ~is_askers
    return by_rank(found, found.is_within, section, found.ranking.odds + FOR_THE_ASKER * for_asker)


def _exchange(found: Found, place: int, *, is_wide: bool) -> Hit:
    ranking, talk = found.ranking, found.ranking.talk
    needs_lead_up = is_wide or talk.lines["length"][place] < STANDS_ALONE
    around = range(max(place - int(needs_lead_up), 0), min(place + AFTER * is_wide + 1, len(talk.turn)))
    whole = dict.fromkeys(
        [place, *talk.exchange(place), *(each for each in around if talk.sitting[each] == talk.sitting[place])]
    )
    keys = tuple(talk.lines["key"][list(whole)].tolist())
    score = float(searching.score(ranking.odds[place]))
    return Hit(keys, score, is_whole=True, has_words=bool(ranking.signals["any_word"][place]))


def _is_filler(found: Found) -> Flags:
    signals = found.ranking.signals
    is_filler: Flags = (signals["small_talk"] > SURELY_SMALL_TALK) | (signals["length"] == 0)
    return is_filler
