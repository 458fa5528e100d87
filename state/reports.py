"""What the long operations are told and what they report: imports, knowledge, reindexing and removals."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from akira.state.inputs import DEFAULT_HUB, Id, Input

DateOrder = Literal["dmy", "mdy", "ymd"]
Progress = Callable[[int, int], object]
"""Called with how much of the work is done, and how much there is."""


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


@dataclass(frozen=True, slots=True, kw_only=True)
class KnowledgeReport:
    """What a load did. The numbers count entities, and the rows and passages of documents."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    documents: tuple[str, ...] = ()
    """The names of the source's documents."""
    skipped: tuple[str, ...] = ()
    """The files of a folder that are of no kind that Akira reads."""

    def __add__(self, other: "KnowledgeReport") -> "KnowledgeReport":
        return KnowledgeReport(**{name: value + getattr(other, name) for name, value in asdict(self).items()})


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentInfo:
    """One of a hub's documents."""

    name: str
    loaded_at: datetime
    """When it was last loaded with other content."""
    passages: int


@dataclass(slots=True, kw_only=True)
class Entity:
    """Something with a name. A field whose value names another entity is a relation; any other is an attribute."""

    name: str
    kind: str = ""
    aliases: list[str] = field(default_factory=list)
    fields: list[tuple[str, str]] = field(default_factory=list)
    """Each a label and a value. A label repeats for each item of a list."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReindexReport:
    """What was built anew."""

    rooms: int
    messages: int
    vectors: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Removed:
    """What a removal or an edit took away. It is false where nothing was found."""

    messages: int = 0
    """Messages deleted."""
    facts: int = 0
    """Facts deleted, older versions included."""
    rewritten: int = 0
    """Messages that stay, changed: an edited one, and replies and quotes that repeated what went."""
    threads: int = 0
    """Threads whose checkpoints were deleted."""
    unreached: tuple[str, ...] = ()
    """Ids of threads whose checkpoints a parent graph, a server or another checkpointer holds. Delete them there."""
    pending: bool = False
    """The text is out of memory, and a worker has yet to wipe its last copies. `flush` waits for that."""
    message_ids: tuple[str, ...] = ()
    """The ids of the messages that `forget` or `delete_message` deleted, or that a dry run would."""
    rewritten_ids: tuple[str, ...] = ()
    """The ids of the messages that such a call or an edit rewrote. A dry run adds those left to a worker."""

    def __bool__(self) -> bool:
        return bool(self.messages or self.facts or self.rewritten)

    def __add__(self, other: "Removed") -> "Removed":
        return Removed(
            messages=self.messages + other.messages,
            facts=self.facts + other.facts,
            rewritten=self.rewritten + other.rewritten,
            threads=self.threads + other.threads,
            unreached=self.unreached + other.unreached,
            pending=self.pending or other.pending,
            message_ids=self.message_ids + other.message_ids,
            rewritten_ids=self.rewritten_ids + other.rewritten_ids,
        )
