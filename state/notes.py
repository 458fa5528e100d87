"""Notes by a model: as callers see them, and as they are stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Final, Literal

NoteKind = Literal[
    "event", "decision", "change", "promise", "kept", "detail", "instruction", "address", "limit", "relation"
]
CONDENSED: Final = "condensed"
"""The kind of a line that stands for several notes in the digest. It is neither listed nor recalled."""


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
class NoteBody:
    member: int
    kind: NoteKind | Literal["condensed"]
    text: str
    words: str = ""
    """Other words that it is found by. They are never shown."""
    author: str | None
    said_by: int | None = None
    """The author's key; for a promise of the bot's, that of the user to whom it was made."""
    said_at: datetime
    since: datetime | None = None
    """The time of the oldest note that a condensed line stands for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredNote(NoteBody):
    key: int
    replaced_by: int | None

    @property
    def id(self) -> str:
        return f"n{self.key}"
