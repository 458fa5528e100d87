"""An import from start to end: check the whole file, then store it a batch at a time."""

from os import PathLike
from pathlib import Path
from zoneinfo import ZoneInfo

from akira.importers.cast import BOT, cast
from akira.importers.formats import open_reader
from akira.importers.lines import batches
from akira.importers.mem0 import Memories
from akira.importers.old_facts import import_facts
from akira.importers.source import open_source
from akira.importers.survey import survey
from akira.importers.writer import Writer
from akira.memory import episodes
from akira.memory.services import Services
from akira.state.errors import InputError, naming_the_field
from akira.state.imports import ImportOptions, ImportReport, Progress
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM
from akira.state.settings import Profile
from akira.storage import jobs
from akira.storage.jobs import Job


def import_chat(
    services: Services, path: str | PathLike[str], options: ImportOptions, progress: Progress | None
) -> ImportReport:
    _check(services, path, options, progress)
    redact = services.redactor_of(options.hub)
    with open_source(Path(path)) as source:
        read = open_reader(source, options, _zone(services, options), services.now())
        if isinstance(read, Memories):
            return import_facts(services, read, options, progress)
        found = survey(read)
        users = cast(found.senders, options, redact)
        # Where the bot speaks first, it follows nobody, and its lines go to the first person who does speak.
        first_user = options.user or next((user for user in users.values() if user != BOT), None)
        if first_user is None and users:
            raise InputError("every message is the bot's, so they belong to nobody's conversation")
        stored = done = 0
        if first_user:
            room = Conversation(user=first_user, group=options.group, hub=options.hub)
            with services.db.locks.hold(f"import:{(options.hub, options.group, options.user)!r}"):
                writer = Writer(services, room, found, users)
                for batch in batches(read, users, first_user, redact):
                    stored += writer.rehearse(batch) if options.dry_run else writer.store(batch)
                    done += len(batch)
                    if progress:
                        progress(done, found.messages)
            if options.enrich and not options.dry_run:
                _enrich(services, room)
    senders = {redact(sender.label): user or None for sender, user in users.items()}
    return ImportReport(messages=stored, skipped=found.skipped, duplicates=done - stored, senders=senders)


def _check(services: Services, path: object, options: ImportOptions, progress: object) -> None:
    if not isinstance(path, str | PathLike) or "\0" in str(path):
        raise InputError("path: must be the path of a file")
    if progress is not None and not callable(progress):
        raise InputError("progress: must be a function of two numbers, done and total")
    if options.enrich and services.models.background is None and services.models.embedder is None:
        raise InputError("enrich: there is no model to call. Set a model or embeddings, or leave this out")


def _zone(services: Services, options: ImportOptions) -> ZoneInfo:
    if options.timezone is not None:
        with naming_the_field():
            return Profile(timezone=options.timezone).zone
    with services.db.read() as tx:
        return services.profile(tx, options.hub, options.group).zone


def _enrich(services: Services, room: Conversation) -> None:
    """Each pass goes on from its own cursor, so this also covers what an earlier import left to the rules."""
    with services.db.write() as tx:
        scope = services.find(tx, room)
        wanted = [Job("vectors", scope.room, WHOLE_ROOM)] if services.models.embedder else []
        if services.models.background:
            episodes.enrich(services, tx, scope)
        for job in wanted:
            jobs.schedule(tx, job, services.now())
