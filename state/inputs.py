"""What callers hand in. Each type checks itself, so a value that exists is a valid one."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeVar
from uuid import NAMESPACE_URL, uuid5

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    TypeAdapter,
    model_validator,
)

from akira.state.errors import InputError, naming_the_field

MAX_TEXT = 65_536
MAX_ID = 256
MAX_METADATA = 16_384
MAX_METADATA_DEPTH = 100
DEFAULT_HUB = "default"
YEARS = range(1970, 9000)

# PostgreSQL cannot store NUL, and UTF-8 cannot encode a lone surrogate.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def every_string(value: Any, change: Callable[[str], str]) -> Any:
    """JSON-like `value` with `change` applied to every string inside it."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {every_string(key, change): every_string(item, change) for key, item in value.items()}
    return [every_string(item, change) for item in value] if isinstance(value, list | tuple) else value


def storable(value: Any) -> Any:
    """`value` with the characters that no database holds replaced."""
    try:
        return every_string(value, lambda text: _UNSTORABLE.sub("\ufffd", text))
    except RecursionError:
        raise ValueError("is nested too deeply") from None


def _exact(value: Any) -> Any:
    """Ids are compared exactly, so a bad one is refused: mending it could join two people."""
    if isinstance(value, str) and not value.strip():
        raise ValueError("must not be empty")
    if isinstance(value, str) and _UNSTORABLE.search(value):
        raise ValueError("must not hold NUL or a lone surrogate")
    return value


def _blank_as_absent(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _plausible(moment: datetime) -> datetime:
    if moment.year not in YEARS:
        raise ValueError(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return moment


def _portable(value: Any) -> Any:
    """A whole number past 64 bits is kept as its digits, because a checkpoint cannot hold it as a number."""
    if isinstance(value, dict):
        return {key: _portable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_portable(item) for item in value]
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**64 else value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth, level = (
            depth + 1,
            [item for each in level for item in (each.values() if isinstance(each, dict) else each)],
        )
    return depth


def _small(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if _depth(metadata) > MAX_METADATA_DEPTH:
        raise ValueError(f"must be nested at most {MAX_METADATA_DEPTH} levels deep")
    metadata = {key: _portable(value) for key, value in metadata.items()}
    if len(json.dumps(metadata, ensure_ascii=False, allow_nan=False)) > MAX_METADATA:
        raise ValueError(f"must be at most {MAX_METADATA} characters as JSON")
    return metadata


Id = Annotated[str, Field(strict=True, min_length=1, max_length=MAX_ID), BeforeValidator(_exact)]
Text = Annotated[str, Field(strict=True, max_length=MAX_TEXT), BeforeValidator(storable)]
Name = Annotated[str, Field(strict=True, max_length=MAX_ID), BeforeValidator(storable)]
Moment = Annotated[datetime, AfterValidator(_plausible)]
Optionally = BeforeValidator(_blank_as_absent)


class Input(BaseModel):
    """A frozen value that raises InputError when it is given a bad field."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    if not TYPE_CHECKING:  # type checkers keep the signature that they derive from the fields

        def __init__(self, *values, **fields):
            with naming_the_field():
                super().__init__(**dict(zip(type(self).model_fields, values, strict=False)), **fields)

        # Nested in another model, or read by FastAPI, the plain validation applies and reports the whole path.
        __init__.__pydantic_base_init__ = True


class Conversation(Input):
    """One user in one room of one hub: their private chat, or a group."""

    user: Id
    group: Id | None = None
    hub: Id = DEFAULT_HUB

    @property
    def id(self) -> str:
        """The thread id: the UUID 5, in the URL namespace, of `akira:` and then hub, group and user as netstrings."""
        parts = "".join(f"{len(part.encode())}:{part}," for part in (self.hub, self.group or "", self.user))
        return str(uuid5(NAMESPACE_URL, f"akira:{parts}"))


class Quote(Input):
    """The message that another one replies to, as text, as an id or both."""

    text: Annotated[Text | None, Optionally] = None
    message_id: Annotated[Id | None, Optionally] = None
    author_id: Annotated[Id | None, Optionally] = None
    author_name: Annotated[Name | None, Optionally] = None
    from_bot: bool | None = None
    excerpt: Annotated[Text | None, Optionally] = None
    """The part of it that the user selected. The model is pointed to this, and not to the whole."""


class Message(Input):
    """Something that a user sent. Media may have empty text; a naive `sent_at` is in the configured time zone."""

    text: Text
    id: Id | None = None
    name: Annotated[Name | None, Optionally] = None
    sent_at: Moment | None = None
    quote: Quote | None = None
    kind: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,31}$")] = "text"
    forwarded: bool = False
    metadata: Annotated[dict[str, JsonValue], BeforeValidator(storable), AfterValidator(_small)] = Field(
        default_factory=dict
    )
    thread: Id | None = None
    """Where a room has several lines of talk, such as a forum's topics: the one that it belongs to."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.kind == "text" and not self.text.strip():
            raise ValueError("text: must not be empty in a text message")
        return self


T = TypeVar("T")
MAX_COUNT = 100_000


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def checked(name: str, kind: Any, value: T) -> T:
    """`value` if it is a valid `kind`; else an InputError that names the argument."""
    try:
        with naming_the_field():
            valid: T = _adapter(kind).validate_python(value)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return valid


def check_id(name: str, value: str) -> str:
    return checked(name, Id, value)


def check_text(name: str, value: str) -> str:
    """Text that says something, made storable."""
    if not checked(name, Text, value).strip():
        raise InputError(f"{name}: must not be empty")
    return checked(name, Text, value)


def check_count(name: str, value: int) -> int:
    if type(value) is not int or not 0 <= value <= MAX_COUNT:
        raise InputError(f"{name}: must be a whole number from 0 to {MAX_COUNT}")
    return value


def check_conversation(value: Conversation) -> Conversation:
    if not isinstance(value, Conversation):
        raise InputError(f"conversation: must be a Conversation, not {type(value).__name__}")
    return value


def check_message(value: Message | str) -> Message:
    return value if isinstance(value, Message) else Message(text=value)


ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
"""A UTF-8 file with one damaged byte passes for a code page, so one is offered only where files often have it."""


def encoding_of(content: bytes, *code_pages: str) -> str:
    """`content` is the file, or its first lines. Control characters get no verdict, and are valid UTF-8."""
    import chardet  # it takes a tenth of a second to load, and most runs read no file

    verdict = chardet.detect(
        content, include_encodings=(*ENCODINGS, *code_pages), no_match_encoding="utf-8", max_bytes=len(content) + 1
    )
    return verdict["encoding"] or "utf-8"
