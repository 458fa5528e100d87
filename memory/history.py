"""A room's messages as callers see them."""

from collections.abc import Sequence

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
