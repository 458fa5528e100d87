"""What a removal would do, found by doing it in a transaction that is then rolled back."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from akira.memory import card, facts
from akira.memory.inspection import transcript
from akira.memory.inspection.transcript import Line
from akira.memory.services import NOBODY, Services
from akira.privacy import erasing, forgetting, messages
from akira.privacy.removal import Rollback, left_to_a_worker
from akira.privacy.targets import Target
from akira.state.errors import InputError
from akira.state.inputs import Conversation
from akira.state.journal import Entry, Scope
from akira.state.reports import Removed
from akira.storage import directory, journal, reminders, removal
from akira.storage.sql import Tx

Work = Callable[[Tx, Scope], Removed]


@dataclass(frozen=True, slots=True)
class Change:
    line: Line
    becomes: str | None
    """Its new text. None where that is left to a worker, or only its quote or its details change."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Consequences:
    """In one room."""

    group: str | None
    deleted: list[Line]
    not_listed: int
    """How many more of its messages go."""
    changed: list[Change]
    staying: list[Line]
    """The replies to deleted messages that stay as they are."""
    lost: list[str]
    """The facts, card lines and reminders that go."""
    returning: list[str]
    """Those that had been replaced, and hold again."""


def of_deleting(services: Services, conversation: Conversation, message_id: str) -> list[Consequences]:
    def work(tx: Tx, scope: Scope) -> Removed:
        entry = journal.by_id(tx, scope, message_id)
        if entry is None or entry.person != scope.person:
            raise InputError("message: this user has no such message in this chat")
        return messages.delete(services, tx, scope, [entry])

    return [_rehearsed(services, _scope_of(services, conversation), work)]


def of_forgetting(services: Services, conversation: Conversation, fact_id: str) -> list[Consequences]:
    def work(tx: Tx, scope: Scope) -> Removed:
        fact = facts.own(tx, scope, fact_id)
        if fact is None:
            raise InputError("fact: this user has no such fact in this chat")
        return forgetting.forget(services, tx, scope, Target([fact]))

    return [_rehearsed(services, _scope_of(services, conversation), work)]


def of_erasing(services: Services, hub: str, user: str) -> list[Consequences]:
    """Each room's latest batch is rehearsed, and the rest of their messages are counted."""

    def work(user_ids: list[str], tx: Tx, scope: Scope) -> Removed:
        entries, total = removal.latest_exchanges(tx, scope.room, scope.person), removal.count(tx, scope)
        removed = erasing.erase_batch(services, user_ids, tx, scope, entries)
        return Removed(messages=total, message_ids=removed.message_ids, rewritten_ids=removed.rewritten_ids)

    with services.db.read() as tx:
        if not removal.has_alias(tx, directory.user_mark(tx, hub, user)):
            raise InputError("user: nobody has this id")
        person = directory.find_person(tx, hub, user) or NOBODY
        ids = removal.user_ids(tx, person)
        rooms = {*removal.rooms_of_person(tx, hub, person), *removal.rooms_quoting(tx, hub, ids)}
        scopes = [services.scope_of(tx, room, person) for room in sorted(rooms)]
    return [_rehearsed(services, scope, partial(work, ids)) for scope in scopes]


def _scope_of(services: Services, conversation: Conversation) -> Scope:
    with services.reading(conversation) as (_, scope):
        return scope


def _rehearsed(services: Services, scope: Scope, work: Work) -> Consequences:
    whole = replace(scope, profile=scope.profile.model_copy(update={"group_memory": "shared"}))

    def entries(tx: Tx, ids: tuple[str, ...]) -> list[Entry]:
        found = filter(None, (journal.by_id(tx, whole, each) for each in dict.fromkeys(ids)))
        return sorted(found, key=lambda entry: (entry.sent_at, entry.position))

    with suppress(Rollback), services.db.write(scope.room) as tx:
        before, removed = _held(services, tx, scope), work(tx, scope)
        after, texts = _held(services, tx, scope), {each.id: each.text for each in entries(tx, removed.rewritten_ids)}
        removed += left_to_a_worker(tx, scope)
        raise Rollback
    with services.db.read() as tx:
        deleted, changed = entries(tx, removed.message_ids), entries(tx, removed.rewritten_ids)
        touched = {each.key for each in (*deleted, *changed)}
        replies = filter(None, (journal.answer_to(tx, whole, each.key) for each in deleted))
        return Consequences(
            group=directory.describe_room(tx, scope.room)[2],
            deleted=transcript.lines(tx, whole, deleted),
            not_listed=removed.messages - len(deleted),
            changed=[
                Change(line, None if texts.get(line.id) == line.text else texts.get(line.id))
                for line in transcript.lines(tx, whole, changed)
            ],
            staying=transcript.lines(tx, whole, [each for each in replies if each.key not in touched]),
            lost=[text for text in before if text not in after],
            returning=[text for text in after if text not in before],
        )


def _held(services: Services, tx: Tx, scope: Scope) -> list[str]:
    texts = [fact.text for fact in facts.of_person(tx, scope) if fact.is_current]
    texts += [each.text for each in card.quotations(tx, scope, services.now())]
    return list(dict.fromkeys([*texts, *(f"⏰ {each.text}" for each in reminders.of(tx, scope))]))
