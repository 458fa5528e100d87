"""A room's messages as the inspector shows them, from any point."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from akira.language import fold
from akira.memory.context import quotes
from akira.memory.quoting import clipped
from akira.state.journal import Entry, Role, Scope
from akira.storage import browsing, directory, journal
from akira.storage.sql import Tx

PAGE = 60
QUOTE_LENGTH = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Quoted:
    id: str | None
    """None where the quoted message is not in the room's history."""
    author: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Line:
    id: str
    role: Role
    user: str | None
    """Whose exchange it is: the sender, or the user whom the bot answered."""
    name: str | None
    has_namesake: bool
    text: str
    kind: str
    sent_at: datetime
    topic: str | None
    forwarded: bool
    quoted: Quoted | None
    answered: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    lines: list[Line]
    """Oldest first."""
    has_earlier: bool = False
    has_later: bool = False
    target: str | None = None
    """The id of the message that was asked for."""


def before(tx: Tx, scope: Scope, entry: Entry | None) -> Page:
    """With no entry, the latest messages."""
    found = journal.latest(tx, scope, PAGE + 1, entry)
    return Page(lines=lines(tx, scope, found[-PAGE:]), has_earlier=len(found) > PAGE, has_later=entry is not None)


def after(tx: Tx, scope: Scope, entry: Entry) -> Page:
    found = browsing.later(tx, scope, PAGE + 1, entry.sent_at, entry.position)
    return Page(lines=lines(tx, scope, found[:PAGE]), has_earlier=True, has_later=len(found) > PAGE)


def around(tx: Tx, scope: Scope, entry: Entry) -> Page:
    half = PAGE // 2
    earlier = journal.latest(tx, scope, half + 1, entry)
    later = browsing.later(tx, scope, half + 1, entry.sent_at, entry.position)
    shown = lines(tx, scope, [*earlier[-half:], entry, *later[:half]])
    return Page(lines=shown, has_earlier=len(earlier) > half, has_later=len(later) > half, target=entry.id)


def at(tx: Tx, scope: Scope, moment: datetime) -> Page:
    """Around the first message from that time on, or else the room's last."""
    nearest = browsing.later(tx, scope, 1, moment) or journal.latest(tx, scope, 1)
    return around(tx, scope, nearest[0]) if nearest else Page(lines=[])


def lines(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> list[Line]:
    members = {member.person: member for member in directory.members(tx, scope.room)}
    bearers = Counter(fold(member.name) for member in members.values() if member.name)
    quoted = {each.key: each for each in journal.by_keys(tx, scope, {each.quoted for each in entries if each.quoted})}
    answered = browsing.answered(tx, [entry.key for entry in entries])

    def line(entry: Entry) -> Line:
        member = members.get(entry.person)
        name = entry.name or (member.name if member else None)
        return Line(
            id=entry.id,
            role=entry.role,
            user=member.user_id if member else entry.author,
            name=name,
            has_namesake=bearers[fold(name or "")] > 1,
            text=entry.text,
            kind=entry.kind,
            sent_at=entry.sent_at,
            topic=entry.topic,
            forwarded=entry.forwarded,
            quoted=_quoted(entry, quoted.get(entry.quoted or 0)),
            answered=entry.key in answered,
        )

    return [line(entry) for entry in entries]


def _quoted(entry: Entry, original: Entry | None) -> Quoted | None:
    if entry.quote is None and original is None:
        return None
    context = quotes.analyse(entry, original)
    return Quoted(
        id=original.id if original else None, author=context["author"], text=clipped(context["text"], QUOTE_LENGTH)
    )
