"""Mem0's memories, as `get_all` gives them. Each becomes a fact, as if `remember` had been called on its date."""

import textwrap
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, Field

from akira.importers import limits
from akira.importers.fields import AnyId, Time, in_utc, parse
from akira.importers.json_lines import Objects
from akira.importers.records import choose_chat, listed
from akira.state.errors import InputError
from akira.state.imports import ImportOptions
from akira.state.inputs import Id, Optionally, Text
from akira.state.views import MAX_FACT, MAX_TAGS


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
            if number > limits.MAX_MESSAGES:
                raise InputError(f"the file has more than the limit of {limits.MAX_MESSAGES:,} memories")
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
        if len(owners) > limits.MAX_SENDERS:
            raise InputError(f"the file has more than the limit of {limits.MAX_SENDERS:,} users")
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
