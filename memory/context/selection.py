"""Filling the budget for memory by rank."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from akira.language.passages import LONGEST
from akira.memory.context import corrections, noted
from akira.memory.context.cutting import Cutter
from akira.memory.context.lines import item_line
from akira.memory.context.queries import Asking
from akira.memory.context.recalled import RecalledSection
from akira.memory.recall import messages, searching
from akira.memory.recall.messages import Found
from akira.memory.recall.question import SURELY_SMALL_TALK
from akira.memory.recall.talk import Flags
from akira.memory.services import Services
from akira.state.facts import fact_key
from akira.state.journal import Scope
from akira.state.results import Recalled
from akira.storage import corrections as stored_corrections
from akira.storage import episodes, excerpts, fact_sources, facts
from akira.storage.directory import Member
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

MOST_OF_A_KIND = {"fact": 12, "knowledge": 12, "episode": 3}
LEFT_TO_MESSAGES = 0.5
"""The share of the budget that the other kinds may not take."""
FOR_A_REMARK = 900
"""Bytes. A message that asks nothing needs no evidence, only the few lines that it brings to mind."""

# On the scale of the ranking's log odds.
NOISE = -11.1
"""Below this a message is not worth its place."""
NOISE_IF_UNRELATED = -10.6
"""The same for a message that nothing ties to the question, but that is the sort to hold an answer."""
ABOUT_THIS_CHAT = -7.5
"""With a message as likely as this, the question is taken to be about something that was said here."""
SURE_WITHIN = 2.0
"""How far behind the best a message may be, to be quoted where no model will sift it."""
PRICE_OF_LENGTH = 1.0
"""At 1, messages are taken strictly by their chance for each byte."""

BEST_HITS = 5
"""So many messages come with their whole exchange."""
PASSAGES = (4, 2, 2)
"""How many passages of a long message are shown, by its rank. Those after these get one."""
LINE_BYTES = 24
"""About what a speaker's name and a share of a day's heading take."""


class _Hit(NamedTuple):
    keys: list[int]
    """The message that was found, and then the rest of its exchange."""
    score: float


def select(
    services: Services,
    tx: Tx,
    scope: Scope,
    asking: Asking,
    members: Sequence[Member],
    in_view: Collection[int],
    section: RecalledSection,
    *,
    surely: bool = False,
) -> None:
    """Fill `section`. `in_view` has the keys of the messages that the prompt shows anyway.

    `surely` is for quoting to a person, who cannot be left to pass over what does not fit, as a model can.
    """
    if not asking.recalls or section.bytes_left <= 0:
        return
    query = asking.query(tx, members, in_view)
    if asking.is_remark and not (surely or query.question.periods):
        section.bytes_left = min(section.bytes_left, FOR_A_REMARK)
    found = messages.rank(tx, scope, query)
    hits = _hits(found, _sure(found) if surely else _above_noise(found), section) if found else []
    others = _other_kinds(services, tx, scope, asking)
    reader = _Reader(tx, scope, section, in_view, hits, others)
    cutter = Cutter(tx, scope, query, found.inquiry if found else None, reader.messages.values())

    bytes_kept, items_kept = section.bytes_left * LEFT_TO_MESSAGES, int(section.items_left * LEFT_TO_MESSAGES)
    for item in others:
        if section.items_left > items_kept and section.bytes_left - len(reader.line(item).encode()) > bytes_kept:
            later, newer = reader.with_newer(reader.correcting(item), item.score)
            section.take([cutter.cut(each, 1) for each in later], {item: reader.line(item), **newer}, item.score)
    if found and not surely:
        noted.offer(tx, scope, found, section, items_kept)

    stated = {item.text for item in section.items if item.kind == "fact"}
    for rank, (keys, score) in enumerate(hits):
        exchange = reader.with_quoted(keys)
        count = PASSAGES[rank] if rank < len(PASSAGES) else 1
        for wanted in (exchange, keys[:1]) if len(exchange) > 1 else (keys,):
            said, newer = reader.with_newer(wanted, score)
            shown = [cutter.cut(each, count if each.key == keys[0] else 1) for each in said if each.text not in stated]
            if section.take(shown, newer, score):
                break


def _other_kinds(services: Services, tx: Tx, scope: Scope, asking: Asking) -> list[Recalled]:
    """Facts, knowledge and the episodes that were asked for, best first."""
    found = searching.other_kinds(
        services, tx, scope, asking.with_subject, MOST_OF_A_KIND, asking.vector, for_prompt=True
    )
    return sorted(found, key=lambda item: -item.score)


def _above_noise(found: Found) -> Flags:
    ranking, question = found.ranking, found.inquiry.question
    is_personal = question.about_asker or question.asks_memory or question.signals["advice"] > 0.5
    if not (is_personal or _best_odds(found) > ABOUT_THIS_CHAT):
        return ranking.related & (ranking.odds > NOISE_IF_UNRELATED)
    above: Flags = ranking.odds > np.where(ranking.related, NOISE, NOISE_IF_UNRELATED)
    return above


def _sure(found: Found) -> Flags:
    return found.ranking.related & (found.ranking.odds > _best_odds(found) - SURE_WITHIN)


def _best_odds(found: Found) -> float:
    return float(found.ranking.odds.max(where=found.ranking.related & _tells_something(found), initial=NOISE))


def _tells_something(found: Found) -> Flags:
    """Not in the prompt already, not the same question asked before, and not a mere "ok"."""
    signals = found.ranking.signals
    is_filler = (signals["small_talk"] > SURELY_SMALL_TALK) | (signals["length"] == 0)
    tells: Flags = ~(found.hidden | signals["echo"].astype(bool) | is_filler)
    return tells


def _hits(found: Found, wanted: Flags, section: RecalledSection) -> list[_Hit]:
    """The messages that are worth the most for their size, best first: a few more than will fit."""
    odds, talk, places = found.ranking.odds, found.ranking.talk, np.flatnonzero(wanted & _tells_something(found))
    sizes = np.minimum(talk.lines["size"][places], LONGEST) + LINE_BYTES
    order = np.argsort(PRICE_OF_LENGTH * np.log(sizes) - odds[places], kind="stable")
    fitting = int(np.cumsum(sizes[order], dtype=int).searchsorted(section.bytes_left))
    best = places[order[: min(fitting, section.items_left) + BEST_HITS]]
    keys, scores = talk.lines["key"], searching.score(odds[best]).tolist()
    hits = [_Hit([key], score) for key, score in zip(keys[best].tolist(), scores, strict=True)]
    for hit, place in zip(hits, best[:BEST_HITS].tolist(), strict=False):
        hit.keys.extend(keys[talk.exchange(place)].tolist())
    return hits


class _Reader:
    """Reads, in a few queries, the candidates and all that must be shown with them."""

    def __init__(
        self,
        tx: Tx,
        scope: Scope,
        section: RecalledSection,
        in_view: Collection[int],
        hits: Sequence[_Hit],
        others: Sequence[Recalled],
    ) -> None:
        self._section, self._in_view = section, in_view
        self._sources, self._remembered = _sources(tx, scope, others)
        self.messages = read = excerpts.by_keys(tx, scope, {key for hit in hits for key in hit.keys})
        quoted = {each.quoted for each in read.values() if each.quoted}
        self._corrected = corrections.of(tx, scope, quoted.union(read, *self._sources.values()))
        read |= excerpts.by_keys(tx, scope, quoted.union(*self._corrected.values()) - read.keys())
        self._newer_facts = _newer_facts(tx, scope, read)

    def line(self, item: Recalled) -> str:
        return item_line(item, self._section.writer.wording, remembered=item.id in self._remembered)

    def correcting(self, item: Recalled) -> list[int]:
        """The messages that corrected those behind a fact or an episode."""
        sources = self._sources.get(item.id, set())
        return sorted({later for key in sources for later in self._corrected.get(key, ())} - sources)

    def with_quoted(self, keys: Sequence[int]) -> list[int]:
        return [*keys, *(quoted for key in keys if key in self.messages and (quoted := self.messages[key].quoted))]

    def with_newer(self, keys: Iterable[int], score: float) -> tuple[list[Excerpt], dict[Recalled, str]]:
        """These messages and their corrections, less those shown already; and the facts that replaced theirs.

        They are offered together, so that an old value is never shown without the newer one.
        """
        together = dict.fromkeys(each for key in keys for each in (key, *sorted(self._corrected.get(key, ()))))
        new = [key for key in together if key not in self._section.messages and key not in self._in_view]
        said = [each for each in map(self.messages.get, new) if each and each.text]
        newer = [replace(fact, score=score) for each in said for fact in self._newer_facts.get(each.key, ())]
        return said, {fact: self.line(fact) for fact in newer}


def _sources(tx: Tx, scope: Scope, items: Sequence[Recalled]) -> tuple[dict[str, set[int]], set[str]]:
    """By item id, the messages behind it that matter here; and the ids of the facts that `remember` stored."""
    sources: dict[str, set[int]] = {}
    remembered = set()
    for fact, message, origin in fact_sources.of_facts(
        tx, scope.room, [fact_key(item.id) or 0 for item in items if item.kind == "fact"]
    ):
        sources.setdefault(f"f{fact}", set()).update([message] if message else [])
        remembered.update([f"f{fact}"] if origin == "manual" else [])
    keys = [int(item.id.removeprefix("e")) for item in items if item.kind == "episode"]
    for episode in episodes.by_keys(tx, scope.room, scope.member, keys):
        sources[episode.id] = stored_corrections.corrected_between(
            tx, scope.room, episode.first_position, episode.last_position
        )
    return sources, remembered


def _newer_facts(tx: Tx, scope: Scope, keys: Collection[int]) -> dict[int, list[Recalled]]:
    """For each of these messages that stated a fact since superseded, the facts that hold now."""
    replacing = fact_sources.replacing(tx, scope.room, keys)
    current = facts.by_keys(tx, scope.room, set[int]().union(*replacing.values()))
    speakers = facts.speakers(tx, scope.room, {fact.person for fact in current})
    items = {
        fact.key: Recalled(
            kind="fact", id=fact.id, text=fact.text, author=speakers.get(fact.person), at=fact.said_at, score=0
        )
        for fact in current
    }
    return {key: [items[each] for each in newer] for key, newer in replacing.items()}
