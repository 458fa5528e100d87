"""Notes in a prompt: the few that bear on this turn, and the digest's log."""

from collections.abc import Sequence
from datetime import datetime

from akira.language.signals import LIKELY
from akira.memory import changes
from akira.memory.context.recalled import RecalledSection
from akira.memory.notes import log
from akira.memory.quoting import data
from akira.memory.recall.messages import Found
from akira.state.journal import Scope
from akira.state.memories import KeySentence
from akira.storage import episodes
from akira.storage.sql import Tx

SHARE = 0.12
"""Of the budget for memory. The rest is for the messages themselves, which are the evidence."""
SHARE_OF_A_SURVEY = 0.3
"""For "what was decided?", "how many times?" and "what did I miss?", which a subject's notes answer best."""
WEAKEST = 0.4
SITTINGS_READ = 60


def offer(tx: Tx, scope: Scope, searches: Sequence[Found], section: RecalledSection, items_kept: int) -> None:
    """Add the best notes that still hold, oldest first, within their share and leaving `items_kept` places."""
    writer, signals = section.writer, [found.inquiry.question.signals for found in searches]
    is_survey = any(max(each["thread"], each["catch_up"]) >= LIKELY for each in signals)
    left = section.bytes_left * (SHARE_OF_A_SURVEY if is_survey or section.is_numbered else SHARE)
    strongest = sorted((hit for found in searches for hit in found.notes), key=lambda hit: -hit.strength)
    hits = {
        hit.note.key: hit
        for hit in strongest
        if (is_survey or hit.strength >= WEAKEST) and not section.has_item(hit.recalled)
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


def digest(tx: Tx, scope: Scope, sentences: list[KeySentence]) -> tuple[str, list[KeySentence]]:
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
