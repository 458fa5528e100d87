"""Every error that Akira raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError


class AkiraError(Exception):
    """The base of Akira's errors. Messages name the cause and never repeat a user's text."""


# A LangGraph server tells its client an error's message only for a few built-in types, RuntimeError among them.
# StorageError is left out, because its message names the server's files.
class InputError(AkiraError, RuntimeError):
    """An argument, setting or file is not acceptable. Nothing was stored."""


class IsolationError(AkiraError, RuntimeError):
    """A thread was used for a conversation that it does not belong to."""


class ModelError(AkiraError, RuntimeError):
    """The model gave no usable reply. The user's message is kept, and can be sent again under its id."""


class StorageError(AkiraError):
    """The database could not be opened, read or written."""


class BusyError(AkiraError, RuntimeError):
    """Too much is waiting already. Trying again later is safe."""


class OvertakenError(BusyError):
    """The user wrote again while the model was answering, so a channel has discarded that answer."""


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
