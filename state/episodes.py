"""Episodes: as callers see them, and as they are stored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Outcome = Literal["resolved", "unresolved", "decided", "unanswered", "answered", "discussed"]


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
    """The position up to which a model has looked for facts."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Account:
    """What an episode was about."""

    participants: list[str]
    summary: str
    tags: list[str]
    outcome: Outcome


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredEpisode(Span):
    key: int
    account: Account | None
    """None until it is closed and summarised, and again after any change."""

    @property
    def id(self) -> str:
        return f"e{self.key}"

    def is_closed(self, silent_since: datetime) -> bool:
        return self.sealed or self.ended_at < silent_since
