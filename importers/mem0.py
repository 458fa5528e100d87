"""Mem0's memories, as `get_all` gives them. Each becomes a fact, once."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import compress, groupby, islice
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, Field

from akira.importers import records
from akira.importers.json_lines import Objects
from akira.importers.records import AnyId, Time, choose_chat, in_utc, listed, parse
from akira.memory import facts, recall
from akira.memory.services import NOBODY, Services
from akira.privacy import gate
from akira.state.errors import InputError
from akira.state.inputs import Conversation, Id, Optionally, Text
from akira.state.journal import Draft, Scope
from akira.state.reports import ImportOptions, ImportReport, Progress
from akira.state.views import MAX_FACT, MAX_TAGS
from akira.storage import directory, tombstones
from akira.storage.sql import Tx, mark


class OldFact(NamedTuple):
    owner: str
    """Whose it is, in the file's terms."""
    user: str
    text: str
    tags: list[str]
    at: datetime


class Memories(NamedTuple):
    read: Callable[[], Iterator[OldFact | None]]
    """Reads the file from its start, as often as it is called. None stands for something skipped."""


class _Memory(BaseModel):
    memory: Text = ""
    user_id: AnyId = None
    agent_id: AnyId = None
    run_id: AnyId = None
    created_at: Annotated[Time | None, Optionally] = None
    updated_at: Annotated[Time | None, Optionally] = None
    expiration_date: Annotated[Time | None, Optionally] = None
    categories: Annotated[list[Id], BeforeValidator(lambda tags: [tags] if isinstance(tags, str) else tags)] = Field([])

    @property
    def owner(self) -> str:
        return self.user_id or self.agent_id or self.run_id or "unnamed"


def is_memory(value: Any) -> bool:
    return isinstance(value, dict) and "memory" in value and "text" not in value and "content" not in value


def open_memories(
    objects: Objects, unit: str, options: ImportOptions, zone: ZoneInfo, saved_at: datetime, now: datetime
) -> Memories:
    def memories() -> Iterator[_Memory]:
        for number, value in objects():
            if number > records.MAX_MESSAGES:
                raise InputError(f"the file has more than the limit of {records.MAX_MESSAGES:,} memories")
            try:
                if not is_memory(value):
                    raise InputError('must be an object with a "memory"')
                yield parse(_Memory, value)
            except InputError as error:
                raise InputError(f"{unit} {number}: {error}") from None

    is_wanted = _choose(memories(), options)

    def facts() -> Iterator[OldFact | None]:
        for each in filter(is_wanted, memories()):
            user = options.user or options.names.get(each.owner, each.user_id)
            has_expired = each.expiration_date and in_utc(each.expiration_date, zone).date() < now.date()
            if user is None or has_expired or not each.memory.strip():
                yield None
                continue
            at = min(in_utc(each.updated_at or each.created_at or saved_at, zone), now)
            for text in textwrap.wrap(each.memory, MAX_FACT) if len(each.memory) > MAX_FACT else [each.memory]:
                yield OldFact(each.owner, user, text, each.categories[:MAX_TAGS], at)

    return Memories(facts)


def _choose(memories: Iterator[_Memory], options: ImportOptions) -> Callable[[_Memory], bool]:
    """One person's memories for a private chat. For a group, those of the run or the person that `chat` names."""
    owners: dict[str, None] = {}
    runs: dict[str, None] = {}
    for each in memories:
        owners[each.owner] = None
        runs |= {each.run_id: None} if each.run_id else {}
        if len(owners) > records.MAX_SENDERS:
            raise InputError(f"the file has more than the limit of {records.MAX_SENDERS:,} users")
    if options.user is not None:
        fitting = next((name for name, user in options.names.items() if user == options.user), options.user)
        owner = list(owners)[choose_chat([[name] for name in owners], options.chat, fitting)]
        return lambda each: each.owner == owner
    # Mem0 does not say where a thing was said, and what was said in private must not reach a group by oversight.
    if options.chat not in runs | owners:
        raise InputError(
            "Mem0's memories go into a private chat (--user ID). To put some into a group, pass their run_id or "
            f"user_id as chat (--chat): one of {listed(runs | owners)}"
        )
    return lambda each: options.chat in (each.run_id, each.owner)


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
