"""What no longer holds: which messages correct which, which items a message has ended, and what came after them.

An old value is never shown without the newer one. Every view asks here.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeVar

from akira.language.reading import read
from akira.memory import facts
from akira.memory.recall import matching
from akira.memory.recall.indexing import analysers
from akira.memory.recall.talk import SILENCE
from akira.state.journal import Entry, Scope
from akira.state.memories import Change, LogLine, Memory, Source, StoredFact
from akira.state.results import Recalled
from akira.storage import journal, memories
from akira.storage.sql import Tx

LIKELY = 0.45
"""A wrong link costs one more line in a prompt, and a missed one an outdated answer. So doubt favours the link."""
LOOKED_BACK = 3
"""Messages before a correction, in which the thing that it does not name may be named."""
LEAD_UP = 0.4
"""What a word of those messages counts for, where one of the correction's own is 1."""
MOST_CORRECTED = 3
RARE = 4
"""Two messages must share as much as one word does that the room has used this seldom."""
NEAR_THE_BEST = 0.6
MOST_USES = 200
TEXT_READ = 400
LONGEST_CHAIN = 6

L = TypeVar("L", bound=LogLine)


def link(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """For messages that are in the journal and the index already."""
    for entry in entries:
        signals = read(entry.text).signals
        if entry.is_evidence and max(signals["correction"], signals["retraction"]) >= LIKELY:
            correct(tx, scope.room, entry, _corrected(tx, replace(scope, person=entry.person), entry))


def correct(tx: Tx, room: int, entry: Entry, corrected: Collection[int]) -> None:
    """From now on these messages are shown only with `entry`. Doing it twice adds nothing."""
    known = memories.corrections(tx, corrected)
    if new := [key for key in corrected if entry.key not in known.get(key, ())]:
        _add_change(tx, room, entry, new)


def end(tx: Tx, room: int, entry: Entry, items: Collection[Memory]) -> None:
    """The items hold no longer, unless `entry` is removed."""
    if items:
        memories.replace(tx, items, _add_change(tx, room, entry, ()))


def replaced_facts(tx: Tx, room: int, keys: Collection[int]) -> dict[int, list[tuple[Source, StoredFact]]]:
    """For each of these messages that stated a fact which has since been replaced: where it did, and the fact."""
    found: dict[int, list[tuple[Source, StoredFact]]] = {}
    for source, fact in memories.from_messages(tx, room, StoredFact, keys, only_replaced=True):
        found.setdefault(source.message or 0, []).append((source, fact))
    return found


def newer_facts(tx: Tx, room: int, keys: Collection[int]) -> dict[int, list[Recalled]]:
    """For each such message, the facts that hold now in their place."""
    slots = {key: {(old.person, old.slot) for _, old in some} for key, some in replaced_facts(tx, room, keys).items()}
    current = {slot: facts.current_in(tx, room, *slot) for slot in set[tuple[int, str]]().union(*slots.values())}
    shown = iter(facts.recalled(tx, room, [(0, fact) for some in current.values() for fact in some]))
    newer = {slot: [next(shown) for _ in some] for slot, some in current.items()}
    return {key: [fact for slot in sorted(some) for fact in newer[slot]] for key, some in slots.items()}


def still_true(tx: Tx, room: int, notes: Sequence[L]) -> list[L]:
    """Those that may be shown by themselves: no later note, message or fact has changed what they say."""
    cited = memories.sources(tx, [note.key for note in notes], "cites")
    keys = {key for each in cited.values() for key in each}
    corrected, outdated = memories.corrections(tx, keys), replaced_facts(tx, room, keys)
    return [
        note
        for note in notes
        if note.is_current
        and not any(key in outdated or set(corrected.get(key, ())) - set(cited[note.key]) for key in cited[note.key])
    ]


def corrections(tx: Tx, keys: Collection[int]) -> dict[int, set[int]]:
    """For each of these messages that was corrected: its corrections, and theirs in turn."""
    links: dict[int, list[int]] = {}
    new = set(keys)
    for _ in range(LONGEST_CHAIN):
        found = memories.corrections(tx, new)
        links |= found
        if not (new := {key for later in found.values() for key in later if key not in links and key not in keys}):
            break
    return {key: _reached(key, links) for key in keys if key in links}


def _add_change(tx: Tx, room: int, entry: Entry, corrected: Collection[int]) -> Change:
    sources = [Source(entry.key), *(Source(key, "corrects") for key in corrected)]
    return memories.add(tx, room, Change(person=entry.person, said_at=entry.sent_at), sources)


def _reached(start: int, links: dict[int, list[int]]) -> set[int]:
    reached, waiting = set[int](), [start]
    while waiting:
        new = set(links.get(waiting.pop(), ())) - reached
        reached |= new
        waiting += new
    return reached - {start}


def _corrected(tx: Tx, scope: Scope, entry: Entry) -> set[int]:
    """What it quotes, its sender's last statement and the reply to that, and earlier uses of its rare words."""
    lead_up = journal.lead_up(tx, scope, entry, LOOKED_BACK)
    lead_up = [each for each in lead_up if (entry.sent_at - each.sent_at).total_seconds() <= SILENCE]
    told = [each for each in lead_up if not read(each.text).is_question and read(each.text).terms]
    own = [each for each in told if each.person == entry.person][-2:] or told[-1:]
    found = {each.key for each in own} | ({entry.quoted} if entry.quoted else set())
    alike = journal.at_positions(tx, scope, _alike(tx, scope, entry, lead_up))
    # A figure can only correct a figure, and a question states nothing to correct.
    alike = [each for each in alike if _has_figure(each) >= _has_figure(entry) and not read(each.text).is_question]
    return found | {each.key for each in alike if each.sent_at <= entry.sent_at}


def _has_figure(entry: Entry) -> bool:
    return any(map(str.isdigit, entry.text))


def _alike(tx: Tx, scope: Scope, entry: Entry, lead_up: Sequence[Entry]) -> list[int]:
    """The positions of the messages that share the most with the correction and what led up to it."""
    using, last = analysers(tx, scope)[0], journal.head(tx, scope.room).position
    weights = {term: LEAD_UP for each in lead_up for term in using.terms(each.text[:TEXT_READ])}
    weights |= dict.fromkeys(using.terms(entry.text[:TEXT_READ]), 1.0)
    scores: Counter[int] = Counter()
    for term, postings in matching.postings(tx, scope, weights, last).items():
        if (uses := len(postings.positions)) <= MOST_USES:
            scores.update(dict.fromkeys(postings.positions.tolist(), weights[term] * matching.rarity(uses - 1, last)))
    first = min((each.position for each in lead_up), default=entry.position)
    best = Counter({position: score for position, score in scores.items() if position < first}).most_common(
        MOST_CORRECTED
    )
    return [
        position for position, score in best if score >= max(matching.rarity(RARE, last), NEAR_THE_BEST * best[0][1])
    ]
