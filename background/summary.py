"""The model pass: refines a conversation's summary from the messages past its cursor."""

from functools import partial

from akira.background.asking import ask, may_ask
from akira.memory.services import Services
from akira.memory.summary import refining
from akira.state.journal import Scope
from akira.storage import summaries
from akira.storage.jobs import Job

MOST_MESSAGES = 40
"""A longer backlog is still one call: a summary is of the present, and the digest has the rest."""


def run(services: Services, scope: Scope) -> None:
    with services.db.read() as tx:
        read = summaries.load(tx, scope)
        latest = summaries.own_latest(tx, scope, MOST_MESSAGES)
    # Turns that end during a call ask for the job again, though that call has used up the count that made it due.
    if read is None or read.turns < services.settings.summary_every:
        return
    entries = [entry for entry in latest if entry.is_evidence and read.refined < entry.position <= read.position]
    if not entries:
        return
    job = Job("summary", scope.room, scope.person)
    if not may_ask(services, scope, job):
        return
    request, check = refining.summary_request(read.summary, entries), partial(refining.supported, read.summary, entries)
    found = ask(services, scope, job, refining.Refinement, refining.SUMMARY_INSTRUCTIONS, request, check)
    with services.db.write(scope.room) as tx:
        if state := summaries.load(tx, scope):
            if found:
                refining.refine(state, found, state.summary.language or scope.profile.language, is_latest=state == read)
            state.refined, state.turns = read.position, max(state.turns - read.turns, 0)
            summaries.amend(tx, scope, state)
