"""What an import is told, and what it reports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from akira.state.inputs import DEFAULT_HUB, Id, Input

DateOrder = Literal["dmy", "mdy", "ymd"]
Progress = Callable[[int, int], object]
"""Called with how many of the file's messages are done, and how many it has."""


def _one_or_many(names: object) -> object:
    return [names] if isinstance(names, str) else names or ()


class ImportOptions(Input):
    """The arguments of `ChatManager.import_chat`, checked."""

    user: Id | None = None
    group: Id | None = None
    hub: Id = DEFAULT_HUB
    bot: Annotated[tuple[Id, ...], BeforeValidator(_one_or_many)] = ()
    names: dict[Id, Id] = Field(default_factory=dict)
    timezone: str | None = None
    date_order: DateOrder | None = None
    chat: Id | None = None
    enrich: StrictBool = False
    dry_run: StrictBool = False

    @model_validator(mode="after")
    def _names_one_room(self) -> Self:
        if (self.user is None) == (self.group is None):
            raise ValueError("give either group (--group ID) or, for a private chat, user (--user ID)")
        return self


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportReport:
    """What an import did or, in a dry run, would do."""

    messages: int
    """Newly stored."""
    skipped: int
    """Notices, calls, placeholders of deleted messages, instructions, results of tools and expired memories."""
    duplicates: int
    """In the room already, or removed from it on purpose."""
    facts: int = 0
    """Newly stored from Mem0's memories."""
    senders: dict[str, str | None] = field(default_factory=dict)
    """The user id that each of the file's senders was taken for; None for the bot."""
