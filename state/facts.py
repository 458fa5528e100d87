"""Facts: as callers see them, and as they are stored."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

FactStatus = Literal["active", "superseded", "archived"]
FactOrigin = Literal["rule", "model", "manual"]

MAX_FACT = 2000
MAX_TAGS = 20

_FACT_ID = re.compile(r"f([1-9][0-9]{0,17})")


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
class Claim:
    """One thing that a text says about its author."""

    slot: str
    """The question that it answers, such as "home" or "taste:sushi". A new answer supersedes the old."""
    sense: str
    """The answer, normalised so that two wordings of it are equal."""
    denies: bool = False
    """It withdraws that answer, or any answer if `sense` is empty, and gives no other."""
    adds: bool = False
    """It stands beside the slot's other answers, as in "I'm also a musician"."""
    text: str
    value: str
    """The words of `text` that distinguish it, such as "Luanda"."""
    tags: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement(Claim):
    """A claim, with who made it and when."""

    person: int
    message: int | None
    said_at: datetime
    origin: FactOrigin


@dataclass(frozen=True, slots=True, kw_only=True)
class Version:
    """What the statements of one slot and sense add up to."""

    person: int
    slot: str
    sense: str
    text: str
    value: str
    tags: tuple[str, ...]
    origin: FactOrigin
    permanent: bool
    """It is never archived."""
    first_said_at: datetime
    said_at: datetime
    superseded_at: datetime | None
    used_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredFact(Version):
    """A version in the database."""

    key: int

    @property
    def id(self) -> str:
        return f"f{self.key}"

    def status(self, unused_since: datetime) -> FactStatus:
        """Archiving follows from the time of last use, so no job has to do it."""
        if self.superseded_at is not None:
            return "superseded"
        return "active" if self.permanent or self.used_at > unused_since else "archived"


def fact_key(fact_id: str) -> int | None:
    """The key behind a fact's id, or None if it is not one."""
    match = _FACT_ID.fullmatch(fact_id)
    return int(match[1]) if match else None
