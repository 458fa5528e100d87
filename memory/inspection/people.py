"""Finding rooms and people by name, id or phone number, and a person's facts with their histories."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from akira.memory import facts
from akira.memory.inspection.searching import Wanted
from akira.memory.services import NOBODY, Services
from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.state.views import Fact
from akira.storage import browsing, directory, removal
from akira.storage.browsing import Speaker
from akira.storage.sql import Tx

PAGE = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """A whole group, which has `members` and no `user`; or one person, in private or in a `group`."""

    group: str | None
    user: str | None = None
    name: str | None = None
    members: int | None = None
    last_at: datetime


@dataclass(frozen=True, slots=True)
class Rows:
    rows: list[Row]
    more: bool


@dataclass(frozen=True, slots=True)
class Identity:
    name: str | None
    """Their name in this room; in a room that is new to them, the one that they used last."""
    is_known: bool
    """Whether anybody in the hub has this id."""
    is_paused: bool


def listed(tx: Tx, hub: str, offset: int) -> Rows:
    """One row for each room, the most recently active first."""
    return _page(
        Row(group=room.group, members=room.members, last_at=room.last_at)
        if room.group
        else Row(group=None, user=room.user, name=room.name, last_at=room.last_at)
        for room in browsing.rooms_of(tx, hub, PAGE + 1, offset)
    )


def members(tx: Tx, hub: str, group: str, offset: int) -> Rows:
    room = directory.find_group(tx, hub, group) or NOBODY
    return _page(map(_row, browsing.speakers(tx, hub, room=room)[offset : offset + PAGE + 1]))


def found(tx: Tx, hub: str, wanted: str, offset: int) -> Rows:
    """The groups that match, and then each room of the people who match. No database folds accents, so we do."""
    matches, speakers = Wanted(wanted).is_in, browsing.speakers(tx, hub)
    by_id = {person for person, user in browsing.user_ids(tx, hub) if matches(user)}
    sizes = Counter(each.group for each in speakers)
    last_at = {each.group: each.last_at for each in reversed(speakers)}
    rows = [
        Row(group=group, members=sizes[group], last_at=last_at[group]) for group in sizes if group and matches(group)
    ]
    rows += [_row(each) for each in speakers if each.person in by_id or matches(f"{each.name or ''} {each.user}")]
    return _page(rows[offset:])


def identity(tx: Tx, conversation: Conversation, *, is_paused: bool) -> Identity:
    person = directory.find_person(tx, conversation.hub, conversation.user) or NOBODY
    places = browsing.speakers(tx, conversation.hub, person=person)
    here = [each for each in places if each.group == conversation.group]
    return Identity(
        next((each.name for each in here or places if each.name), None),
        removal.has_alias(tx, directory.user_mark(tx, conversation.hub, conversation.user)),
        is_paused,
    )


def _row(speaker: Speaker) -> Row:
    return Row(group=speaker.group, user=speaker.user, name=speaker.name, last_at=speaker.last_at)


def _page(rows: Iterable[Row]) -> Rows:
    every = list(rows)
    return Rows(every[:PAGE], len(every) > PAGE)


@dataclass(frozen=True, slots=True)
class FactHistory:
    fact: Fact
    earlier: list[Fact]
    """What it replaced, the latest first."""


def fact_histories(services: Services, tx: Tx, scope: Scope) -> list[FactHistory]:
    """The person's facts, the latest first, each with those that it replaced. A withdrawn fact heads its own line."""
    held = facts.of_person(tx, scope)
    shown = {fact.id: fact for fact in facts.listed(services, tx, scope)}
    untold, histories = set(shown), []
    for fact in sorted(held, key=lambda each: (each.is_current, each.said_at), reverse=True):
        if fact.id in untold:
            line = {version.id for version in facts.history(tx, scope.room, fact).versions}
            untold -= line
            older = [shown[each] for each in line & shown.keys() if each != fact.id]
            histories.append(FactHistory(shown[fact.id], sorted(older, key=lambda each: each.said_at, reverse=True)))
    return histories
