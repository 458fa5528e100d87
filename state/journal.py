"""A stored message, and the scope that every storage call is held to."""

import re
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal

from akira.state.inputs import Conversation
from akira.state.settings import Profile

Role = Literal["user", "assistant"]
# "memory" is a reply made from memory alone and "command" a memory command or its answer. They repeat what is
# stored elsewhere, so nothing is derived from them.
Origin = Literal["live", "import", "memory", "command"]

WHOLE_ROOM = 0
HAS_FILE_TEXT = "has_file_text"
"""The key in a message's metadata which says that the last line of its text comes from its file."""
FILE_NAME = "file"
"""The key under which a message's metadata names its file. A document's text ends in that name, in brackets."""
MAIN_THREAD = 0
STAFF, AUTOMATIC = "staff", "automatic"
"""The kinds of a reply that a person typed in the bot's place, and of one that the bot's phone sent by itself."""
OPERATORS_NOTE = "note"
"""The kind of the message behind a card line that the operator has added. It was sent to nobody."""
_FRESH_START = re.compile(r"\s*(?:@\w+\s+)?/(?:new|novo)(?:@\w+)?\s*", re.IGNORECASE)
_START = re.compile(r"\s*/start(?:@\w+)?(?:\s+[\w-]+)?\s*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Scope:
    """One conversation by its internal keys, with the settings that apply to it."""

    hub: str
    room: int
    person: int
    in_group: bool
    profile: Profile
    erased: Conversation | None = None
    """Its ids, if the person or the group was erased and has not spoken since. Only a new message restores them."""

    @property
    def member(self) -> int:
        """The person whose exchanges alone may be read, or WHOLE_ROOM."""
        return self.person if self.in_group and self.profile.group_memory == "per_member" else WHOLE_ROOM


# Treat these two as frozen. They are not, because that triples the cost of making one, and a turn makes a hundred.
@dataclass(slots=True, kw_only=True)
class Draft:
    """A redacted message on its way into the journal."""

    id: str
    person: int
    """Whose exchange this is: the sender of a user's message, or the user that the bot answered."""
    role: Role
    author: str | None
    """The sender's user id; None for the bot."""
    name: str | None = None
    text: str
    sent_at: datetime
    kind: str = "text"
    origin: Origin = "live"
    forwarded: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    quote: dict[str, Any] | None = None
    """The fields of a Quote, less its text where `quoted` leads to that. `span` then stands for its excerpt."""
    quoted: int | None = None
    """The key of the quoted message, where it is in the journal."""
    answers: int | None = None
    """The key of the message that this reply answers."""
    thread: int = MAIN_THREAD
    """A keyed hash of its thread's id."""

    @property
    def speaker(self) -> str | None:
        """What to call the sender; None for the bot."""
        return None if self.role == "assistant" else self.name or self.author

    @property
    def text_of_file(self) -> str:
        """What a hook heard or saw in its file."""
        return self.text.rpartition("\n")[2] if self.metadata.get(HAS_FILE_TEXT) else ""

    @property
    def without_file_name(self) -> str:
        """Its text as a release before 0.3.0 stored it, by which an export's line is known again."""
        return self._less_file_name(self.text)

    @property
    def said(self) -> str:
        """What its sender typed or spoke. A picture's description is a machine's words about anybody's."""
        if self.kind == "audio":
            return self.text
        return self._less_file_name(self.text.removesuffix(self.text_of_file).rstrip())

    @property
    def starts_afresh(self) -> bool:
        """Whether it is `/new`, after which its sender's prompts leave out the thread's earlier messages."""
        return self.role == "user" and not self.forwarded and _FRESH_START.fullmatch(self.text) is not None

    @property
    def opens_the_chat(self) -> bool:
        """Whether it is `/start`, which Telegram sends when someone first opens a bot's chat."""
        return _START.fullmatch(self.text) is not None

    @property
    def is_evidence(self) -> bool:
        """Whether memory may be derived from it."""
        return self.origin in ("live", "import")

    def _less_file_name(self, text: str) -> str:
        name = self.metadata.get(FILE_NAME)
        return text.removesuffix(f"[{name}]").rstrip() if name else text


@dataclass(slots=True, kw_only=True)
class Entry(Draft):
    """A message in the journal."""

    key: int
    position: int
    """Its place in the room, from 1, in order of arrival. Cursors are positions."""
    parent: int | None = None
    topic: str | None = None
    topic_changed: bool = False
    relevance: float | None = None


@dataclass(frozen=True, slots=True)
class Links:
    """How a message hangs in its conversation, as the rule pass saw it."""

    parent: int | None
    topic: str | None
    topic_changed: bool
    relevance: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    """Which messages an episode holds: those of its member that are within both its times and its positions."""

    member: int
    started_at: datetime
    ended_at: datetime
    first_position: int
    last_position: int
    sealed: bool = False
    """`end_session` closed it."""
    for_model: bool = False
    """A model may read it."""
    mined_to: int = 0
    """The position up to which a model has read it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredEpisode(Span):
    key: int
    summarised: bool
    """Its account is in the store. That is so once it has closed, and until it changes."""

    @property
    def id(self) -> str:
        return f"e{self.key}"

    def is_closed(self, silent_since: datetime) -> bool:
        return self.sealed or self.ended_at < silent_since


Line = dict[str, Any]

_DEFAULTS = {field.name: field.default for field in fields(Entry) if field.name != "metadata"}


def to_line(entry: Entry) -> Line:
    """The entry's fields that differ from their defaults."""
    line = {name: value for name, default in _DEFAULTS.items() if (value := getattr(entry, name)) != default}
    return {**line, "sent_at": entry.sent_at.isoformat(timespec="microseconds")}


def from_line(line: Line) -> Entry:
    return Entry(**{**line, "sent_at": time_of(line)})


def time_of(line: Line) -> datetime:
    return datetime.fromisoformat(line["sent_at"])
