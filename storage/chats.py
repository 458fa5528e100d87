"""What the channels know of rooms and people: pauses, turn counts, edit times, and which ids lead where."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import bindparam, case, delete, insert, select, update

from akira.state.journal import Scope
from akira.storage import directory
from akira.storage.sql import Tx, dialect_insert, insert_missing, mark, upsert
from akira.storage.tables import directory as tables
from akira.storage.tables.channels import (
    bots,
    edit_times,
    failed_deliveries,
    hub_turns,
    id_prefixes,
    pauses,
    pending_replies,
    prompt_replies,
    turn_counts,
)
from akira.storage.tables.directory import aliases, rooms
from akira.storage.tables.journal import cutoffs, message_ids, messages, tombstones

FAILURES_KEPT = 100

_PAUSED_UNTIL = select(pauses.c.until).where(pauses.c.room == bindparam("room"))
_TURNS = select(turn_counts.c.since, turn_counts.c.turns).where(turn_counts.c.person == bindparam("person"))


class Failure(NamedTuple):
    room: int
    person: int
    channel: str
    reason: str
    at: datetime


def pause(tx: Tx, room: int, until: datetime) -> None:
    """A pause is never cut short."""
    statement = dialect_insert(tx, pauses)
    later = case((statement.excluded.until > pauses.c.until, statement.excluded.until), else_=pauses.c.until)
    tx.execute(
        statement.on_conflict_do_update(index_elements=["room"], set_={"until": later}), {"room": room, "until": until}
    )


def is_paused(tx: Tx, room: int, now: datetime) -> bool:
    until = tx.scalar(_PAUSED_UNTIL, {"room": room})
    return until is not None and until > now


def end_pause(tx: Tx, room: int, no_later_than: datetime | None = None) -> None:
    """With `no_later_than`, a pause that has been prolonged past that stays."""
    ended = delete(pauses).where(pauses.c.room == room)
    tx.execute(ended if no_later_than is None else ended.where(pauses.c.until <= no_later_than))


def rooms_sent_promptly(tx: Tx, hub: str, text: str) -> dict[int, datetime]:
    """The first rooms to which the phone sent this text within seconds, and when it did."""
    query = select(prompt_replies.c.room, prompt_replies.c.at).filter_by(mark=mark(tx, "prompt", hub, text))
    return dict(tx.execute(query).all())


def note_prompt_reply(tx: Tx, scope: Scope, text: str, at: datetime) -> None:
    row = {"mark": mark(tx, "prompt", scope.hub, text), "room": scope.room, "at": at}
    tx.execute(upsert(tx, prompt_replies, "at"), row)


def note_failure(tx: Tx, scope: Scope, channel: str, reason: str, at: datetime) -> None:
    failed, row = failed_deliveries.c, {"hub": scope.hub, "room": scope.room, "person": scope.person}
    tx.execute(insert(failed_deliveries), {**row, "channel": channel, "reason": reason, "at": at})
    too_old = (
        select(failed.key).where(failed.hub == scope.hub).order_by(failed.key.desc()).limit(1).offset(FAILURES_KEPT)
    )
    tx.execute(delete(failed_deliveries).where(failed.hub == scope.hub, failed.key <= too_old.scalar_subquery()))


def failures(tx: Tx, hub: str) -> list[Failure]:
    """The latest first."""
    columns = (failed_deliveries.c[name] for name in Failure._fields)
    query = select(*columns).filter_by(hub=hub).order_by(failed_deliveries.c.key.desc())
    return [Failure(*row) for row in tx.execute(query)]


def give_up_id(tx: Tx, hub: str, user: str, at: datetime) -> None:
    """The id still leads to its person, until somebody writes from it after this time."""
    tx.execute(upsert(tx, cutoffs, "at"), {"mark": mark(tx, "given up", hub, user), "at": at})


def given_up_at(tx: Tx, hub: str, user: str) -> datetime | None:
    at: datetime | None = tx.scalar(select(cutoffs.c.at).filter_by(mark=mark(tx, "given up", hub, user)))
    return at


def take_id_back(tx: Tx, hub: str, user: str) -> None:
    tx.execute(delete(cutoffs).filter_by(mark=mark(tx, "given up", hub, user)))


def release_id(tx: Tx, hub: str, user: str) -> None:
    """Part an id that was given up from its person, who goes on under another."""
    take_id_back(tx, hub, user)
    person = tx.scalar(delete(aliases).filter_by(mark=directory.user_mark(tx, hub, user)).returning(aliases.c.person))
    if person and (other := directory.any_id(tx, person)):
        for table in (tables.conversations, pending_replies):
            tx.execute(update(table).filter_by(person=person, user_id=user).values(user_id=other))


def count_turn(tx: Tx, scope: Scope, now: datetime, period: timedelta, up_to: int | None = None) -> int:
    """Count a turn, and return its number in the person's current period, in all rooms. None is kept past `up_to`."""
    since, turns = tx.execute(_TURNS, {"person": scope.person}).first() or (now, 0)
    if now - since >= period:
        since, turns = now, 0
    values = {"person": scope.person, "hub": scope.hub, "since": since, "turns": turns + 1}
    if up_to is None or turns < up_to:
        tx.execute(upsert(tx, turn_counts, "since", "turns"), values)
    return int(turns) + 1


def count_hub_turn(tx: Tx, hub: str, day: date, allowed: int) -> int:
    """Count a turn, and return its number in the hub's day."""
    first = dialect_insert(tx, hub_turns).values(hub=hub, day=day, turns=1, allowed=allowed)
    turns = case((hub_turns.c.day == first.excluded.day, hub_turns.c.turns + 1), else_=1)
    again = first.on_conflict_do_update(index_elements=["hub"], set_={"day": day, "turns": turns, "allowed": allowed})
    return int(tx.execute(again.returning(hub_turns.c.turns)).scalar_one())


def hubs_over_limit(tx: Tx, since: date) -> list[tuple[str, date, int]]:
    """Each with the day, and the limit that it passed."""
    use = hub_turns.c
    query = select(use.hub, use.day, use.allowed).where(use.day >= since, use.turns > use.allowed).order_by(use.hub)
    return [(hub, day, allowed) for hub, day, allowed in tx.execute(query)]


def note_edit(tx: Tx, room: int, message_id: str, at: datetime) -> bool:
    """Note an edit's time, and say whether no later edit of that message is known."""
    key = {"room": room, "mark": mark(tx, "edit", message_id)}
    latest = tx.scalar(select(edit_times.c.edited_at).filter_by(**key))
    if latest is not None and latest > at:
        return False
    tx.execute(upsert(tx, edit_times, "edited_at"), {**key, "edited_at": at})
    return True


def claim_prefix(tx: Tx, hub: str, prefix: str, platform: str) -> str:
    """The platform whose ids the hub keeps under this prefix: `platform`, unless another came first."""
    tx.execute(insert_missing(tx, id_prefixes), {"hub": hub, "prefix": prefix, "platform": platform})
    return str(tx.scalar(select(id_prefixes.c.platform).filter_by(hub=hub, prefix=prefix)))


def claim(tx: Tx, hub: str, place: str, names: Sequence[str]) -> str:
    """The tag of the bot with these names: "" for the first in that place, and its own name for any other."""
    known = dict(tx.execute(select(bots.c.name, bots.c.tag).filter_by(hub=hub, place=place)).all())
    tag = next((known[name] for name in names if name in known), f"{names[0]}:" if known else "")
    tx.execute(insert_missing(tx, bots), [{"hub": hub, "place": place, "name": name, "tag": tag} for name in names])
    return str(tag)


def prefixes(tx: Tx) -> set[tuple[str, str]]:
    """Each hub with each prefix under which a channel keeps ids there."""
    tagged = tx.execute(select(bots.c.hub, bots.c.place, bots.c.tag).where(bots.c.place.startswith("ids:")))
    plain = tx.execute(select(id_prefixes.c.hub, id_prefixes.c.prefix))
    return {(hub, place.removeprefix("ids:") + tag) for hub, place, tag in tagged} | {
        (hub, each) for hub, each in plain
    }


def ids_of_room(tx: Tx, room: int) -> set[str]:
    """Every id that a group has had, or all those of a private room's person."""
    return set(filter(None, tx.scalars(select(aliases.c.alias).where(aliases.c.room == room))))


def owner_of(tx: Tx, room: int, message_id: str) -> str | None:
    """An id of the person whose exchange a message belongs to."""
    found = select(messages.c.person).join(message_ids, message_ids.c.message == messages.c.key)
    person = tx.scalar(found.where(message_ids.c.room == room, message_ids.c.id == message_id))
    return None if person is None else directory.any_id(tx, person) or None


def private_room_with(tx: Tx, hub: str, message_id: str) -> int | None:
    """The hub's private room that has a message with this id. It looks in each, so it is a last resort."""
    private = select(rooms.c.key).where(rooms.c.hub == hub, rooms.c.in_group.is_(False))
    query = select(message_ids.c.room).where(message_ids.c.room.in_(private), message_ids.c.id == message_id)
    room: int | None = tx.scalar(query.limit(1))
    return room


def copy_tombstones(tx: Tx, source: int, target: int) -> None:
    if marks := tx.scalars(select(tombstones.c.mark).filter_by(room=source)).all():
        tx.execute(insert_missing(tx, tombstones), [{"room": target, "mark": each} for each in marks])


def rename_group(tx: Tx, hub: str, room: int, old: str, new: str) -> None:
    """Make `new` the id of the room and of its settings. The old id still leads there."""
    alias = {"mark": directory.group_mark(tx, hub, new), "alias": new, "person": None, "room": room}
    tx.execute(upsert(tx, aliases, "alias", "room"), alias)
    tx.execute(update(rooms).filter_by(key=room).values(group_id=new))
    of_old = tables.profiles.c.hub == hub, tables.profiles.c.group_id == old
    if stored := tx.scalar(tables.profiles.delete().where(*of_old).returning(tables.profiles.c.settings)):
        directory.change_settings(tx, hub, new, stored)
