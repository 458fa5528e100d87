"""Reads what a search found, with all that must be shown beside it: an old value never goes without the newer one."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from akira.language.signals import LIKELY
from akira.memory import changes
from akira.memory.context.hits import Hit
from akira.memory.context.lines import Cutter, RecalledSection, item_line
from akira.memory.notes import log
from akira.memory.quoting import data
from akira.memory.recall.messages import Found
from akira.state.journal import Scope
from akira.state.memories import KeySentence, StoredFact
from akira.state.results import Recalled
from akira.storage import episodes, excerpts, memories
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

LEFT_TO_MESSAGES = 0.5
"""The share of the budget that the other kinds may not take."""
PASSAGES = (4, 2, 2)
"""How many passages of a long message are shown, by its rank. Those after these get one."""


def fill(
    tx: Tx,
    scope: Scope,
    section: RecalledSection,
    searches: Sequence[Found],
    hits: Sequence[Hit],
    others: Sequence[Recalled],
    *,
    with_notes: bool = True,
) -> list[Hit]:
    """Offer the section the other kinds, and then the hits in their order. Gives the hits that did not fit."""
    evidence = Evidence(tx, scope, {key for hit in hits for key in hit.keys}, others)
    cutter = Cutter(tx, scope, searches, evidence.messages.values())
    bytes_kept, items_kept = section.bytes_left * LEFT_TO_MESSAGES, int(section.items_left * LEFT_TO_MESSAGES)
    for item in others:
        line = evidence.line(item, section)
        kept = bytes_kept if any(hit.has_words for hit in hits) or item.kind != "knowledge" else 0
        if section.items_left > items_kept and section.bytes_left - len(line.encode()) > kept:
            later, newer = evidence.with_newer(evidence.correcting(item), item.score, section)
            section.take([cutter.cut(each, 1) for each in later], {item: line, **newer}, item.score)
    if with_notes:
        offer_notes(tx, scope, searches, section, items_kept)

    stated, left_out = {item.text for item in section.items if item.kind == "fact"}, []
    for rank, hit in enumerate(hits):
        count, first = PASSAGES[rank] if rank < len(PASSAGES) else 1, hit.keys[0]
        for wanted in dict.fromkeys([evidence.with_quoted(hit.keys), hit.keys if hit.is_whole else (first,)]):
            said, newer = evidence.with_newer(wanted, hit.score, section)
            said = [each for each in said if section.is_numbered or each.text not in stated]
            if section.take([cutter.cut(each, count if each.key == first else 1) for each in said], newer, hit.score):
                break
        else:
            left_out.append(hit)
    return left_out


class Evidence:
    """Reads, in a few queries, these messages and those that they quote or that correct them."""

    def __init__(self, tx: Tx, scope: Scope, keys: Collection[int], others: Sequence[Recalled] = ()) -> None:
        self._sources, self._remembered = _sources(tx, scope, others)
        self.messages = read = excerpts.by_keys(tx, scope, keys)
        quoted = {each.quoted for each in read.values() if each.quoted}
        self._corrected = changes.corrections(tx, quoted.union(read, *self._sources.values()))
        read |= excerpts.by_keys(tx, scope, quoted.union(*self._corrected.values()) - read.keys())
        self._newer_facts = changes.newer_facts(tx, scope.room, read)

    def line(self, item: Recalled, section: RecalledSection) -> str:
        return item_line(item, section.writer.wording, remembered=item.id in self._remembered)

    def correcting(self, item: Recalled) -> list[int]:
        """The messages that corrected those behind a fact or an episode."""
        sources = self._sources.get(item.id, set())
        return sorted({later for key in sources for later in self._corrected.get(key, ())} - sources)

    def with_quoted(self, keys: Sequence[int]) -> tuple[int, ...]:
        return (*keys, *(quoted for key in keys if key in self.messages and (quoted := self.messages[key].quoted)))

    def with_newer(
        self, keys: Iterable[int], score: float, section: RecalledSection
    ) -> tuple[list[Excerpt], dict[Recalled, str]]:
        """These messages and their corrections, less those shown already; and the facts that replaced theirs."""
        together = dict.fromkeys(each for key in keys for each in (key, *sorted(self._corrected.get(key, ()))))
        new = [key for key in together if not section.has(key)]
        said = [each for each in map(self.messages.get, new) if each and each.text]
        newer = [replace(fact, score=score) for each in said for fact in self._newer_facts.get(each.key, ())]
        return said, {fact: self.line(fact, section) for fact in newer}


def _sources(tx: Tx, scope: Scope, items: Sequence[Recalled]) -> tuple[dict[str, set[int]], set[str]]:
    """By item id, the messages behind it that matter here; and the ids of the facts that `remember` stored."""
    stated = memories.by_ids(tx, scope.room, StoredFact, [item.id for item in items if item.kind == "fact"])
    said = memories.sources(tx, [fact.key for fact in stated], "states")
    sources = {fact.id: set(said[fact.key]) for fact in stated}
    keys = [int(item.id.removeprefix("e")) for item in items if item.kind == "episode"]
    for episode in episodes.by_keys(tx, scope.room, scope.member, keys):
        sources[episode.id] = memories.corrected_between(tx, scope.room, episode.first_position, episode.last_position)
    return sources, {fact.id for fact in stated if fact.origin == "manual"}


SHARE_OF_NOTES = 0.12
"""Of the budget for memory. The rest is for the messages themselves, which are the evidence."""
SHARE_OF_A_SURVEY = 0.3
"""For "what was decided?", "how many times?" and "what did I miss?", which a subject's notes answer best."""
WEAKEST_NOTE = 0.4
SITTINGS_READ = 60


def offer_notes(tx: Tx, scope: Scope, searches: Sequence[Found], section: RecalledSection, items_kept: int) -> None:
    """Add the best notes that still hold, oldest first, within their share and leaving `items_kept` places."""
    writer, signals = section.writer, [found.inquiry.question.signals for found in searches]
    is_survey = any(max(each["thread"], each["catch_up"]) >= LIKELY for each in signals)
    left = section.bytes_left * (SHARE_OF_A_SURVEY if is_survey or section.is_numbered else SHARE_OF_NOTES)
    strongest = sorted((hit for found in searches for hit in found.notes), key=lambda hit: -hit.strength)
    hits = {
        hit.note.key: hit
        for hit in strongest
        if (is_survey or hit.strength >= WEAKEST_NOTE) and not section.has_item(hit.recalled)
    }
    if not hits:
        return
    chosen: list[tuple[datetime, int, str]] = []
    for note in changes.still_true(tx, scope.room, [hit.note for hit in hits.values()]):
        source = writer.label(note.person if note.author else None)
        line = f"- {writer.wording.day(note.said_at)}, noted from {source}: {data(note.text)}"
        if (left := left - len(line.encode())) < 0 or section.items_left - len(chosen) <= items_kept:
            break
        chosen.append((note.said_at, note.key, line))
    section.take([], {hits[key].recalled: line for _, key, line in sorted(chosen)}, 0)


def logged_notes(tx: Tx, scope: Scope, sentences: list[KeySentence]) -> tuple[str, list[KeySentence]]:
    """The log of notes, and the key sentences of the talk that no model has read."""
    logged = log.shown(tx, scope)
    if not logged:
        return "", sentences
    newest = logged[-1].said_at
    read = [
        (each.started_at, each.ended_at if each.mined_to >= each.last_position else min(each.ended_at, newest))
        for each in episodes.latest(tx, scope.room, scope.member, SITTINGS_READ)
        if each.mined_to
    ]
    unread = [each for each in sentences if not any(start <= each.said_at <= end for start, end in read)]
    return "\n".join(["Noted:", *(log.text_of(line, scope) for line in logged)]), unread
