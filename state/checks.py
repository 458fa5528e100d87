"""Checks for the plain arguments of public methods."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from akira.state.errors import InputError, naming_the_field
from akira.state.inputs import Conversation, Id, Message, Text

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
