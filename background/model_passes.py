"""The passes that call the background model: within the hub's limit, counted, and not for ever."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from akira.memory import changes, episodes, hubs, recall
from akira.memory.facts.writer import record_proposals
from akira.memory.notes import checks, log, writer
from akira.memory.notes.request import (
    INSTRUCTIONS,
    MESSAGES_A_CALL,
    Stretch,
    Written,
    next_stretch,
    request,
    scope_of,
    stretch_to_reread,
)
from akira.memory.services import Services
from akira.memory.summary import following
from akira.models.calls import Usage
from akira.state.errors import ModelError
from akira.state.journal import Scope
from akira.state.memories import StoredCardLine
from akira.storage import episodes as stored_episodes
from akira.storage import jobs, memories, summaries, usage
from akira.storage.jobs import Job
from akira.storage.sql import Tx

MOST_BAD_ANSWERS = 3

Answer = TypeVar("Answer", bound=BaseModel)
Kept = TypeVar("Kept")
logger = logging.getLogger(__name__)


def may_ask(services: Services, scope: Scope, job: Job) -> bool:
    """Whether there is a model and the hub may still spend today. Past its limit, the job waits for the next day."""
    if services.models.background is None:
        return False
    with services.db.read() as tx:
        resumes_at = hubs.paused_until(services, tx, scope.hub)
    if resumes_at:
        with services.db.write() as tx:
            jobs.schedule(tx, job, resumes_at)
    return resumes_at is None


def ask(
    services: Services,
    scope: Scope,
    job: Job,
    schema: type[Answer],
    instructions: str,
    data: str,
    check: Callable[[Answer], Kept],
) -> Kept | None:
    """The model's answer as `check` leaves it, or None if the pass should give up on this input.

    Raises ModelError while another try is in order. A model that does not answer costs nothing, so it is tried until it
    does. An answer that cannot be used is paid for, so the third in a row is the last.
    """
    answers: list[Usage] = []
    kept = failure = None
    try:
        kept = check(services.models.extract(schema, instructions, data, on_usage=answers.append))
    except ModelError as error:
        if not answers:
            raise
        failure = error
    # The tokens are spent even if a removal has made the answer useless meanwhile.
    with services.db.unguarded().write() as tx:
        for answer in answers:
            hubs.count_tokens(services, tx, scope, hubs.BACKGROUND, answer.model, asdict(answer))
        tries_again = failure is not None and usage.count_bad_answer(tx, job) < MOST_BAD_ANSWERS
        if not tries_again:
            usage.clear_bad_answers(tx, job)
    if failure and tries_again:
        raise failure
    if failure:
        logger.warning("the %s pass of room %d gives up on these messages: %s", job.kind, job.room, failure)
    return kept


class _Yield(NamedTuple):
    answer: Written
    notes: list[checks.Checked]
    summary: str | None


def write_notes(services: Services, scope: Scope) -> None:
    """Read one stretch, and ask to be run again. What it gave and the cursor are written together."""
    job = Job("notes", scope.room, scope.person)
    if not may_ask(services, scope, job):
        return
    with services.db.read() as tx:
        rereads = stored_episodes.rereads(tx, scope.room, MESSAGES_A_CALL)
        if rereads:
            stretch = stretch_to_reread(tx, scope, rereads)
        elif (stretch := next_stretch(services, tx, scope)) is None:
            return
    found, gave_up = None, False
    if stretch and stretch.is_worth_a_call:
        found = ask(services, scope, job, Written, INSTRUCTIONS, request(stretch), partial(_checked, stretch))
        gave_up = found is None
    with services.db.write(scope.room) as tx:
        jobs.schedule(tx, job, services.now())
        if stretch and found:
            _store(services, tx, scope_of(scope, stretch.episode), stretch, found)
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
    record_proposals(services, tx, scope.room, found.answer.facts, numbered, stretch.own)
    if found.summary:
        outcome = found.answer.outcome if "outcome" in found.answer.model_fields_set else None
        episodes.retell(tx, scope.room, stretch.episode, found.summary, outcome)
    recall.schedule_vectors(services, tx, scope, answered=True)
    if log.to_condense(tx, scope):
        jobs.schedule(tx, Job("digest", scope.room, scope.member), services.now())


def condense_log(services: Services, scope: Scope) -> None:
    """`scope.person` is the log's member."""
    job = Job("digest", scope.room, scope.person)
    with services.db.read() as tx:
        lines = log.to_condense(tx, scope)
    if not lines or not may_ask(services, scope, job):
        return
    check = partial(log.checked, lines=lines, scope=scope)
    merged = ask(services, scope, job, log.Condensed, log.INSTRUCTIONS, log.request(lines, scope), check)
    with services.db.write(scope.room) as tx:
        log.condense(tx, scope, lines, merged or [])
        jobs.schedule(tx, job, services.now())


MOST_MESSAGES = 40
"""A longer backlog is still one call: a summary is of the present, and the digest has the rest."""


def refine_summary(services: Services, scope: Scope) -> None:
    with services.db.read() as tx:
        read = summaries.load(tx, scope)
        latest = following.latest_followed(tx, scope, read.thread, MOST_MESSAGES) if read else []
    # Turns that end during a call ask for the job again, though that call has used up the count that made it due.
    if read is None or read.turns < services.settings.summary_every:
        return
    entries = [entry for entry in latest if entry.is_evidence and read.refined < entry.position <= read.position]
    if not entries:
        return
    job = Job("summary", scope.room, scope.person)
    if not may_ask(services, scope, job):
        return
    request, check = (
        following.summary_request(read.summary, entries),
        partial(following.supported, read.summary, entries),
    )
    found = ask(services, scope, job, following.Refinement, following.SUMMARY_INSTRUCTIONS, request, check)
    with services.db.write(scope.room) as tx:
        if state := summaries.load(tx, scope):
            if found:
                following.refine(
                    state, found, state.summary.language or scope.profile.language, is_latest=state == read
                )
            state.refined, state.turns = read.position, max(state.turns - read.turns, 0)
            summaries.amend(tx, scope, state)
