"""Mental summaries and digests, and the journal queries that only they need."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import bindparam, delete, func, select, tuple_, update

from akira.state.journal import WHOLE_ROOM, Scope
from akira.state.memories import KeySentence
from akira.state.summary import Digest, SummaryState
from akira.storage import memories
from akira.storage.sql import Tx, upsert
from akira.storage.tables.journal import messages
from akira.storage.tables.memories import digests, summaries

_message = messages.c
_MIND = select(summaries.c.body).where(summaries.c.room == bindparam("room"), summaries.c.person == bindparam("person"))
_DIGEST = select(digests.c.body).where(digests.c.room == bindparam("room"), digests.c.member == bindparam("member"))
_COUNT_OWN = select(func.count()).select_from(
    select(_message.position)
    .where(_message.room == bindparam("room"), _message.person == bindparam("person"))
    .where(_message.position > bindparam("after"))
    .limit(bindparam("limit"))
    .subquery()
)


def load(tx: Tx, scope: Scope) -> SummaryState | None:
    body = tx.scalar(_MIND, {"room": scope.room, "person": scope.person})
    return None if body is None else SummaryState.model_validate_json(body)


def save(tx: Tx, scope: Scope, state: SummaryState, sent_at: datetime) -> None:
    row = {"room": scope.room, "person": scope.person, "sent_at": sent_at}
    tx.execute(upsert(tx, summaries, "sent_at", "body"), {**row, "body": state.model_dump_json(exclude_defaults=True)})


def amend(tx: Tx, scope: Scope, state: SummaryState) -> None:
    """Store a change that no new message brought."""
    own = update(summaries).where(summaries.c.room == scope.room, summaries.c.person == scope.person)
    tx.execute(own.values(body=state.model_dump_json(exclude_defaults=True)))


def drop_older(tx: Tx, room: int, people: Collection[int], moment: datetime) -> None:
    """Drop these people's summaries, unless they have a message sent after `moment`."""
    theirs = delete(summaries).where(summaries.c.room == room, summaries.c.person.in_(people))
    tx.execute(theirs.where(summaries.c.sent_at <= moment))


def load_digest(tx: Tx, scope: Scope) -> Digest:
    body = tx.scalar(_DIGEST, {"room": scope.room, "member": scope.member})
    return Digest() if body is None else Digest.model_validate_json(body)


def save_digest(tx: Tx, scope: Scope, digest: Digest) -> None:
    row = {"room": scope.room, "member": scope.member, "body": digest.model_dump_json(exclude_defaults=True)}
    tx.execute(upsert(tx, digests, "body"), row)


def count_own(tx: Tx, scope: Scope, after: int, limit: int) -> int:
    """How many messages the conversation has past a position, counting no further than `limit`."""
    values = {"room": scope.room, "person": scope.person, "after": after, "limit": limit}
    return tx.execute(_COUNT_OWN, values).scalar_one()


def in_room(tx: Tx, room: int) -> dict[int, SummaryState]:
    """By person."""
    rows = tx.execute(select(summaries.c.person, summaries.c.body).where(summaries.c.room == room))
    return {person: SummaryState.model_validate_json(body) for person, body in rows}


def drop(tx: Tx, room: int, people: Collection[int]) -> None:
    if people:
        tx.execute(delete(summaries).where(summaries.c.room == room, summaries.c.person.in_(people)))


def clear(tx: Tx, scope: Scope) -> None:
    """Drop the room's summaries and digests."""
    tx.execute(delete(summaries).where(summaries.c.room == scope.room))
    tx.execute(delete(digests).where(digests.c.room == scope.room))
    memories.remove(tx, [each.key for each in memories.of_room(tx, scope.room, KeySentence)])


def drop_unfounded_topics(tx: Tx, scope: Scope) -> None:
    """Drop each topic link whose words no message under it has any more."""
    source = messages.alias("source").c
    names = ["topic"] if scope.member == WHOLE_ROOM else ["person", "topic"]
    still_said = select(*(source[name] for name in names)).where(
        source.room == scope.room, func.replace(source.text, source.topic, "") != source.text
    )
    unfounded = tuple_(*(_message[name] for name in names)).not_in(still_said)
    linked = update(messages).where(_message.room == scope.room, _message.topic.is_not(None))
    tx.execute(linked.where(unfounded).values(topic=None))
