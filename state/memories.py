"""The items of the one store of derived memory. Each subclass of Memory is one view of it."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, NamedTuple

from akira.state.journal import WHOLE_ROOM
from akira.state.views import CardKind, CardOrigin, FactOrigin, FactStatus, NoteKind, Outcome

FOR_GOOD = 0
"""In place of a successor's key, for an item that no removal can make current again."""

NUMBERS = 10**12
"""An id has its key modulo this. Format 0002 numbered each view from 1, so their keys lie in separate blocks."""
BLOCKS = 4

SourceRole = Literal["states", "cites", "borrows", "corrects"]
"""An item goes with any message that it cites or borrows words from, and with the last of those that state it."""


class Source(NamedTuple):
    """An item's tie to a message."""

    message: int | None
    """None for `remember`, and where the message was cleared and its facts were kept."""
    role: SourceRole = "cites"
    span: tuple[int, int] | None = None
    """The characters of the message that the item came from. None is all of them."""
    said_at: datetime | None = None
    wording: dict[str, Any] | None = None
    """How this message put a fact, so that the fact can be worked out again if another of its sources goes."""

    def overlaps(self, span: tuple[int, int] | None) -> bool:
        return self.span is None or span is None or (self.span[0] < span[1] and span[0] < self.span[1])


def span_in(message: str, *parts: str) -> tuple[int, int] | None:
    """Where the message has the first of these parts that it has word for word."""
    return next(((at, at + len(part)) for part in parts if part and (at := message.find(part)) >= 0), None)


@dataclass(frozen=True, kw_only=True)
class Memory:
    """These fields are columns. Those that a subclass adds are stored together as JSON."""

    VIEW: ClassVar[str]
    LETTER: ClassVar[str] = ""

    key: int = 0
    person: int = WHOLE_ROOM
    """Who said it. For the bot's words, the user to whom they were said."""
    member: int = WHOLE_ROOM
    """The member to whose own exchanges it belongs, where a group's memory is per member."""
    kind: str = ""
    slot: str = ""
    """The question that it answers, such as "home" or "taste:sushi"."""
    sense: str = ""
    """The answer, normalised so that two wordings of it are equal."""
    text: str = ""
    origin: str = "rule"
    said_at: datetime
    first_said_at: datetime | None = None
    used_at: datetime | None = None
    replaced_by: int | None = None
    """The key of the item that ended it. If that item goes, this one is current again."""
    replaced_at: datetime | None = None
    weight: float = 0
    """Where only some items of a slot can be shown, the weightiest are."""
    pinned: bool = False
    """It stands in the prompt of everyone who may read it, whatever they ask."""

    @property
    def id(self) -> str:
        return self.id_of(self.key)

    @property
    def is_current(self) -> bool:
        return self.replaced_by is None

    @property
    def owner(self) -> int:
        """Whose searches find it."""
        return self.member

    @classmethod
    def id_of(cls, key: int) -> str:
        return f"{cls.LETTER}{key % NUMBERS}"

    @classmethod
    def keys_for(cls, item_id: str) -> list[int]:
        """The keys that an id of this view could stand for."""
        found = re.fullmatch(rf"{cls.LETTER}([1-9][0-9]{{0,11}})", item_id)
        return [block * NUMBERS + int(found[1]) for block in range(BLOCKS)] if found else []


@dataclass(frozen=True, kw_only=True)
class StoredFact(Memory):
    """What a person's statements of one slot and sense add up to."""

    VIEW, LETTER = "fact", "f"

    origin: FactOrigin
    first_said_at: datetime
    used_at: datetime
    value: str
    tags: tuple[str, ...]
    permanent: bool
    """It is never archived."""

    @property
    def owner(self) -> int:
        return self.person

    def status(self, unused_since: datetime) -> FactStatus:
        """Archiving follows from the time of last use, so no job has to do it."""
        if not self.is_current:
            return "superseded"
        return "active" if self.permanent or self.used_at > unused_since else "archived"


@dataclass(frozen=True, kw_only=True)
class Denial(Memory):
    """A person's word that an answer no longer holds, or that none does if `sense` is empty. It has no text."""

    VIEW = "denial"


@dataclass(frozen=True, kw_only=True)
class Change(Memory):
    """A message's word that earlier messages or card lines no longer hold. It has no text."""

    VIEW = "change"


@dataclass(frozen=True, kw_only=True)
class Quotation(Memory):
    """A part of one message, word for word."""

    message: int
    span: tuple[int, int] | None = None

    @property
    def source(self) -> Source:
        return Source(self.message, span=self.span)


@dataclass(frozen=True, kw_only=True)
class StoredCardLine(Quotation):
    """It is on its person's card, and if it is `pinned`, on every member's. Its slot is its kind."""

    VIEW, LETTER = "card", "c"

    kind: CardKind
    origin: CardOrigin = "rule"
    by_bot: bool = False


@dataclass(frozen=True, kw_only=True)
class KeySentence(Quotation):
    """A line of the digest where no model has written notes."""

    VIEW = "sentence"

    speaker: str | None


@dataclass(frozen=True, kw_only=True)
class LogLine(Memory):
    """A model's sentence. While it is `pinned`, it is a line of the digest."""

    origin: str = "model"
    pinned: bool = True
    author: str | None


@dataclass(frozen=True, kw_only=True)
class StoredNote(LogLine):
    VIEW, LETTER = "note", "n"

    kind: NoteKind
    words: str = ""
    """Other words that it is found by. They are never shown."""


@dataclass(frozen=True, kw_only=True)
class CondensedNotes(LogLine):
    """It stands for several notes in the digest, and is neither listed nor recalled."""

    VIEW = "condensed"


@dataclass(frozen=True, kw_only=True)
class Account(Memory):
    """What an episode was about. `slot` is the episode's id, and `said_at` its start."""

    VIEW = "account"

    kind: Outcome
    participants: tuple[str, ...]
    tags: tuple[str, ...]


VIEWS: dict[str, type[Memory]] = {
    each.VIEW: each
    for each in (StoredFact, Denial, Change, StoredCardLine, KeySentence, StoredNote, CondensedNotes, Account)
}
