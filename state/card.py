"""The card: what holds whatever is asked."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

CardKind = Literal["address", "instruction", "limit", "relation", "promise"]
CardOrigin = Literal["rule", "model", "operator"]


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
class CardDraft:
    person: int
    """Its author; for a promise of the bot's, the user to whom it was made."""
    message: int
    kind: CardKind
    text: str
    said_at: datetime
    confidence: float
    by_bot: bool = False
    for_everyone: bool = False
    origin: CardOrigin = "rule"


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredCardLine(CardDraft):
    key: int

    @property
    def id(self) -> str:
        return f"c{self.key}"
