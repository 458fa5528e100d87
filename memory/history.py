"""A room's messages as callers see them."""

from collections.abc import Sequence

from akira.state.errors import InputError
from akira.state.journal import Entry, Scope
from akira.state.results import StoredMessage
from akira.storage import journal
from akira.storage.sql import Tx


def shown(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> list[StoredMessage]:
    """With ids in place of keys. A parent that is gone, or is not this member's to read, is None."""
    ids = {entry.key: entry.id for entry in entries}
    parents = {entry.key: entry.parent or entry.answers or entry.quoted for entry in entries}
    missing = {key for key in parents.values() if key and key not in ids}
    ids |= {entry.key: entry.id for entry in journal.by_keys(tx, scope, missing)}
    return [
        StoredMessage(
            id=entry.id,
            role=entry.role,
            author=entry.author,
            name=entry.name,
            text=entry.text,
            kind=entry.kind,
            sent_at=entry.sent_at,
            parent_id=ids.get(parents[entry.key] or 0),
            topic=entry.topic,
            topic_changed=entry.topic_changed,
            relevance=entry.relevance,
        )
        for entry in entries
    ]


def known(tx: Tx, scope: Scope, argument: str, message_id: str) -> Entry:
    """The message with this id, or an InputError that names the `argument` which gave it."""
    if entry := journal.by_id(tx, scope, message_id):
        return entry
    raise InputError(f"{argument}: this conversation has no message with that id")


def quoted_by(tx: Tx, scope: Scope, entry: Entry) -> Entry | None:
    return None if entry.quoted is None else journal.by_key(tx, scope, entry.quoted)
