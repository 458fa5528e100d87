"""The card as it stands now. The prompt and `card()` both show exactly these quotations."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta, tzinfo
from typing import NamedTuple

from akira.language.caches import of_text
from akira.language.dates import periods, relative_days
from akira.language.reading import read
from akira.memory import changes, facts
from akira.memory.card.writer import LIKELY, LONGEST_LINE, SIGNALS, SURE, of_messages, overlap
from akira.memory.quoting import clipped
from akira.memory.services import Services
from akira.state.errors import InputError
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.memories import FOR_GOOD, StoredCardLine
from akira.state.views import CardKind, CardLine
from akira.storage import excerpts, memories
from akira.storage.excerpts import Excerpt
from akira.storage.sql import Tx

SHARES: dict[CardKind, int] = {"address": 200, "instruction": 1100, "limit": 700, "relation": 300, "promise": 300}
"""The characters that each kind may take, served in this order."""
MOST_READ: dict[CardKind, int] = {"address": 6, "instruction": 30, "limit": 20, "relation": 8, "promise": 12}
"""More than its share can hold, so that a long chat's card costs no more than a short one's."""
BY_THE_OPERATOR = 1e12
"""Added to a line's weight, so that it comes before any other of its kind."""
LENGTH = 2000
LINE_OVERHEAD = 25
FROM_EACH_OTHER_MEMBER = 3
FROM_OTHER_MEMBERS = 6
PROMISE_LASTS = timedelta(days=14)
"""Where it names no day."""
AT_ONCE = timedelta(minutes=5)
EVERYONES_READ = 200

_CLAUSE_END = re.compile(r"(?<=[,;.!?])\s+|\s+(?=(?:and|but|e|mas)\s)")


class ShownLine(NamedTuple):
    line: StoredCardLine
    text: str
    """The line less what its author has since changed, and then their correction of it."""
    sources: list[Excerpt]


def candidates(tx: Tx, room: int, person: int) -> list[StoredCardLine]:
    """The person's own lines that could have a place on their card."""
    return memories.weightiest(tx, room, StoredCardLine, person, MOST_READ)


def quotations(tx: Tx, scope: Scope, now: datetime) -> list[ShownLine]:
    """Oldest first. They depend on no question, so a provider can cache them."""
    found = candidates(tx, scope.room, scope.person)
    if scope.in_group and scope.member == WHOLE_ROOM and scope.profile.group_instructions:
        everyones = memories.pinned(tx, scope.room, StoredCardLine, WHOLE_ROOM, EVERYONES_READ)
        found += [line for line in everyones if line.person != scope.person]
    lines = _fitting([line for line in found if not _is_past(line, now, scope.profile.zone)], scope.person)
    keys = {line.message for line in lines}
    corrected, replaced = changes.corrections(tx, keys), changes.replaced_facts(tx, scope.room, keys)
    said = excerpts.by_keys(tx, scope, keys.union(*corrected.values()))
    shown = []
    for line in (line for line in lines if line.message in said):
        outdated = [fact.value for source, fact in replaced.get(line.message, ()) if source.overlaps(line.span)]
        later = [said[key] for key in sorted(corrected.get(line.message, set()) - keys) if key in said]
        later = [each for each in later if _corrects(each, line)][-1:]
        if text := _without(line, outdated):
            text = " / ".join([text, *(clipped(each.text, LONGEST_LINE) for each in later)])
            shown.append(ShownLine(line, text, [said[line.message], *later]))
    return shown


def listed(services: Services, tx: Tx, scope: Scope) -> list[CardLine]:
    return [
        CardLine(
            id=line.id,
            kind=line.kind,
            text=text,
            author=sources[0].speaker,
            said_at=line.said_at,
            sources=tuple(each.id for each in sources),
            origin=line.origin,
        )
        for line, text, sources in quotations(tx, scope, services.now())
    ]


def edit(services: Services, tx: Tx, scope: Scope, line_id: str, text: str | None) -> None:
    """The operator's correction of a line, or with no text its removal. Its facts follow, and its message stays."""
    line = next((each.line for each in quotations(tx, scope, services.now()) if each.line.id == line_id), None)
    if line is None:
        raise InputError("line_id: this conversation's card has no such line")
    if text:
        memories.save(tx, replace(line, text=text, origin="operator", weight=line.weight + BY_THE_OPERATOR))
    else:
        retire(tx, line)
    facts.correct(services, tx, scope, line, text or "")


def add_note(tx: Tx, scope: Scope, note: Entry) -> StoredCardLine:
    """The operator's own line, which is the whole of the message `note`."""
    for drawn in of_messages(tx, scope.room, [note.key]):
        retire(tx, drawn)
    line = StoredCardLine(
        person=scope.person,
        kind="instruction",
        slot="instruction",
        text=note.text,
        said_at=note.sent_at,
        message=note.key,
        span=(0, len(note.text)),
        origin="operator",
        by_bot=True,
        weight=BY_THE_OPERATOR,
    )
    return memories.add(tx, scope.room, line, [line.source])


def retire(tx: Tx, line: StoredCardLine) -> None:
    """It keeps its row, so that rebuilding does not draw it from its message again."""
    memories.save(tx, replace(line, text="", replaced_by=FOR_GOOD))


def _fitting(lines: Sequence[StoredCardLine], asker: int) -> list[StoredCardLine]:
    # The asker's own lines come first, so that other members cannot crowd them out.
    ranked = sorted(lines, key=lambda each: (each.person == asker, each.weight, each.key))
    chosen, left, others = [], LENGTH, Counter[int]()
    for kind, share in SHARES.items():
        for line in (each for each in reversed(ranked) if each.kind == kind):
            size, is_own = len(line.text) + LINE_OVERHEAD, line.person == asker
            has_place = is_own or (others[line.person] < FROM_EACH_OTHER_MEMBER and others.total() < FROM_OTHER_MEMBERS)
            if has_place and (size <= min(share, left) or share == SHARES[kind]):
                chosen.append(line)
                share, left = share - size, left - size
                others[line.person] += not is_own
    return sorted(chosen, key=lambda line: (line.said_at, line.key))


def _corrects(later: Excerpt, line: StoredCardLine) -> bool:
    """Links between corrections are generous. A line takes only its author's, and only on its own subject."""
    is_authors = later.person == line.person and (later.speaker is None) == line.by_bot
    has_figures = all(any(map(str.isdigit, text)) for text in (later.text, line.text))
    is_prompt = later.sent_at - line.said_at <= AT_ONCE
    shared, is_sure = overlap(later.text, line.text), read(later.text).signals["correction"] >= SURE
    return is_authors and (shared >= LIKELY or (is_sure and bool(shared or (is_prompt and has_figures))))


def _is_past(line: StoredCardLine, now: datetime, zone: tzinfo) -> bool:
    if line.kind != "promise" or line.origin == "operator":
        return False
    return now - line.said_at > timedelta(days=366) or now >= _due(line.text, line.said_at, zone)


@of_text(5000)
def _due(text: str, said_at: datetime, zone: tzinfo) -> datetime:
    return max((end for end in _days_named(text, said_at, zone) if end > said_at), default=said_at + PROMISE_LASTS)


def _days_named(text: str, said_at: datetime, zone: tzinfo) -> Iterator[datetime]:
    """The end of each day or period in a text that looks ahead. `periods` looks back, so its readings move on."""
    said_on = said_at.astimezone(zone).date()
    for day in relative_days(text):
        yield datetime.combine(day.meant(said_on) + timedelta(days=1), time(), zone)
    for period in periods(text, said_at, zone):
        if period.yearly:
            yield min(end for _, end in period.spans(said_at, said_at) if end > said_at)
        else:
            yield period.end if period.end > said_at else period.end + timedelta(weeks=1)


def _without(line: StoredCardLine, outdated: Sequence[str]) -> str:
    """The line less the clauses that give these values; nothing if what is left would not have made a line."""
    values, clauses = [set(read(value).terms) for value in outdated], _CLAUSE_END.split(line.text)
    kept = [each for each in clauses if not any(value <= set(read(each).terms) for value in values)]
    if len(kept) == len(clauses):
        return line.text
    is_enough = any(read(text).signals[SIGNALS[line.kind]] >= LIKELY for text in kept)
    return " ".join(each if each in kept else "[…]" for each in clauses) if is_enough else ""
