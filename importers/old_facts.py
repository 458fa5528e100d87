"""Stores another memory's facts, each once: a fact that was imported and then forgotten does not come back."""

from collections.abc import Sequence
from itertools import compress, groupby, islice

from akira.importers.mem0 import Memories, OldFact
from akira.memory import facts, recall
from akira.memory.services import NOBODY, Services
from akira.privacy import gate
from akira.state.imports import ImportOptions, ImportReport, Progress
from akira.state.inputs import Conversation
from akira.state.journal import Draft, Scope
from akira.storage import directory, tombstones
from akira.storage.sql import Tx, mark

BATCH = 100


def import_facts(
    services: Services, memories: Memories, options: ImportOptions, progress: Progress | None
) -> ImportReport:
    total = skipped = 0
    redact = services.redactor_of(options.hub)
    senders: dict[str, str | None] = {}
    for fact in memories.read():  # this first reading checks the whole file
        total, skipped = total + (fact is not None), skipped + (fact is None)
        senders |= {redact(fact.owner): fact.user} if fact else {}
    stored = done = 0
    rehearsed: set[bytes] = set()
    for user, run in groupby(filter(None, memories.read()), key=lambda fact: fact.user):
        who = Conversation(user=user, group=options.group, hub=options.hub)
        while batch := list(islice(run, BATCH)):
            if options.dry_run:
                with services.reading(who) as (tx, scope):
                    rehearsed |= _new(services, tx, scope, batch).keys()
            else:
                stored += _store(services, who, batch)
            done += len(batch)
            if progress:
                progress(done, total)
    stored += len(rehearsed)
    return ImportReport(messages=0, facts=stored, skipped=skipped, duplicates=total - stored, senders=senders)


def _store(services: Services, who: Conversation, batch: Sequence[OldFact]) -> int:
    with services.writing(who) as (tx, scope):
        new = _new(services, tx, scope, batch)
        for fact in new.values():
            facts.add(services, tx, scope, fact.text, fact.tags, fact.at)
        tombstones.add(tx, scope.room, new)
        if new:
            directory.restore(tx, who)  # an erased person starts again
            recall.schedule_vectors(services, tx, scope)
    return len(new)


def _new(services: Services, tx: Tx, scope: Scope, batch: Sequence[OldFact]) -> dict[bytes, OldFact]:
    """The facts that this room was never given, by the mark that each leaves. A mark holds no text."""
    redact = services.redactor(scope.profile)
    marked = {mark(tx, "old fact", fact.owner, redact(fact.text)): fact for fact in batch}
    known = tombstones.among(tx, scope.room, marked)
    new = [(each, fact) for each, fact in marked.items() if each not in known]
    asked = [gate.Imported(_as_draft(fact), fact.user, is_edited=False, is_repeat=False) for _, fact in new]
    return dict(compress(new, gate.may_import(tx, scope, asked))) if new else {}


def _as_draft(fact: OldFact) -> Draft:
    """The gate keeps out what an erased person said before their erasure, and it judges messages."""
    return Draft(id="", person=NOBODY, role="user", author=fact.user, text=fact.text, sent_at=fact.at)
