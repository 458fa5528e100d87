"""Forgetting facts, or whatever a person said about something."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from akira.memory import facts
from akira.memory.services import Services
from akira.privacy.clues import Loss
from akira.privacy.masking import Finder, telling_terms, value_terms
from akira.privacy.messages import drop_early_edits, lost_since, terms_of_facts, values_of
from akira.privacy.removal import in_batches, removing, take_out
from akira.privacy.targets import Target, target_by_words
from akira.state.inputs import Conversation
from akira.state.journal import Entry, Scope
from akira.state.memories import StoredCardLine, StoredFact
from akira.state.reports import Removed
from akira.storage import directory, journal, memories, reminders, removal, tombstones
from akira.storage.sql import Tx


def forget_fact(services: Services, conversation: Conversation, fact_id: str, *, dry_run: bool) -> Removed:
    def work(tx: Tx, scope: Scope) -> Removed:
        fact = facts.own(tx, scope, fact_id)
        return forget(services, tx, scope, Target([fact])) if fact else Removed()

    return removing(services, conversation, work, dry_run=dry_run)


def forget_matching(services: Services, conversation: Conversation, query: str, *, dry_run: bool) -> Removed:
    def work(tx: Tx, scope: Scope) -> Removed:
        target = target_by_words(services, tx, scope, query)
        if target and not target.doubtful:
            return forget(services, tx, scope, target)
        return drop_early_edits(services, tx, scope, _early_edits_with(tx, scope, value_terms([query])))

    with services.reading(conversation) as (tx, scope):  # no writer waits for a search that finds nothing
        if not (target_by_words(services, tx, scope, query) or _early_edits_with(tx, scope, value_terms([query]))):
            return Removed()
    return removing(services, conversation, work, dry_run=dry_run)


def forget(services: Services, tx: Tx, scope: Scope, target: Target, command: Entry | None = None) -> Removed:
    """Remove the target with its older versions and its sources. The `command` that asked for it loses its words."""
    lines = [facts.history(tx, scope.room, fact) for fact in target.facts]
    keys = {key for line in lines for key in line.messages}
    known = [version for line in lines for version in line.versions]
    quoted = journal.by_keys(tx, scope, {line.message for line in target.lines})
    messages = {entry.key: entry for entry in (*target.messages, *quoted)}
    known += facts.stated_in(tx, scope.room, {*keys, *messages})
    sources = journal.by_keys(tx, scope, keys)
    facts.drop(tx, scope.room, target.facts)
    others = [entry for entry in messages.values() if entry.key not in keys]
    facts.unlearn(tx, scope.room, [each.key for each in others])
    values = values_of(lost_since(tx, scope, known)) | (target.words if others else set())
    values |= _reworded_terms(target.lines, messages)
    _keep_other_facts(tx, scope, sources, Finder(values))

    deleted = [entry for entry in (*sources, *others) if not command or entry.key != command.key]
    _revise_card(tx, scope, deleted, values)
    edits = _without_name(tx, scope, Finder(values), deleted)
    if command:
        asked = telling_terms([command.text]) & (target.words | values)
        _, nameless = edits.get(command.key, (command, command))
        edits[command.key] = command, replace(nameless, text=Finder(asked).blanked(command.text, asked), topic=None)
    loss = Loss(deleted=deleted, values=values, facts=known, spared=terms_of_facts(tx, scope, deleted))
    removed = take_out(services, tx, scope, loss, list(edits.values()))
    removed += drop_early_edits(services, tx, scope, _early_edits_with(tx, scope, values or target.words))
    return removed + Removed(facts=len(lost_since(tx, scope, known)))


def forget_everything(services: Services, scope: Scope, command: Entry) -> Removed:
    """All that the person had in this room before the message that confirmed it. The caller sweeps."""

    def step(tx: Tx, scope: Scope, entries: list[Entry]) -> Removed:
        known = facts.of_person(tx, scope)
        facts.drop_all(tx, scope.room, scope.person)
        tombstones.cut_off(tx, [tombstones.of_member(tx, scope.room, scope.person)], services.now())
        drop_early_edits(services, tx, scope, list(tombstones.early_edits_of(tx, scope.room, scope.person)))
        reminders.drop(tx, [each.key for each in reminders.of(tx, scope)])
        removed = take_out(services, tx, scope, Loss(deleted=entries, values=values_of(known), facts=known))
        if len(entries) < removal.BATCH:
            since = removal.latest_exchanges(tx, scope.room, scope.person)
            facts.learn(
                services, tx, scope, [each for each in reversed(since) if each.role == "user" and each.is_evidence]
            )
        return removed + Removed(facts=len(known))

    return in_batches(services, scope.room, scope.person, step, before=command.position)


def _reworded_terms(lines: Sequence[StoredCardLine], messages: Mapping[int, Entry]) -> set[str]:
    """The terms that an operator put into these lines. No message has them, yet a reply may have repeated them."""
    reworded = [line for line in lines if line.origin == "operator"]
    return telling_terms(line.text for line in reworded) - telling_terms(entry.text for entry in messages.values())


def _revise_card(tx: Tx, scope: Scope, deleted: Sequence[Entry], values: Set[str]) -> None:
    """Forgetting revives no line that a deleted message had replaced, and spares no line that was reworded."""
    finder = Finder(values)
    memories.keep_replaced(tx, [entry.key for entry in deleted], StoredCardLine)
    for line in memories.of_person(tx, scope.room, StoredCardLine, scope.person) if values else ():
        if line.origin != "rule" and finder.found_in(line.text):
            memories.save(tx, replace(line, text=finder.blanked(line.text, values)))


def _early_edits_with(tx: Tx, scope: Scope, asked: Set[str]) -> list[str]:
    waiting = tombstones.early_edits_of(tx, scope.room, scope.person)
    return [each for each, text in waiting.items() if asked and Finder(asked).found_in(text) == asked]


def _keep_other_facts(tx: Tx, scope: Scope, sources: Sequence[Entry], values: Finder) -> None:
    """One message may give a name and an age. The other fact stays, unless its wording holds the forgotten value."""
    keys = {entry.key for entry in sources}
    stated = memories.from_messages(tx, scope.room, StoredFact, keys)
    facts.drop(tx, scope.room, [fact for source, fact in stated if values.found_in((source.wording or {})["text"])])
    facts.detach(tx, scope.room, keys)


def _without_name(tx: Tx, scope: Scope, values: Finder, deleted: Sequence[Entry]) -> dict[int, tuple[Entry, Entry]]:
    """Whoever has their name forgotten is no longer shown under it."""
    members = directory.members(tx, scope.room)
    if not any(member.person == scope.person and values.found_in(member.name) for member in members):
        return {}
    removal.forget_name(tx, scope.room, scope.person)
    gone = {entry.key for entry in deleted}
    left = [entry for entry in removal.exchanges(tx, scope.room, scope.person) if entry.key not in gone]
    return {entry.key: (entry, replace(entry, name=None)) for entry in left if values.found_in(entry.name)}
