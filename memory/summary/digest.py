"""The rolling digest of what has left the verbatim messages.

Messages are folded in as key sentences by the transaction that stores them, so that a slow or failing model leaves no
gap. Where a model has read them, a prompt shows its notes in their place: see memory/notes/log.py.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from akira.language import stopwords, words
from akira.language.reading import read
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.memory.summary.words import social_words
from akira.state.journal import WHOLE_ROOM, Entry, Line, Scope, from_line, time_of, to_line
from akira.state.memories import KeySentence, span_in
from akira.storage import journal, memories, summaries
from akira.storage.sql import Tx

LONGEST_SENTENCE = 160
SHORTEST_SENTENCE = 60
SENTENCES_LENGTH = 700
"""Characters of key sentences that a digest keeps."""
RECENT_LENGTH = 900
"""Characters shared among the messages that are not folded yet."""
LINE_OVERHEAD = 12
LOOKED_AT = 600
REBUILT_FROM = 200

FULL_WEIGHT_WORDS = 8
BOT_WEIGHT = 0.5
NEW_TOPIC_WEIGHT = 1.5
FADING = 0.8
"""What is left of a sentence's weight after each fold."""


def earlier(services: Services, tx: Tx, scope: Scope, older: Sequence[Line], *, folded: bool) -> list[KeySentence]:
    """The `folded` sentences, and one of each `older` message not folded yet."""
    settings = services.settings
    if settings.window_size <= settings.verbatim_size + settings.digest_every:
        # So small a window lets go of messages before they are folded.
        latest = journal.latest(tx, scope, settings.verbatim_size + settings.digest_every + 1)
        older = [to_line(entry) for entry in latest[: -settings.verbatim_size]]
    if not older:
        return []
    digest = summaries.load_digest(tx, scope)
    recent = [from_line(each) for each in older if not digest.covers(time_of(each), each["position"])]
    length = min(max(RECENT_LENGTH // max(len(recent), 1), SHORTEST_SENTENCE), LONGEST_SENTENCE)
    return [*(_folded(tx, scope) if folded else ()), *_key_sentences(scope, recent, length)]


def schedule_digest(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> None:
    """For each stored batch: fold what has left the verbatim messages, if there is enough of it."""
    if imported := [entry for entry in entries if entry.origin == "import"]:
        # An import bypasses the rule pass. Summaries that it has overtaken are rebuilt when next needed.
        people = {entry.person for entry in imported}
        summaries.drop_older(tx, scope.room, people, max(entry.sent_at for entry in imported))
    every, verbatim = services.settings.digest_every, services.settings.verbatim_size
    if scope.member == WHOLE_ROOM:
        if any(entry.position > verbatim and (entry.position - verbatim) % every == 0 for entry in entries):
            _fold(services, tx, scope)
        return
    for person in sorted({entry.person for entry in entries}):
        own = replace(scope, person=person)
        digest = summaries.load_digest(tx, own)
        due = every if digest.seen else every + verbatim
        if summaries.count_own(tx, own, digest.seen, due) == due:
            _fold(services, tx, own)


def _folded(tx: Tx, scope: Scope) -> list[KeySentence]:
    return memories.pinned(tx, scope.room, KeySentence, scope.member, SENTENCES_LENGTH // LINE_OVERHEAD)


def _fold(services: Services, tx: Tx, scope: Scope) -> None:
    digest, settings = summaries.load_digest(tx, scope), services.settings
    reach = 2 * settings.digest_every
    latest = journal.latest(tx, scope, settings.verbatim_size + (reach if digest.seen else max(reach, REBUILT_FROM)))
    leaving = latest[: -settings.verbatim_size]
    if not leaving:
        return
    stretch = [entry for entry in leaving if not digest.covers(entry.sent_at, entry.position)]
    older = [replace(each, weight=round(each.weight * FADING, 2)) for each in _folded(tx, scope)]
    kept = _weightiest([*older, *_key_sentences(scope, stretch, LONGEST_SENTENCE)])
    memories.remove(tx, [each.key for each in older if each not in kept])
    memories.save(tx, *(each for each in kept if each.key))
    for fresh in (each for each in kept if not each.key):
        memories.add(tx, scope.room, fresh, [fresh.source])
    digest.seen = journal.head(tx, scope.room).position
    digest.through = leaving[-1].sent_at, leaving[-1].position
    summaries.save_digest(tx, scope, digest)


def _key_sentences(scope: Scope, entries: Iterable[Entry], length: int) -> list[KeySentence]:
    found = []
    for entry in entries:
        text = entry.text[:LOOKED_AT]
        if len(text) > length:
            sentences = (text[start:end] for start, end in read(text).sentences)
            text = max(sentences, key=lambda each: min(_content(each), FULL_WEIGHT_WORDS), default="")
        if entry.is_evidence and (content := _content(text)):
            weight = min(content, FULL_WEIGHT_WORDS) * (BOT_WEIGHT if entry.role == "assistant" else 1)
            weight *= NEW_TOPIC_WEIGHT if entry.topic_changed else 1
            found.append(
                KeySentence(
                    message=entry.key,
                    person=entry.person,
                    member=scope.member,
                    span=span_in(entry.text, text.strip()),
                    said_at=entry.sent_at,
                    pinned=True,
                    kind=entry.kind,
                    speaker=entry.speaker,
                    text=clipped(text.strip(), length),
                    weight=weight,
                )
            )
    return found


def _weightiest(sentences: list[KeySentence]) -> list[KeySentence]:
    """Those that fit in the digest, in their order, and of a repeated one only the last."""
    distinct = list({(each.speaker, each.text): each for each in sentences}.values())
    kept, room = set(), SENTENCES_LENGTH
    for sentence in sorted(distinct, key=lambda each: (each.weight, each.said_at), reverse=True):
        if (size := len(sentence.text) + len(sentence.speaker or "") + LINE_OVERHEAD) <= room:
            kept.add(sentence.message)
            room -= size
    return [each for each in distinct if each.message in kept]


def _content(text: str) -> int:
    return len(set(words(text)) - _filler())


@cache
def _filler() -> frozenset[str]:
    return stopwords() | social_words()
