"""Every error that Akira raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class AkiraError(Exception):
    """The base of Akira's errors. Messages name the cause and never repeat a user's text."""


class InputError(AkiraError):
    """An argument, setting or file is not acceptable. Nothing was stored."""


class IsolationError(AkiraError):
    """A thread was used for a conversation that it does not belong to."""


class ModelError(AkiraError):
    """The model gave no usable reply. The user's message is kept, and can be sent again under its id."""


class StorageError(AkiraError):
    """The database could not be opened, read or written."""


class BusyError(AkiraError):
    """Too much is waiting already. Trying again later is safe."""


@contextmanager
def naming_the_field() -> Iterator[None]:
    """Turn pydantic's report, which quotes the input, into one line that names only the field."""
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        field = ".".join(map(str, first["loc"]))
        reason = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{field}: {reason}" if field else reason) from None
