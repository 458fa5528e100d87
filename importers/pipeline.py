"""An import from start to end: tell the format, check the whole file, then store it in batches."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import islice
from os import PathLike
from pathlib import Path
from zoneinfo import ZoneInfo

from akira.importers import documents, json_lines, mem0, message_lists
from akira.importers.lines import BOT, batches, cast, survey
from akira.importers.mem0 import Memories, import_facts
from akira.importers.records import Reader
from akira.importers.source import Source, open_source
from akira.importers.whatsapp import open_whatsapp
from akira.importers.writer import Writer
from akira.memory import episodes
from akira.memory.services import Services
from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import Conversation
from akira.state.journal import WHOLE_ROOM
from akira.state.reports import ImportOptions, ImportReport, Progress
from akira.state.settings import Profile
from akira.storage import jobs
from akira.storage.jobs import Job

OBJECTS_TRIED = 5
"""More than one, so that a fault in the first is reported in the terms of the right format."""

_WRAPPED_JSON = re.compile(r"(?:```|//|/\*|#).*\n\s*(?:\{|\[\s*+\{)")
_JSON_ARRAY = re.compile(r"\[\s*+[\[{\]\"]")
_HTML = re.compile(r"<(!doctype\s+)?html", re.IGNORECASE)


def open_reader(source: Source, options: ImportOptions, zone: ZoneInfo, now: datetime) -> Reader | mem0.Memories:
    start = next(source.chunks(), "").lstrip()
    _check_is_text(start)
    if not start.startswith("{") and not _JSON_ARRAY.match(start):
        return open_whatsapp(source, options, zone, now.date())
    if start.startswith("{") and _is_json_lines(source, start):
        objects, unit = json_lines.objects_of(source), "line"
    else:
        document = documents.Document(source)
        if document.is_telegram:
            return document.open_telegram(options, zone)
        objects, unit = document.objects, "message"
    first = [value for _, value in islice(objects(), OBJECTS_TRIED)]
    if any(map(mem0.is_memory, first)):
        unit = unit.replace("message", "memory")
        return mem0.open_memories(objects, unit, options, zone, min(source.saved_at, now), now)
    if any(map(message_lists.is_listed, first)):
        return message_lists.open_list(objects, unit, zone, min(source.saved_at, now))
    return json_lines.open_records(objects, unit, options, zone)


def _check_is_text(start: str) -> None:
    if not start:
        raise InputError("the file is empty")
    if "\0" in start[:8]:
        raise InputError("the file is not a chat: it is binary, not text")
    if _WRAPPED_JSON.match(start):
        raise InputError("line 1: JSON has no comments or Markdown fences: remove them")
    if _HTML.match(start):
        raise InputError('the file is HTML, not a chat: in Telegram Desktop, export as "Machine-readable JSON"')


def _is_json_lines(source: Source, start: str) -> bool:
    first, _, others = start.partition("\n")
    if first.rstrip().endswith("}") and others.lstrip().startswith("{"):
        return True
    with suppress(ValueError, InputError):  # a document on one line may be of any length
        first = next(line for _, line in source.lines() if line.strip())
        return not documents.LIST_KEYS & json_lines.decode(first).keys()
    return False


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
