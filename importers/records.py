"""What every reader makes of an export, whatever its format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from akira.state.errors import InputError
from akira.state.journal import Origin, Role

NAMES_SHOWN = 8


class Sender(NamedTuple):
    """As much as the file says of who wrote a message."""

    name: str | None
    id: str | None = None
    role: Role | None = None

    @property
    def shown(self) -> str | None:
        """The name as its owner wrote it. WhatsApp puts a tilde before one that is not among the phone's contacts."""
        return self.name and (self.name.removeprefix("~ ") or self.name)

    @property
    def label(self) -> str:
        return self.name or self.id or self.role or "unnamed"


@dataclass(slots=True, kw_only=True)
class Record:
    """One message of an export, not yet redacted."""

    sender: Sender
    text: str
    sent_at: datetime
    kind: str = "text"
    id: str | None = None
    edited: bool = False
    forwarded: bool = False
    origin: Origin = "import"
    metadata: dict[str, Any] = field(default_factory=dict)
    quote: dict[str, Any] | None = None
    """The fields of a Quote."""
    answers: str | None = None
    """The id of the message that the bot answered."""
    addressee: str | None = None
    """The id of the user whom the bot answered."""


Reader = Callable[[], Iterator[Record | None]]
"""Reads one chat from its start, as often as it is called. None stands for something skipped."""


def listed(names: Iterable[str]) -> str:
    """The first few names, for an error message."""
    first = [repr(name[:60]) for name in islice(names, NAMES_SHOWN + 1)]
    return ", ".join([*first[:NAMES_SHOWN], "..."] if len(first) > NAMES_SHOWN else first)


def choose_chat(chats: Sequence[Sequence[str]], asked: str | None, fitting: str | None = None) -> int:
    """The index of the chat to import. Each goes by one or more names; `fitting` is the name of the target room."""
    if not chats:
        raise InputError("the file holds no messages")
    if asked is None and len(chats) == 1:
        return 0
    found = [index for index, names in enumerate(chats) if (asked or fitting) in names]
    if len(found) == 1:
        return found[0]
    if found:
        others = listed(chats[index][-1] for index in found)
        raise InputError(f"{len(found)} chats in the file have that name: pass one of {others} as chat (--chat)")
    problem = f"the file holds {len(chats)} chats" if asked is None else f"the file has no chat called {asked!r}"
    raise InputError(f"{problem}: pass one of {listed(names[0] for names in chats)} as chat (--chat)")
