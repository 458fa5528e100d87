"""The model pass: refines a conversation's summary from the messages past its cursor."""

from akira.memory.core import Core
from akira.memory.summary import refining
from akira.state.journal import Scope
from akira.storage import jobs, journal, summaries
from akira.storage.jobs import Job

MOST_MESSAGES = 40
"""A longer backlog is still one call: a summary is of the present, and the digest has the rest."""


def run(core: Core, scope: Scope) -> None:
    with core.db.read() as tx:
        revision = journal.head(tx, scope.room).revision
        read = summaries.load(tx, scope)
        latest = summaries.own_latest(tx, scope, MOST_MESSAGES)
    # Turns that end during a call ask for the job again, though that call has used up the count that made it due.
    if read is None or read.turns < core.settings.summary_every or core.models.background is None:
        return
    entries = [entry for entry in latest if entry.is_evidence and read.refined < entry.position <= read.position]
    if not entries:
        return
    request = refining.summary_request(read.summary, entries)
    answer = core.models.extract(refining.Refinement, refining.SUMMARY_INSTRUCTIONS, request)
    found = refining.supported(answer, read.summary, entries)
    with core.db.write() as tx:
        if journal.lock_room(tx, scope.room).revision != revision:
            jobs.schedule(tx, Job("summary", scope.room, scope.person), core.now())
        elif mind := summaries.load(tx, scope):
            refining.refine(mind, found, mind.summary.language or core.settings.language, is_latest=mind == read)
            mind.refined, mind.turns = read.position, max(mind.turns - read.turns, 0)
            summaries.amend(tx, scope, mind)
