"""What every reader makes of an export, and how much an import takes. A file past a limit is refused."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import YEARS, Id, Name, Optionally, storable
from akira.state.journal import Origin, Role

MIB = 1024 * 1024

MAX_BYTES = 512 * MIB
"""The chat's text, as a file or unpacked."""
MAX_ARCHIVE_BYTES = 32 * 1024 * MIB
MAX_ARCHIVE_LISTING = 16 * MIB
"""A zip's list of files is read whole. This holds about 150,000 names."""
MAX_PACKING = 200
"""Real chats pack about five to one. Text under PACKING_CHECKED_FROM bytes may pack as it likes."""
PACKING_CHECKED_FROM = 16 * MIB
MAX_LINE = 1_000_000
"""Characters in a line, or in one message of a JSON document."""
MAX_NESTING = 32
MAX_MESSAGES = 2_000_000
MAX_SENDERS = 50_000
MAX_CHATS = 50_000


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


M = TypeVar("M", bound=BaseModel)

# As a Unix time, 20240315 would quietly be a day in 1970.
_TOO_FEW_DIGITS = re.compile(r"-?\d{1,8}(\.\d*)?")


def _number_as_text(value: Any) -> Any:
    is_whole = type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53)
    return str(int(value)) if is_whole else value


def _no_small_number(value: Any) -> Any:
    if _TOO_FEW_DIGITS.fullmatch(str(value)[:40]):
        raise ValueError("must be an ISO 8601 time, such as 2025-03-15T21:05:00+01:00, or a Unix time")
    return value


def _in_range(moment: datetime) -> datetime:
    if moment.year not in YEARS:
        raise ValueError(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return moment


AnyId = Annotated[Id | None, BeforeValidator(_number_as_text), Optionally]
LongText = Annotated[str, Field(strict=True, max_length=MAX_LINE), BeforeValidator(storable)]
AnyName = Annotated[Name | None, Optionally]
Time = Annotated[datetime, BeforeValidator(_no_small_number), AfterValidator(_in_range)]


def parse(model: type[M], value: Any) -> M:
    """A null counts as a missing field."""
    if not isinstance(value, dict):
        raise InputError("must be a JSON object")
    with naming_the_field():
        return model.model_validate({key: item for key, item in value.items() if item is not None})


def in_utc(moment: datetime, zone: ZoneInfo) -> datetime:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)
