"""What a platform's adapter makes of an update. Ids are the platform's own; the inbox adds the hub and the prefix."""

from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from akira.state.inputs import MAX_ID, Id, Input, Message, Text

Address = dict[str, Any]
"""The ids with which an adapter answers one message. It is stored, so it holds no text. `chat` names the chat."""


class Origin(Input):
    """Whose conversation an event belongs to."""

    user: Id
    group: Id | None = None
    aliases: tuple[Id, ...] = ()
    """Other ids that the platform itself gave for the same person. They are linked for good."""
    part_of: Id | None = None
    """The chat by whose id `allowed_chats` knows it, where each member has a room of their own in that chat."""


class Said(Input):
    """A message from somebody else than the bot's own account."""

    origin: Origin
    message: Message
    address: Address
    to_bot: bool = False
    """It mentions the bot."""
    by_a_bot: bool = False
    view_once: bool = False
    """Its sender meant it to be seen once, so it is off the record."""
    mentions: dict[str, str | None] = Field(default_factory=dict)
    """For each number after an @ in the text, the user's id; None for the bot."""
    media: dict[str, Any] | None = None
    """The ids with which the adapter can download the file. `type` is its media type, and `size` its bytes."""


class OwnerSaid(Input):
    """A message from the bot's own account: typed on its phone, or the echo of a reply. `origin` is whom it is for."""

    origin: Origin
    message: Message
    view_once: bool = False


class Edited(Input):
    origin: Origin
    id: Id
    text: Text
    """Empty where a caption was removed."""
    at: datetime | None = None
    mentions: dict[str, str | None] = Field(default_factory=dict)
    misaddressed: bool = False
    """The platform did not say whose message it is, so it has to be found by its id."""


class Deleted(Input):
    origin: Origin
    id: Id
    misaddressed: bool = False


class Moved(Input):
    """A group has a new id."""

    old: Id
    new: Id


Event = Said | OwnerSaid | Edited | Deleted | Moved


def as_id(value: object) -> str:
    """An id that a platform gave as a number or as text."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise TypeError("not an id")
    return str(value)


def as_name(*parts: object) -> str | None:
    return " ".join(part for part in parts if isinstance(part, str)).strip()[:MAX_ID] or None


def as_time(seconds: Any) -> datetime | None:
    return datetime.fromtimestamp(float(seconds), UTC) if seconds else None


def lines(*parts: object) -> str:
    """The texts among `parts`, one on each line."""
    return "\n".join(part for part in parts if isinstance(part, str) and part.strip())
