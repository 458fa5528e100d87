"""The model's pass over a room's sittings. One call gives a stretch's notes, its facts and the sitting's account."""

from functools import partial
from typing import NamedTuple

from akira.background.asking import ask, may_ask
from akira.memory import changes, episodes, recall
from akira.memory.facts import proposals
from akira.memory.notes import checks, log, stretches, writer
from akira.memory.notes.request import INSTRUCTIONS, Written, request
from akira.memory.notes.stretches import MESSAGES_A_CALL, Stretch
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.state.memories import StoredCardLine
from akira.storage import episodes as stored_episodes
from akira.storage import jobs, memories
from akira.storage.jobs import Job
from akira.storage.sql import Tx


class _Yield(NamedTuple):
    answer: Written
    notes: list[checks.Checked]
    summary: str | None


def run(services: Services, scope: Scope) -> None:
    """Read one stretch, and ask to be run again. What it gave and the cursor are written together."""
    job = Job("notes", scope.room, scope.person)
    if not may_ask(services, scope, job):
        return
    with services.db.read() as tx:
        rereads = stored_episodes.rereads(tx, scope.room, MESSAGES_A_CALL)
        if rereads:
            stretch = stretches.stretch_to_reread(tx, scope, rereads)
        elif (stretch := stretches.next_stretch(services, tx, scope)) is None:
            return
    found, gave_up = None, False
    if stretch and stretch.is_worth_a_call:
        found = ask(services, scope, job, Written, INSTRUCTIONS, request(stretch), partial(_checked, stretch))
        gave_up = found is None
    with services.db.write(scope.room) as tx:
        jobs.schedule(tx, job, services.now())
        if stretch and found:
            _store(services, tx, stretches.scope_of(scope, stretch.episode), stretch, found)
        if stretch is None or stretch.reaches is None:
            stored_episodes.drop_rereads(tx, scope.room, stretch.new if stretch else rereads[:1])
        elif gave_up and stretch.is_last:
            # It stays unread, so the digest keeps its key sentences and `akira enrich` can try it again.
            stored_episodes.close_to_model(tx, scope.room, stretch.episode.key)
        else:
            stored_episodes.note_read(tx, scope.room, stretch.episode, stretch.reaches)


def _checked(stretch: Stretch, answer: Written) -> _Yield:
    summary = checks.checked_summary(stretch, answer) if stretch.is_last else None
    return _Yield(answer, checks.checked_notes(stretch, answer), summary)


def _store(services: Services, tx: Tx, scope: Scope, stretch: Stretch, found: _Yield) -> None:
    writer.keep(tx, scope, stretch, found.notes)
    for line, entry in checks.checked_endings(stretch, found.answer):
        as_stored = memories.by_keys(tx, scope.room, StoredCardLine, [line.key])
        changes.end(tx, scope.room, entry, [each for each in as_stored if each == line])
    numbered = {number: entry for number, entry in enumerate(stretch.entries, 1) if entry.key in stretch.new}
    proposals.record(services, tx, scope.room, found.answer.facts, numbered, stretch.own)
    if found.summary:
        outcome = found.answer.outcome if "outcome" in found.answer.model_fields_set else None
        episodes.retell(tx, scope.room, stretch.episode, found.summary, outcome)
    recall.schedule_vectors(services, tx, scope, answered=True)
    if log.to_condense(tx, scope):
        jobs.schedule(tx, Job("digest", scope.room, scope.member), services.now())
