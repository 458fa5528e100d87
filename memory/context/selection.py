"""Filling the budget for memory by rank."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from akira.language.passages import LONGEST, passages
from akira.memory.context import corrections
from akira.memory.context.lines import Said, Writer, item_line
from akira.memory.context.queries import Asking
from akira.memory.recall import matching, messages, searching, similarity
from akira.memory.recall.indexing import Trait
from akira.memory.recall.messages import Found, Query
from akira.memory.recall.talk import Flags
from akira.memory.services import Services
from akira.state.facts import fact_key
from akira.state.journal import Scope
from akira.state.results import Recalled
from akira.storage import excerpts, fact_sources
from akira.storage import facts as stored_facts
from akira.storage.directory import Member
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

MOST_OF_A_KIND = {"fact": 12, "knowledge": 12, "episode": 3}
OTHER_KINDS_SHARE = 0.5
NOISE = -8.5
"""Log odds below which a message is not worth its place."""
NOISE_IF_UNRELATED = -7.0
"""The same for one that nothing ties to a personal question, but that is the sort to hold an answer."""
SURE_WITHIN = 2.0
"""How far behind the best a message may be, to be quoted with no model."""
LIKELY = 0.5
PRICE_OF_LENGTH = 0.8
"""At 1, messages would be taken strictly by their chance for each byte."""
BEST_HITS = 8
"""So many come with their whole exchange, and with more than one passage."""
PASSAGES_OF_A_BEST_HIT = 2
LINE_BYTES = 24
"""What a speaker's name and a share of a day's heading take, roughly."""
NEAREST_PASSAGE = 4.0
"""What it counts for a passage to be the nearest in meaning: about as much as one rare word."""
CUT = "[…]"


class Selection:
    def __init__(
        self, services: Services, tx: Tx, scope: Scope, writer: Writer, budget: int, in_view: Collection[int]
    ) -> None:
        """`budget` is in bytes. `in_view` has the keys of the messages that the prompt shows anyway."""
        self._services, self._tx, self._scope, self._writer = services, tx, scope, writer
        self._bytes_left, self._in_view = budget, in_view
        limit = services.settings.recall_limit
        self._items_left = budget if limit is None else limit
        self._items: list[Recalled] = []
        self._item_lines: dict[str, str] = {}
        self._said: dict[int, Said] = {}
        self._days: set[str] = set()

    @property
    def items(self) -> list[Recalled]:
        """Best first."""
        return sorted(self._items, key=lambda item: -item.score)

    @property
    def keys(self) -> list[int]:
        """Those of the messages among `items`, in the same order."""
        by_id = dict(zip((item.id for item in self._items if item.kind == "message"), self._said, strict=True))
        return [by_id[item.id] for item in self.items if item.kind == "message"]

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self._writer.dated(self._said.values()), *self._item_lines.values()]))

    def fill(self, asking: Asking, members: Sequence[Member], *, surely: bool = False) -> None:
        """`surely` is for quoting to a person, who unlike a model cannot be left to pass over what does not fit."""
        if not asking.recalls or self._bytes_left <= 0:
            return
        self._add_other_kinds(asking)
        query = asking.query(self._tx, members, self._in_view)
        if found := messages.rank(self._tx, self._scope, query):
            self._add_messages(found, query, _sure(found) if surely else _above_noise(found))

    def _add_other_kinds(self, asking: Asking) -> None:
        """Facts, knowledge and the episodes that were asked for. They leave half of the budget to messages."""
        limit = max(MOST_OF_A_KIND.values())
        found = searching.other_kinds(self._services, self._tx, self._scope, asking.with_subject, limit, asking.vector)
        ranked = sorted(found, key=lambda item: -item.score)
        ranked = [item for item in ranked if item.kind != "episode" or item.score >= searching.ASKED_FOR]
        by_operator = self._stored_by_operator(ranked)
        bytes_kept, items_kept = (
            self._bytes_left * (1 - OTHER_KINDS_SHARE),
            int(self._items_left * (1 - OTHER_KINDS_SHARE)),
        )
        places = dict(MOST_OF_A_KIND)
        for item in ranked:
            line = item_line(item, self._writer.wording, stored_by_operator=item.id in by_operator)
            if (
                places[item.kind]
                and self._items_left > items_kept
                and self._bytes_left - len(line.encode()) > bytes_kept
            ):
                places[item.kind] -= 1
                self._take([], {}, [(item, line)])

    def _stored_by_operator(self, items: Sequence[Recalled]) -> set[str]:
        keys = [fact_key(item.id) or 0 for item in items if item.kind == "fact"]
        return {fact.id for fact in stored_facts.by_keys(self._tx, self._scope.room, keys) if fact.origin == "manual"}

    def _add_messages(self, found: Found, query: Query, wanted: Flags) -> None:
        tx, scope, lines = self._tx, self._scope, found.ranking.talk.lines
        groups = list(self._groups(found, wanted))
        places = [place for group in groups for place in group]
        keys = dict(zip(places, lines["key"][places].tolist(), strict=True))
        read = excerpts.by_keys(tx, scope, set(keys.values()))
        quoted = {each.quoted for each in read.values() if each.quoted}
        corrected = corrections.of(tx, scope, {*read, *quoted})
        read |= excerpts.by_keys(tx, scope, quoted.union(*corrected.values()) - read.keys())
        newer_facts = self._newer_facts(read)
        scores = searching.score(found.ranking.odds[[group[0] for group in groups]]).tolist()
        timeless = {
            keys[place] for place in np.array(places, int)[~found.ranking.talk.traits[Trait.TIME, places]].tolist()
        }
        cutter = _Cutter(tx, scope, found, query, read)
        stated = {item.text for item in self._items if item.kind == "fact"}
        for rank, (group, score) in enumerate(zip(groups, scores, strict=True)):
            exchange = [keys[place] for place in group]
            exchange += [read[key].quoted or 0 for key in exchange if key in read]
            # An old value never comes without the newer one: they fit together, or neither is shown.
            for some in (exchange, exchange[:1]) if len(exchange) > 1 else (exchange,):
                together = dict.fromkeys([*some, *(later for key in some for later in sorted(corrected.get(key, ())))])
                new = [
                    read[key] for key in together if key in read and key not in self._said and key not in self._in_view
                ]
                shown = [
                    cutter.cut(each, is_best=rank < BEST_HITS and each.key == exchange[0])
                    for each in new
                    if each.text not in stated and each.text
                ]
                if self._take(
                    shown, timeless, [pair for each in shown for pair in newer_facts.get(each.key, ())], score
                ):
                    break

    def _groups(self, found: Found, wanted: Flags) -> Iterator[list[int]]:
        """The places of the lines worth reading, best first, each followed by the rest of its exchange."""
        ranking, talk = found.ranking, found.ranking.talk
        places = np.flatnonzero(wanted & ~found.hidden & ~ranking.signals["echo"].astype(bool))
        sizes = np.minimum(talk.lines["size"][places], LONGEST) + LINE_BYTES
        order = np.argsort(PRICE_OF_LENGTH * np.log(sizes) - ranking.odds[places], kind="stable")
        count = min(np.cumsum(sizes[order], dtype=int).searchsorted(self._bytes_left) + BEST_HITS, 2 * self._items_left)
        for rank, place in enumerate(places[order[:count]].tolist()):
            yield [place, *talk.exchange(place)] if rank < BEST_HITS else [place]

    def _newer_facts(self, keys: Collection[int]) -> dict[int, list[tuple[Recalled, str]]]:
        """For each message that stated a fact since superseded, the facts that hold now."""
        replacing = fact_sources.replacing(self._tx, self._scope.room, keys)
        current = stored_facts.by_keys(self._tx, self._scope.room, set[int]().union(*replacing.values()))
        speakers = stored_facts.speakers(self._tx, self._scope.room, {fact.person for fact in current})
        items = {
            fact.key: Recalled(
                kind="fact", id=fact.id, text=fact.text, author=speakers.get(fact.person), at=fact.said_at, score=0
            )
            for fact in current
        }
        return {
            key: [(items[each], item_line(items[each], self._writer.wording)) for each in newer]
            for key, newer in replacing.items()
        }

    def _take(
        self,
        shown: Sequence[Excerpt],
        timeless: Collection[int],
        others: Sequence[tuple[Recalled, str]],
        score: float = 0,
    ) -> bool:
        """Add all of these messages and other items, or none, and say which it was."""
        said = [
            self._writer.said(
                each.key,
                each.person if each.speaker else None,
                each.text,
                each.sent_at,
                forwarded=each.forwarded,
                timely=each.key not in timeless,
            )
            for each in shown
        ]
        new = {item.id: (item, line) for item, line in others if item.id not in self._item_lines}
        days = {self._writer.wording.day(each.at) for each in said} - self._days
        size = sum(
            len(line.encode()) + 1
            for line in (*(each.line for each in said), *(line for _, line in new.values()), *days)
        )
        if size > self._bytes_left or len(said) + len(new) > self._items_left:
            return False
        self._bytes_left, self._items_left = self._bytes_left - size, self._items_left - len(said) - len(new)
        self._days |= days
        self._said |= {each.key: each for each in said}
        self._item_lines |= {key: line for key, (_, line) in new.items()}
        self._items += [
            Recalled(kind="message", id=each.id, text=each.text, author=each.speaker, at=each.sent_at, score=score)
            for each in shown
        ]
        self._items += [replace(item, score=item.score or score) for item, _ in new.values()]
        return True


def _above_noise(found: Found) -> Flags:
    ranking, question = found.ranking, found.inquiry.question
    is_personal = (
        question.about_asker or question.asks_memory or question.signals["advice"] > LIKELY or ranking.related.any()
    )
    above: Flags = ranking.odds > np.where(ranking.related, NOISE, NOISE_IF_UNRELATED if is_personal else np.inf)
    return above


def _sure(found: Found) -> Flags:
    ranking = found.ranking
    return ranking.related & (
        ranking.odds > ranking.odds.max(where=ranking.related & ~found.hidden, initial=NOISE) - SURE_WITHIN
    )


class _Cutter:
    """Cuts a long message to the passages that best answer the question."""

    def __init__(self, tx: Tx, scope: Scope, found: Found, query: Query, read: dict[int, Excerpt]) -> None:
        self._analyser, inquiry = query.analyser, found.inquiry
        self._rarities = {
            term: inquiry.question.weights.get(term, 1) * matching.rarity(uses, inquiry.messages)
            for term, uses in inquiry.matches.uses.items()
        }
        long = [key for key, each in read.items() if len(each.text) > LONGEST]
        self._nearest = similarity.nearest_passages(tx, scope, query.vector, long)

    def cut(self, excerpt: Excerpt, *, is_best: bool) -> Excerpt:
        if len(excerpt.text) <= LONGEST or len(parts := passages(excerpt.text)) == 1:
            return excerpt
        scores = [sum(self._rarities.get(term, 0) for term in set(self._analyser.terms(part))) for part in parts]
        if (nearest := self._nearest.get(excerpt.key)) is not None and nearest < len(parts):
            scores[nearest] += NEAREST_PASSAGE
        best = sorted(range(len(parts)), key=lambda place: -scores[place])[: PASSAGES_OF_A_BEST_HIT if is_best else 1]
        pieces = [
            parts[place] if place in best else f"{CUT} "
            for place in range(len(parts))
            if place in best or place - 1 in best or not place
        ]
        return excerpt._replace(text="".join(pieces).strip())
