"""The settings that every channel has. docs/channels.md says what each one does."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt, SecretStr

from akira.state.errors import InputError
from akira.state.inputs import DEFAULT_HUB, Id, Input
from akira.state.settings import MIB, variable

MediaHook = Callable[[bytes, str], str | Awaitable[str]]
"""Takes a file and its media type, and gives text."""

YEAR = 365 * 24 * 3600


def _listed(value: Any) -> Any:
    parts = str(value).split(",") if isinstance(value, str | int) else value
    return (
        [str(part).strip() for part in parts if str(part).strip()] if isinstance(parts, list | tuple | set) else parts
    )


def _sendable(secret: SecretStr) -> SecretStr:
    """Checked here, because an HTTP library that refused it would quote it."""
    text = secret.get_secret_value().strip()
    if not text or not text.isascii() or not text.isprintable():
        raise ValueError("must be plain ASCII text on one line")
    return SecretStr(text)


def _web_address(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query or parts.port == 0:
        raise ValueError("must be an http:// or https:// address, with no password or query")
    return url.strip().rstrip("/")


Names = Annotated[frozenset[str], BeforeValidator(_listed)]
Secret = Annotated[SecretStr, AfterValidator(_sendable)]
Url = Annotated[str, AfterValidator(_web_address)]
Seconds = Annotated[float, Field(ge=0, le=YEAR)]


class ChannelSettings(Input):
    hub: Id = DEFAULT_HUB
    id_prefix: Annotated[str, Field(pattern=r"^[!-~]{0,32}$")] = ""
    shared_memory: bool = False
    burst_seconds: Seconds = 2
    burst_max_seconds: Seconds = 10
    backlog_seconds: Annotated[float, Field(gt=0, le=YEAR)] = 3600
    pause_seconds: Seconds = 1800
    allowed_chats: Names = frozenset()
    turns_per_hour: NonNegativeInt = 100
    turns_per_day: NonNegativeInt = 5000
    reply_threads: Annotated[int, Field(ge=1, le=512)] = 32
    media_bytes: PositiveInt = 16 * MIB
    media_seconds: Annotated[float, Field(gt=0, le=3600)] = 60


S = TypeVar("S", bound=Input)


def load(model: type[S], kind: str, given: dict[str, Any]) -> S:
    """Keywords override `AKIRA_<KIND>_*`. For a setting that all channels have, that overrides plain `AKIRA_*`."""
    values: dict[str, Any] = {}
    sources = {}
    for name in model.model_fields:
        own = f"AKIRA_{kind}_{name}".upper()
        names = [own, f"AKIRA_{name.upper()}"] if name in ChannelSettings.model_fields else [own]
        sources[name] = next(filter(variable, names), own)
        values[name] = variable(sources[name])
    given = {name: value for name, value in given.items() if value is not None}
    try:
        return model(**{name: value for name, value in (values | given).items() if value is not None})
    except InputError as error:
        name, _, reason = str(error).partition(": ")
        reason = "is not set" if reason == "Field required" else reason
        raise InputError(f"{name if name in given else sources.get(name, name)}: {reason}") from None
