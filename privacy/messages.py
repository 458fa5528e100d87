"""Editing and deleting messages. Each person reaches only their own, and the bot's replies to them."""

from collections.abc import Sequence, Set
from dataclasses import replace

from akira.language.terms import terms
from akira.memory import facts
from akira.memory.services import Services
from akira.privacy.echoes import Loss
from akira.privacy.masking import value_terms
from akira.privacy.removal import removing, take_out
from akira.state.facts import StoredFact
from akira.state.inputs import Conversation
from akira.state.journal import Entry, Scope
from akira.state.ownership import Removed
from akira.storage import facts as stored_facts
from akira.storage import journal, removal, tombstones
from akira.storage.sql import Tx


def delete_message(services: Services, conversation: Conversation, message_id: str) -> Removed:
    with services.writing(conversation) as (tx, scope):
        if journal.key_of(tx, scope.room, message_id) is None:
            tombstones.add(tx, scope.room, [tombstones.of_id(tx, message_id)])
            # It may have been quoted before it could arrive.
            if not removal.is_quoted(tx, scope.room, message_id):
                return Removed()

    def delete(tx: Tx, scope: Scope) -> Removed:
        if journal.key_of(tx, scope.room, message_id) is None:
            return take_out(services, tx, scope, Loss(absent_id=message_id))
        entry = _own(tx, scope, message_id)
        if entry is None:
            return Removed()
        known = stored_facts.of_person(tx, scope.room, scope.person)
        facts.unlearn(services, tx, scope, [entry])
        lost = lost_since(tx, scope, known)
        loss = Loss(deleted=[entry], values=values_of(lost))
        return take_out(services, tx, scope, loss) + Removed(facts=len(lost))

    return removing(services, conversation, delete)


def edit_message(services: Services, conversation: Conversation, message_id: str, text: str) -> Removed:
    text = services.redactor(text)

    def edit(tx: Tx, scope: Scope) -> Removed:
        old = _own(tx, scope, message_id)
        if old is None or old.text == text:
            return Removed()
        new, spared = replace(old, text=text), set(terms(text))
        known = stored_facts.of_person(tx, scope.room, scope.person)
        facts.unlearn(services, tx, scope, [old])
        facts.learn(services, tx, scope, [new])
        lost = lost_since(tx, scope, known)
        removal.bury_new_line(tx, scope.room, new)
        loss = Loss(edited=[old], values=values_of(lost) - spared, spared=spared)
        return take_out(services, tx, scope, loss, [(old, new)]) + Removed(facts=len(lost))

    return removing(services, conversation, edit)


def clear_history(services: Services, conversation: Conversation) -> Removed:
    def clear(tx: Tx, scope: Scope) -> Removed:
        entries = removal.exchanges(tx, scope.room, scope.person)
        if not entries:
            return Removed()
        facts.detach(tx, scope.room, [entry.key for entry in entries])
        return take_out(services, tx, scope, Loss(deleted=entries, spared=terms_of_facts(tx, scope)))

    return removing(services, conversation, clear)


def lost_since(tx: Tx, scope: Scope, known: Sequence[StoredFact]) -> list[StoredFact]:
    """Those of the person's facts that they no longer have."""
    left = {(fact.slot, fact.sense) for fact in stored_facts.of_person(tx, scope.room, scope.person)}
    return [fact for fact in known if (fact.slot, fact.sense) not in left]


def values_of(lost: Sequence[StoredFact]) -> set[str]:
    return value_terms(fact.value or fact.text for fact in lost)


def terms_of_facts(tx: Tx, scope: Scope) -> Set[str]:
    return {term for fact in stored_facts.of_person(tx, scope.room, scope.person) for term in terms(fact.text)}


def _own(tx: Tx, scope: Scope, message_id: str) -> Entry | None:
    entry = journal.by_id(tx, scope, message_id)
    return entry if entry and entry.person == scope.person else None
