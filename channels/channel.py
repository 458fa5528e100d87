"""What a platform's adapter does: it reads events and sends text. Everything else is shared."""

import hmac
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

from pydantic import Field, SecretStr

from akira.channels.client import Client, PlatformError
from akira.channels.formatting import Part
from akira.channels.hooks import hooks_from_environment
from akira.channels.settings import ChannelSettings, MediaHook, load
from akira.language import content
from akira.state.concurrency import Pace
from akira.state.errors import InputError
from akira.state.inputs import MAX_ID, Id, Input, Message, Text
from akira.state.journal import FILE_NAME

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
    unknown_type: str | None = None
    """The platform's name for a kind of message that the adapter cannot read. The message's own kind is UNREADABLE."""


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


class Receipt(Input):
    """The platform's later word on a message that the bot sent to `origin`."""

    origin: Origin
    id: Id
    failure: str | None = None
    """Why it did not arrive. It holds no user's text."""


class Renumbered(Input):
    """A person has new ids, and has given up the old ones."""

    old: tuple[Id, ...]
    new: tuple[Id, ...]
    at: datetime | None = None


Event = Said | OwnerSaid | Edited | Deleted | Moved | Receipt | Renumbered
UNREADABLE = "unsupported"
PICTURE_TYPES = ("image/jpeg", "image/png", "image/webp")


def as_id(value: object) -> str:
    """An id that a platform gave as a number or as text."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise TypeError("not an id")
    return str(value)


def as_name(*parts: object) -> str | None:
    return " ".join(part for part in parts if isinstance(part, str)).strip()[:MAX_ID] or None


def as_time(seconds: Any) -> datetime | None:
    return datetime.fromtimestamp(float(seconds), UTC) if seconds else None


def with_file_name(text: str, name: object) -> dict[str, Any]:
    """The `text` and `metadata` of a message that comes with a document."""
    named = as_name(name)
    return {"text": content.lines(text, content.file(named)), "metadata": {FILE_NAME: named} if named else {}}


def kind_of_file(kind: str, media_type: object) -> str:
    """A picture that is sent as a file is still a picture."""
    return "image" if kind == "document" and media_type in PICTURE_TYPES else kind


class Channel(ABC):
    """One bot on one platform. Keywords are its settings, and override the `AKIRA_*` variables.

    Args:
        name: Its route is `/channels/NAME`. Only a second channel of one kind needs it.
        transcribe: Turns a voice message into text. Default: what `AKIRA_TRANSCRIBE_MODEL` names.
        describe: Turns a picture into text. Default: what `AKIRA_DESCRIBE_MODEL` names.
    """

    kind: ClassVar[str]
    Settings: ClassVar[type[ChannelSettings]] = ChannelSettings
    signs_body: ClassVar[bool] = False
    """Whether `verify` needs the body. If not, a request is refused before its body is read."""
    echoes: ClassVar[bool] = False
    """Whether the bot's own replies can come back as events."""
    is_one_bot: ClassVar[bool] = True
    """False where one account has several numbers, which `bot_of` tells apart."""
    renumbers: ClassVar[bool] = False
    """Whether it reports that a person has changed their number."""
    typing_seconds: ClassVar[float] = 0
    """How often the typing sign has to be renewed; 0 where there is none."""
    reply_window: ClassVar[timedelta | None] = None
    """How long after a user's message the bot may write freely. Later it may send only a template."""

    client: Client

    def __init__(
        self,
        *,
        name: str | None = None,
        transcribe: MediaHook | None = None,
        describe: MediaHook | None = None,
        **settings: Any,
    ) -> None:
        self.name = self.kind if name is None else name
        if not (self.name.isascii() and self.name.replace("-", "").replace("_", "").isalnum()):
            raise InputError("name: must be made of letters, digits, hyphens and underscores")
        if not all(hook is None or callable(hook) for hook in (transcribe, describe)):
            raise InputError("transcribe, describe: must be functions of a file's bytes and its media type")
        self.settings = load(self.Settings, self.kind, settings)
        given = {kind: hook for kind, hook in (("audio", transcribe), ("image", describe)) if hook}
        self.hooks = given | hooks_from_environment(self.settings.media_seconds, leaving_out=given.keys())

    @property
    def platform(self) -> str:
        """Channels of one platform give a person the same id, and so may share a hub without a prefix."""
        return self.kind

    @property
    def takes_webhooks(self) -> bool:
        return True

    @property
    def account(self) -> str:
        """Tells this channel's credentials from another's of its kind. It is stored, so it holds no secret."""
        return self.name

    @property
    def accounts(self) -> frozenset[str]:
        """Where several channels share a route: the instances or numbers whose events are this one's. Empty is all."""
        return frozenset()

    def account_of(self, update: Any) -> str:
        return ""

    def bot_of(self, update: Any) -> tuple[str, ...]:
        """The names of the bot that an update was sent to, the best one first. Sharing any makes two bots one."""
        return (self.account,)

    @abstractmethod
    def check(self) -> list[str]:
        """Try the token and return warnings. Raises InputError if it is wrong, and PlatformError if unsure."""

    @abstractmethod
    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        """Whether a webhook comes from the platform."""

    def handshake(self, query: Mapping[str, str]) -> str | None:
        """The answer to a GET with which the platform tries the webhook out; None refuses it."""
        return None

    @abstractmethod
    def updates(self, payload: dict[str, Any]) -> Iterable[Any]:
        """The updates in one webhook. Each is read on its own, so that a bad one costs no other."""

    @abstractmethod
    def read(self, update: Any) -> Event | None:
        """None for what is not talk. It may raise LookupError, TypeError or the like on an unexpected shape."""

    @abstractmethod
    def format(self, markdown: str) -> list[Part]:
        """A reply as the messages in which it is sent."""

    @abstractmethod
    def send(self, address: Address, part: Part, quoted: str | None) -> str | None:
        """Send one message and return its id. `quoted` is the text of the message at `address`, to quote it."""

    @property
    def has_template(self) -> bool:
        return False

    def format_template(self, markdown: str) -> list[Part]:
        """The same as `format`, for a message that is past the `reply_window`."""
        raise PlatformError(f"{self.kind} takes no message so long after the user's last")

    def send_template(self, address: Address, part: Part) -> str | None:
        raise NotImplementedError

    def address_of(self, user: str, beside: Address) -> Address | None:
        """That of a user who has never written, for the bot that `beside` belongs to. None if it cannot be known."""
        return None

    def paces(self, address: Address) -> Sequence[tuple[object, Pace]]:
        """The rate limits on a message to `address`, each with the name of what it counts."""
        return ()

    def show_typing(self, address: Address) -> None:  # noqa: B027 (a platform may have no such sign)
        """Show the typing sign once."""

    def download(self, media: dict[str, Any]) -> bytes:
        """A file of at most `media_bytes`, from the platform's own addresses only."""
        raise PlatformError(f"{self.kind} has no downloads")

    def lookalike(self, user: str) -> str | None:
        """Another id that is probably, but not provably, the same person's."""
        return None


def matches(given: str | None, secret: SecretStr | None) -> bool:
    """A comparison that takes the same time wherever the two differ."""
    if not given or secret is None:
        return False
    return hmac.compare_digest(given.encode(errors="replace"), secret.get_secret_value().encode())
