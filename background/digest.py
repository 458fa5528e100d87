"""Has the model rewrite a digest's key sentences as prose."""

from akira.memory.services import Services
from akira.memory.summary import refining
from akira.state.journal import Scope
from akira.storage import jobs, journal, summaries
from akira.storage.jobs import Job


def run(services: Services, scope: Scope) -> None:
    """`scope.person` is the digest's member."""
    with services.db.read() as tx:
        revision = journal.head(tx, scope.room).revision
        read = summaries.load_digest(tx, scope)
        entries = sorted(journal.by_keys(tx, scope, read.unwritten), key=lambda each: (each.sent_at, each.position))
    if not entries or services.models.background is None:
        return
    older = [each for each in read.sentences if each.message not in read.unwritten]
    answer = services.models.write(refining.DIGEST_INSTRUCTIONS, refining.digest_request(read.prose, older, entries))
    prose = refining.checked_prose(
        answer, [read.prose, *(each.text for each in older), *(each.text for each in entries)]
    )
    written = {*read.unwritten, *(each.message for each in older)}
    with services.db.write(scope.room) as tx:
        if journal.head(tx, scope.room).revision != revision:
            jobs.schedule(tx, Job("digest", scope.room, scope.member), services.now())
            return
        digest = summaries.load_digest(tx, scope)
        digest.prose = prose
        digest.sentences = [each for each in digest.sentences if each.message not in written]
        digest.unwritten = [key for key in digest.unwritten if key not in written]
        summaries.save_digest(tx, scope, digest)
