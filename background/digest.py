"""Has the model condense a log of notes that has outgrown its share of the prompt."""

from functools import partial

from akira.background.asking import ask, may_ask
from akira.memory.notes import log
from akira.memory.services import Services
from akira.state.journal import Scope
from akira.storage import jobs
from akira.storage.jobs import Job


def run(services: Services, scope: Scope) -> None:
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
