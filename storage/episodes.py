"""Reading and writing episodes, and which of their messages the notes pass has to read."""

import dataclasses
from collections.abc import Collection
from dataclasses import fields
from datetime import datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Select,
    and_,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    text,
    true,
    update,
)

from akira.state.journal import WHOLE_ROOM, Entry, Span, StoredEpisode
from akira.state.memories import Account, Source
from akira.storage import journal, memories
from akira.storage.sql import Tx, among, insert_missing, unindexed
from akira.storage.tables.journal import messages
from akira.storage.tables.memories import episodes, note_rereads

MOST_CANDIDATES = 50

_episode, _message, _reread = episodes.c, messages.c, note_rereads.c
_IS_UNSUMMARISED = text("NOT summarised")  # as its index spells it
_NEWEST_FIRST = (_episode.started_at.desc(), _episode.key.desc())
_COLUMNS = select(*(_episode[field.name] for field in fields(StoredEpisode)))
_IN_ROOM = _COLUMNS.where(_episode.room == bindparam("room"))
_OF_MEMBER = _IN_ROOM.where(_episode.member == bindparam("member"))
_LATEST = _OF_MEMBER.order_by(*_NEWEST_FIRST).limit(bindparam("limit"))
_LATEST_BY = _LATEST.where(_episode.started_at <= bindparam("moment"))
_BEGUN_WITHIN = _LATEST_BY.where(_episode.started_at > bindparam("after"))
_BY_KEYS = _COLUMNS.where(
    among(_episode.key, "keys"),
    unindexed(_episode.room) == bindparam("room"),
    _episode.member == bindparam("member"),
)
_IS_CLOSED = or_(_episode.sealed, _episode.ended_at < bindparam("silent_since"))
_UNSUMMARISED = _IN_ROOM.where(_IS_UNSUMMARISED)
_TO_SUMMARISE = _UNSUMMARISED.where(_IS_CLOSED).order_by(_episode.key.desc()).limit(bindparam("limit"))
_TO_SUMMARISE_OF_MEMBER = _TO_SUMMARISE.where(unindexed(_episode.member) == bindparam("member"))
_IS_LONG = and_(
    _episode.last_position - _episode.mined_to > bindparam("length"),
    _episode.last_position - _episode.first_position >= bindparam("length"),
)
_TO_READ = (
    _IN_ROOM.where(text("for_model AND mined_to < last_position"), or_(_IS_CLOSED, _IS_LONG))
    .order_by(_episode.started_at, _episode.key)
    .limit(MOST_CANDIDATES)
)
_LAST_KEY = (
    select(_episode.key)
    .where(_episode.room == bindparam("in_room"), _episode.member == bindparam("of_member"))
    .order_by(*_NEWEST_FIRST)
    .limit(1)
    .correlate(None)
)
_PROLONG = (
    update(episodes)
    .where(_episode.key == _LAST_KEY.scalar_subquery(), ~_episode.sealed, _IS_UNSUMMARISED)
    .where(_episode.ended_at.between(bindparam("since"), bindparam("start")))
    .values(
        ended_at=bindparam("end"),
        last_position=bindparam("position"),
        for_model=or_(_episode.for_model, bindparam("wanted", type_=Boolean)),
    )
)


def prolong(tx: Tx, room: int, span: Span, since: datetime) -> bool:
    """The usual case in one statement: add new messages to the latest episode, if it went on until `since`."""
    values = {"start": span.started_at, "end": span.ended_at, "position": span.last_position, "wanted": span.for_model}
    return tx.execute(_PROLONG, {"in_room": room, "of_member": span.member, "since": since, **values}).rowcount > 0


def add(tx: Tx, room: int, span: Span) -> None:
    tx.execute(insert(episodes), {"room": room, **_row(span)})


def replace(tx: Tx, room: int, old: StoredEpisode, span: Span) -> None:
    """Change which messages an episode holds. Its account no longer stands."""
    tx.execute(update(episodes).where(_is(room, old.key)), {**_row(span), "summarised": False})
    _drop_account(tx, room, old)


def remove(tx: Tx, room: int, old: StoredEpisode) -> None:
    tx.execute(delete(episodes).where(_is(room, old.key)))
    _drop_account(tx, room, old)


def seal(tx: Tx, room: int, key: int) -> None:
    tx.execute(update(episodes).where(_is(room, key)).values(sealed=True))


def account_of(tx: Tx, room: int, episode: StoredEpisode) -> Account | None:
    return next(iter(memories.of_slot(tx, room, [Account], WHOLE_ROOM, episode.id)), None)


def set_account(
    tx: Tx, room: int, episode: StoredEpisode, account: Account, sources: Collection[Source], terms: Collection[str]
) -> None:
    """Does nothing if the episode has grown since it was read, or if rules would overwrite an account."""
    may_write = true() if account.origin == "model" else _IS_UNSUMMARISED
    unchanged = _is(room, episode.key), _episode.last_position == episode.last_position
    if tx.execute(update(episodes).where(*unchanged, may_write).values(summarised=True)).rowcount:
        _drop_account(tx, room, episode)
        memories.add(tx, room, account, sources, terms)


def _drop_account(tx: Tx, room: int, episode: StoredEpisode) -> None:
    if account := account_of(tx, room, episode):
        memories.remove(tx, [account.key])


def note_read(tx: Tx, room: int, episode: StoredEpisode, position: int) -> None:
    """Move the cursor of the notes pass, unless a late message has joined the episode to an unread one meanwhile."""
    unchanged = _episode.mined_to >= episode.mined_to, _episode.first_position == episode.first_position
    tx.execute(update(episodes).where(_is(room, episode.key), *unchanged).values(mined_to=position))


def open_to_model(tx: Tx, room: int) -> None:
    tx.execute(update(episodes).where(_episode.room == room).values(for_model=True))


def close_to_model(tx: Tx, room: int, key: int) -> None:
    tx.execute(update(episodes).where(_is(room, key)).values(for_model=False))


def latest(tx: Tx, room: int, member: int, limit: int) -> list[StoredEpisode]:
    """Newest first."""
    return _read(tx, _LATEST, room=room, member=member, limit=limit)


def overlapping(tx: Tx, room: int, member: int, start: datetime, end: datetime, limit: int) -> list[StoredEpisode]:
    """Those that touch a stretch of time, newest first."""
    within = _read(tx, _BEGUN_WITHIN, room=room, member=member, after=start, moment=end, limit=limit)
    # Episodes follow one another, so the earlier ones that reach `start` are the last few to have begun.
    page = 2
    while len(earlier := _read(tx, _LATEST_BY, room=room, member=member, moment=start, limit=page)) == page:
        if earlier[-1].ended_at < start:
            break
        page *= 8
    return [*within, *(episode for episode in earlier if episode.ended_at >= start)][:limit]


def by_keys(tx: Tx, room: int, member: int, keys: Collection[int]) -> list[StoredEpisode]:
    return _read(tx, _BY_KEYS, room=room, member=member, keys=list(keys)) if keys else []


def to_summarise(
    tx: Tx, room: int, silent_since: datetime, limit: int, member: int | None = None
) -> list[StoredEpisode]:
    """Closed episodes with no account, the latest made first."""
    if member is None:
        return _read(tx, _TO_SUMMARISE, room=room, silent_since=silent_since, limit=limit)
    return _read(tx, _TO_SUMMARISE_OF_MEMBER, room=room, member=member, silent_since=silent_since, limit=limit)


def first_to_fall_silent(tx: Tx, room: int) -> datetime | None:
    """The earliest end among episodes with no account."""
    query = select(_episode.ended_at).where(_episode.room == room, _IS_UNSUMMARISED)
    ended_at: datetime | None = tx.scalar(query.order_by(_episode.ended_at).limit(1))
    return ended_at


def to_read(tx: Tx, room: int, silent_since: datetime, length: int) -> list[StoredEpisode]:
    """The oldest episodes that the notes pass has yet to finish: closed, or with over `length` positions unread."""
    return _read(tx, _TO_READ, room=room, silent_since=silent_since, length=length)


def unread_sizes(tx: Tx, room: int, silent_since: datetime, *, for_model: bool = False) -> list[tuple[int, int]]:
    """For each closed episode, how many messages the notes pass has not read, and their characters."""
    held = and_(
        _message.room == _episode.room,
        _message.sent_at.between(_episode.started_at, _episode.ended_at),
        (_message.position + 0).between(_episode.first_position, _episode.last_position),
        _message.position + 0 > _episode.mined_to,
        _message.origin.in_(("live", "import")),
        or_(_episode.member == WHOLE_ROOM, _message.person + 0 == _episode.member),
    )
    query = select(func.count(), func.sum(func.length(_message.text))).select_from(episodes.join(messages, held))
    query = query.where(_episode.room == room, _episode.mined_to < _episode.last_position, _IS_CLOSED)
    query = query.where(_episode.for_model) if for_model else query
    rows = tx.execute(query.group_by(_episode.key), {"silent_since": silent_since})
    return [(count, int(length)) for count, length in rows]


def after(tx: Tx, room: int, span: Span, position: int, limit: int) -> list[Entry]:
    """An episode's first messages past a position, in order of arrival."""
    query = journal.ENTRIES.where(_within(span), unindexed(_message.position) > position)
    return journal.entries(tx, query.order_by(unindexed(_message.position)).limit(limit), room=room)


def up_to(tx: Tx, room: int, span: Span, position: int, limit: int) -> list[Entry]:
    """An episode's last messages up to a position, in order of arrival."""
    query = journal.ENTRIES.where(_within(span), unindexed(_message.position) <= position)
    return journal.entries(tx, query.order_by(unindexed(_message.position).desc()).limit(limit), room=room)[::-1]


def entries(tx: Tx, room: int, span: Span, limit: int) -> list[Entry]:
    """An episode's messages in the order sent; of a longer one, the first and the last `limit`."""
    query = journal.ENTRIES.where(_within(span)).limit(limit)
    first = journal.entries(tx, query.order_by(_message.sent_at, _message.position), room=room)
    if len(first) < limit:
        return first
    last = journal.entries(tx, query.order_by(_message.sent_at.desc(), _message.position.desc()), room=room)
    return list({entry.key: entry for entry in [*first, *last[::-1]]}.values())


def authors(tx: Tx, room: int, span: Span) -> list[str]:
    """Who spoke, in order of appearance."""
    query = select(_message.author).where(_message.room == room, _within(span), _message.author.is_not(None))
    return list(
        tx.scalars(query.group_by(_message.author).order_by(func.min(_message.sent_at), func.min(_message.key)))
    )


def around(tx: Tx, room: int, span: Span, moment: datetime) -> tuple[datetime | None, datetime | None]:
    """The send times of an episode's last message up to `moment`, and of its first from then on."""
    times = select(_message.sent_at).where(_message.room == room).limit(1)
    before = times.where(_within(dataclasses.replace(span, ended_at=moment))).order_by(_message.sent_at.desc())
    after = times.where(_within(dataclasses.replace(span, started_at=moment))).order_by(_message.sent_at)
    return tx.scalar(before), tx.scalar(after)


def moments(tx: Tx, room: int, span: Span) -> list[tuple[datetime, int]]:
    """The send time and position of each of an episode's messages, in order."""
    query = select(_message.sent_at, _message.position).where(_message.room == room, _within(span))
    return [(at, position) for at, position in tx.execute(query.order_by(_message.sent_at, _message.position))]


def ask_reread(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    stored = select(messages.c.room, messages.c.key).where(among(messages.c.key, message_keys))
    if rows := [{"room": room, "message": key} for its_room, key in tx.execute(stored) if its_room == room]:
        tx.execute(insert_missing(tx, note_rereads), rows)


def rereads(tx: Tx, room: int, limit: int) -> list[int]:
    return list(tx.scalars(select(_reread.message).where(_reread.room == room).order_by(_reread.message).limit(limit)))


def drop_rereads(tx: Tx, room: int, message_keys: Collection[int]) -> None:
    tx.execute(delete(note_rereads).where(_reread.room == room, among(_reread.message, message_keys)))


def _within(span: Span) -> ColumnElement[bool]:
    held = and_(
        _message.sent_at.between(span.started_at, span.ended_at),
        (_message.position + 0).between(span.first_position, span.last_position),  # + 0: search by time
        _message.origin.in_(("live", "import")),
    )
    return held if span.member == WHOLE_ROOM else and_(held, _message.person == span.member)


def _is(room: int, key: int) -> ColumnElement[bool]:
    return and_(_episode.room == room, _episode.key == key)


def _row(span: Span) -> dict[str, Any]:
    return {field.name: getattr(span, field.name) for field in fields(Span)}


def _read(tx: Tx, query: Select[Any], **values: Any) -> list[StoredEpisode]:
    return [StoredEpisode(**row) for row in tx.execute(query, values).mappings()]
