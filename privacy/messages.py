"""Editing and deleting messages. Each person reaches only their own, and the bot's replies to them."""

from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import timedelta
from typing import Any

from akira.language.terms import terms
from akira.memory import facts, reminders
from akira.memory.services import NOBODY, Services
from akira.privacy import off_record
from akira.privacy.clues import Loss, terms_and_codes
from akira.privacy.masking import value_terms
from akira.privacy.removal import delete_and_rewrite, in_batches, removing, take_out
from akira.privacy.sweeping import announce, sweep
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM, Entry, Scope
from akira.state.memories import StoredFact
from akira.state.reports import Removed
from akira.storage import jobs, journal, memories, removal, tombstones
from akira.storage.sql import Tx

EARLY_EDITS_KEPT = timedelta(days=7)
"""As long as a platform goes on trying to deliver a message."""


def delete_message(
    services: Services, conversation: Conversation, message_id: str, *, dry_run: bool = False
) -> Removed:
    def work(tx: Tx, scope: Scope) -> Removed:
        if journal.key_of(tx, scope.room, message_id) is None:
            tombstones.add(tx, scope.room, [tombstones.of_id(tx, message_id)])
            removed = drop_early_edits(services, tx, scope, [message_id])
            if removal.is_quoted(tx, scope.room, message_id):  # it was quoted before it could arrive
                removed += take_out(services, tx, scope, Loss(absent_id=message_id))
            return removed
        entry = _own(tx, scope, message_id)
        return delete(services, tx, scope, [entry]) if entry else Removed()

    return removing(services, conversation, work, dry_run=dry_run, create=True)


def delete(services: Services, tx: Tx, scope: Scope, entries: Sequence[Entry]) -> Removed:
    """Some of the person's exchanges go, with the facts that only they supported."""
    known = facts.stated_in(tx, scope.room, [entry.key for entry in entries])
    facts.unlearn(tx, scope.room, [each.key for each in entries])
    lost = lost_since(tx, scope, known)
    return take_out(services, tx, scope, Loss(deleted=entries, values=values_of(lost), facts=lost)) + Removed(
        facts=len(lost)
    )


def withdraw_reply(services: Services, conversation: Conversation, reply_id: str) -> Removed:
    """Take out a reply that never arrived, or that another replaces. It is no secret, so nothing else is masked."""

    def work(tx: Tx, scope: Scope) -> Removed:
        reply = _own(tx, scope, reply_id)
        return delete_and_rewrite(services, tx, scope, [reply]) if reply and reply.role == "assistant" else Removed()

    return removing(services, conversation, work)


def edit_message(
    services: Services,
    conversation: Conversation,
    message_id: str,
    text: str,
    *,
    metadata: dict[str, Any] | None = None,
    dry_run: bool = False,
) -> Removed:
    """`metadata` is added to the message's own."""
    text = services.redactor_of(conversation.hub)(text)
    if off_record.is_asked_in(text):
        return delete_message(services, conversation, message_id, dry_run=dry_run)

    def edit(tx: Tx, scope: Scope) -> Removed:
        if journal.key_of(tx, scope.room, message_id) is None:
            return _edit_early(services, tx, scope, message_id, text)
        old = _own(tx, scope, message_id)
        if old is None or old.text == text or off_record.is_placeholder(old):
            return Removed()
        new, spared = replace(old, text=text, metadata=old.metadata | (metadata or {})), terms_and_codes(text)
        known = facts.stated_in(tx, scope.room, [old.key])
        facts.unlearn(tx, scope.room, [old.key])
        facts.learn(services, tx, scope, [new])
        lost = lost_since(tx, scope, known)
        removal.bury_new_line(tx, scope.room, new)
        reminders.follow_edit(tx, scope.room, old.key, old.text, text)
        loss = Loss(edited=[old], values=values_of(lost) - spared, facts=lost, spared=spared)
        return take_out(services, tx, scope, loss, [(old, new)]) + Removed(facts=len(lost))

    return removing(services, conversation, edit, dry_run=dry_run, create=True)


def clear_history(services: Services, conversation: Conversation) -> Removed:
    def clear(tx: Tx, scope: Scope, entries: list[Entry]) -> Removed:
        removed = drop_early_edits(services, tx, scope, list(tombstones.early_edits_of(tx, scope.room, scope.person)))
        if not entries:
            return removed
        facts.detach(tx, scope.room, [entry.key for entry in entries])
        return removed + take_out(services, tx, scope, Loss(deleted=entries, spared=terms_of_facts(tx, scope, entries)))

    with services.reading(conversation) as (_, found):
        if NOBODY in (found.room, found.person):
            return Removed()
    removed = in_batches(services, found.room, found.person, clear)
    return removed + sweep(services, [found.room]) if removed else removed


def drop_early_edits(services: Services, tx: Tx, scope: Scope, ids: Sequence[str]) -> Removed:
    """Their tombstones stay, so the messages never get in under their first wording."""
    dropped = [each for each in ids if tombstones.take_early_edit(tx, scope.room, scope.person, each) is not None]
    if dropped:
        announce(services, tx, scope.room)
    return Removed(messages=len(dropped), message_ids=tuple(dropped))


def _edit_early(services: Services, tx: Tx, scope: Scope, message_id: str, text: str) -> Removed:
    """Keep the text until the message arrives, unless that was removed or its sender erased."""
    if scope.erased or tombstones.among(tx, scope.room, [tombstones.of_id(tx, message_id)]):
        return Removed()
    replaced = drop_early_edits(services, tx, scope, [message_id])
    tombstones.keep_early_edit(tx, scope, message_id, text, services.now())
    tombstones.add(tx, scope.room, [tombstones.of_early_edit(tx, scope.person, message_id)])
    jobs.schedule(tx, jobs.Job("clues", scope.room, WHOLE_ROOM), services.now() + EARLY_EDITS_KEPT)
    return Removed(rewritten=replaced.messages)


def lost_since(tx: Tx, scope: Scope, known: Sequence[StoredFact]) -> list[StoredFact]:
    """Those of the person's facts that they no longer have."""
    slots = (
        memories.of_slot(tx, scope.room, [StoredFact], scope.person, slot) for slot in {each.slot for each in known}
    )
    left = {(fact.slot, fact.sense) for some in slots for fact in some}
    return list({fact.key: fact for fact in known if (fact.slot, fact.sense) not in left}.values())


def values_of(lost: Sequence[StoredFact]) -> set[str]:
    return value_terms(fact.value or fact.text for fact in lost)


def terms_of_facts(tx: Tx, scope: Scope, entries: Sequence[Entry]) -> Set[str]:
    """Those of the messages' terms that the person's current facts have."""
    said = {term for entry in entries for term in terms(entry.text)}
    return facts.terms_held(tx, scope, said)


def _own(tx: Tx, scope: Scope, message_id: str) -> Entry | None:
    entry = journal.by_id(tx, scope, message_id)
    return entry if entry and entry.person == scope.person else None
