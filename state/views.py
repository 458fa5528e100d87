"""What callers see of the store: facts, card lines, notes, episodes, reminders and chats that wait."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from akira.state.inputs import Conversation

FactStatus = Literal["active", "superseded", "archived"]
FactOrigin = Literal["rule", "model", "manual"]
CardKind = Literal["address", "instruction", "limit", "relation", "promise"]
CardOrigin = Literal["rule", "model", "operator"]
NoteKind = Literal[
    "event", "decision", "change", "promise", "kept", "detail", "instruction", "address", "limit", "relation"
]
Outcome = Literal["resolved", "unresolved", "decided", "unanswered", "answered", "discussed"]

Repeat = Literal["daily", "weekdays", "weekly", "monthly", "yearly"]

MAX_FACT = 2000
MAX_TAGS = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Fact:
    """Something lasting about a person, in their own words."""

    id: str
    text: str
    tags: tuple[str, ...]
    status: FactStatus
    origin: FactOrigin
    """What found it; "manual" is `remember`."""
    sources: tuple[str, ...]
    """The ids of the messages that say it, oldest first."""
    first_said_at: datetime
    said_at: datetime
    """When it was last said."""
    used_at: datetime
    """When it was last said, imported, restored or put in a prompt."""
    superseded_at: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class CardLine:
    """A quotation that is in every prompt of a conversation."""

    id: str
    kind: CardKind
    """What to call someone, a standing instruction, a limit such as an allergy, a person or animal, or a promise."""
    text: str
    author: str | None
    """The speaker's display name, or else their id. None for the bot."""
    said_at: datetime
    sources: tuple[str, ...]
    """The ids of the messages that it comes from."""
    origin: CardOrigin


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """One sentence that a model wrote about a room's talk, and that its source messages bear out."""

    id: str
    kind: NoteKind
    text: str
    author: str | None
    """Who said it: a display name, or else an id. None for the bot."""
    said_at: datetime
    sources: tuple[str, ...]
    """The ids of the messages that it cites, oldest first."""
    replaced_by: str | None
    """The id of the later note that changes it, or that keeps its promise."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Episode:
    """A stretch of a room's talk."""

    id: str
    started_at: datetime
    ended_at: datetime
    """When its last message was sent."""
    closed: bool
    participants: tuple[str, ...]
    """The user ids of those who spoke, in order of appearance."""
    summary: str
    tags: tuple[str, ...]
    outcome: Outcome


@dataclass(frozen=True, slots=True, kw_only=True)
class Reminder:
    """A message that the bot will send at a set time."""

    id: str
    text: str
    at: datetime
    """When it is next due, in the room's time zone."""
    repeat: Repeat | None
    recap: bool
    """It sends the room's catch-up. `text` then says what that should dwell on, if anything."""


@dataclass(frozen=True, slots=True, kw_only=True)
class WaitingChat:
    """A conversation that the bot has handed over to a person."""

    conversation: Conversation
    name: str | None
    since: datetime
    until: datetime | None
    """When its pause ends or has ended. None if it waits to be resumed."""
    reason: str | None
