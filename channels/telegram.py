"""Telegram's Bot API."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, SecretStr

from akira.channels.channel import (
    UNREADABLE,
    Address,
    Channel,
    Edited,
    Event,
    Moved,
    Origin,
    OwnerSaid,
    Said,
    as_id,
    as_name,
    as_time,
    kind_of_file,
    matches,
    with_file_name,
)
from akira.channels.client import CHECK_TIMEOUT, TIMEOUT, Client, PlatformError, dig
from akira.channels.formatting import Part, render, utf16_length
from akira.channels.settings import ChannelSettings, Secret, Url
from akira.importers.telegram import rich_text
from akira.language import content
from akira.state.concurrency import Pace
from akira.state.errors import InputError
from akira.state.inputs import Message, Quote

LONGEST = 4096
UPDATES = ["message", "edited_message"]
PRIVACY_MODE = (
    "Telegram's privacy mode is on, so in groups the bot sees only commands and replies to it. Make it an admin "
    "there, or turn the mode off with BotFather's /setprivacy and add the bot to the group again"
)

_TOKEN_IN_URL = re.compile(r"/bot[^/\s]+/")
_ENTITIES = {"link": "text_link", "quote": "blockquote"}
# An animation comes with a `document` too, and a venue with a `location`, so the order matters.
_KINDS = {"voice": "audio", "audio": "audio", "photo": "image", "sticker": "sticker", "poll": "poll"} | {
    **dict.fromkeys(("video", "video_note", "animation"), "video"),
    **{name: name for name in ("document", "location", "contact")},
}
_KINDS |= {"checklist": "text", "rich_message": "text", "text": "text"}
# A message with any other field, and none of the above, has content that cannot be read.
_NOT_CONTENT = re.compile(
    r"message_id|message_thread_id|from|date|chat|quote|entities|via_bot|guest_.*|edit_date|effect_id|media_group_id"
    r"|(sender|forward|reply|is|has|external|author|business|link_preview|show|paid_star|direct_message)_.*"
    # Notices.
    r"|(new|left|delete)_chat_.*|.*_(created|changed|closed|reopened|edited|hidden|unhidden|started|ended|added)"
    r"|.*_(scheduled|invited|shared|allowed|triggered|completed|done|set|left|deleted|removed|sent)|pinned_message"
    r"|(suggested_post|giveaway|gift|unique_gift|connected)(_.*)?"
)


def _fits(pattern: str, otherwise: str) -> AfterValidator:
    def check(secret: SecretStr) -> SecretStr:
        if not re.fullmatch(pattern, secret.get_secret_value()):
            raise ValueError(otherwise)
        return secret

    return AfterValidator(check)


class TelegramSettings(ChannelSettings):
    token: Annotated[Secret, _fits(r"[\w:-]+", "is not a token; copy it whole from BotFather")]
    url: Url = "https://api.telegram.org"
    secret: Annotated[Secret, _fits(r"[\w-]{1,256}", "must be up to 256 letters, digits, _ and -")] | None = None


def _hide_token(record: logging.LogRecord) -> bool:
    """httpx logs the address of each request, and Telegram's addresses hold the token."""
    if _TOKEN_IN_URL.search(line := record.getMessage()):
        record.msg, record.args = _TOKEN_IN_URL.sub("/bot[token]/", line), None
    return True


class Telegram(Channel):
    """A Telegram bot. Its own settings are `token`, `url` and, for a webhook, `secret`."""

    kind = "telegram"
    Settings = TelegramSettings
    typing_seconds = 4
    settings: TelegramSettings

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        logging.getLogger("httpx").addFilter(_hide_token)
        self.client = Client("Telegram", self.settings.token)
        self._me: dict[str, Any] = {}

    @property
    def takes_webhooks(self) -> bool:
        return self.settings.secret is not None

    @property
    def account(self) -> str:
        """A token begins with its bot's id, which a new token for that bot keeps."""
        bot, colon, _ = self.settings.token.get_secret_value().partition(":")
        return bot if colon else self.name

    @property
    def me(self) -> dict[str, Any]:
        """The bot's own account."""
        if not self._me:
            found = self.call("getMe", CHECK_TIMEOUT)
            if not dig(found, "id"):
                raise PlatformError("Telegram did not say who the bot is; check AKIRA_TELEGRAM_URL")
            self._me = found
        return self._me

    def call(self, method: str, seconds: float = TIMEOUT, /, **fields: Any) -> Any:
        """Call a method of the Bot API and return its result."""
        fields = {name: value for name, value in fields.items() if value is not None}
        answer = self.client.call("POST", self._address("bot", method), json=fields, timeout=seconds)
        told = answer.json()
        if answer.ok and dig(told, "ok"):
            return dig(told, "result")
        moved_to = dig(told, "parameters", "migrate_to_chat_id")
        if moved_to and fields.get("chat_id", moved_to) != moved_to:
            return self.call(method, seconds, **fields | {"chat_id": moved_to, "reply_parameters": None})
        raise self.client.refusal(answer, dig(told, "description"), wait=dig(told, "parameters", "retry_after"))

    def check(self) -> list[str]:
        try:
            return [PRIVACY_MODE] if self.me.get("can_read_all_group_messages") is False else []
        except PlatformError as error:
            if error.status in (401, 404):
                raise InputError("AKIRA_TELEGRAM_TOKEN: Telegram refused the token; copy it from BotFather") from None
            raise

    def set_webhook(self, url: str) -> None:
        if self.settings.secret is None:
            raise InputError("AKIRA_TELEGRAM_SECRET: is not set, and a webhook needs it")
        self.call("setWebhook", url=url, secret_token=self.settings.secret.get_secret_value(), allowed_updates=UPDATES)

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        return matches(headers.get("x-telegram-bot-api-secret-token"), self.settings.secret)

    def updates(self, payload: dict[str, Any]) -> Iterable[Any]:
        as_id(payload["update_id"])
        return [payload]

    def read(self, update: Any) -> Event | None:
        given = update.get("message") or update.get("edited_message")
        if not given or given["chat"]["type"] == "channel":
            return None
        chat = as_id(given["chat"]["id"])
        if "migrate_to_chat_id" in given:
            return Moved(old=chat, new=as_id(given["migrate_to_chat_id"]))
        if "migrate_from_chat_id" in given:
            return Moved(old=as_id(given["migrate_from_chat_id"]), new=chat)
        field = next((name for name in _KINDS if name in given), "")
        unknown = None if field else next((name for name in given if not _NOT_CONTENT.fullmatch(name)), None)
        kind = kind_of_file(_KINDS.get(field, UNREADABLE), dig(given, "document", "mime_type"))
        said = with_file_name(_text(given), dig(given, "document", "file_name") if kind == "document" else None)
        if not (field or unknown) or (kind == "text" and not said["text"]):
            return None
        user, name = _sender(given)
        origin = Origin(user=user, group=None if given["chat"]["type"] == "private" else chat)
        if direct := given["direct_messages_topic"] if given["chat"].get("is_direct_messages") else None:
            # The channel's admins read it too, so it is a room of its own and not this user's private one.
            writer = as_id(dig(direct, "user", "id") or user)
            origin = Origin(user=writer, group=f"{chat}/{as_id(direct['topic_id'])}", part_of=chat)
        message_id = self._id(given["chat"], given)
        if "message" not in update:
            return Edited(origin=origin, id=message_id, text=said["text"], at=as_time(given.get("edit_date")))
        topic = given.get("message_thread_id") if given.get("is_topic_message") and not direct else None
        message = Message(
            **said,
            thread=topic and as_id(topic),
            id=message_id,
            name=name,
            sent_at=as_time(given.get("date")),
            quote=self._quote(given),
            kind=kind,
            forwarded="forward_origin" in given,
        )
        if origin.user != user:
            return OwnerSaid(origin=origin, message=message)
        address = {"chat": given["chat"]["id"], "message": given["message_id"], "topic": topic}
        return Said(
            origin=origin,
            message=message,
            address=address | ({"direct": direct["topic_id"]} if direct else {}),
            to_bot=bool(direct) or (origin.group is not None and self._is_mentioned(given)),
            by_a_bot="sender_chat" not in given and bool(given["from"].get("is_bot")),
            media=_media(given[field]) if message.kind in ("audio", "image") else None,
            unknown_type=unknown,
        )

    def format(self, markdown: str) -> list[Part]:
        return render(markdown, LONGEST, links=True)

    def send(self, address: Address, part: Part, quoted: str | None) -> str | None:
        fields = {"chat_id": address["chat"], "message_thread_id": address["topic"], "text": part.text}
        fields["direct_messages_topic_id"] = address.get("direct")
        if quoted is not None:
            fields["reply_parameters"] = {"message_id": address["message"], "allow_sending_without_reply": True}
        try:
            sent = self.call("sendMessage", **fields, entities=_entities(part) or None)
        except PlatformError as error:
            if error.status != 400 or not part.spans:
                raise
            sent = self.call("sendMessage", **fields)  # Telegram refuses a whole message for one link that it dislikes
        with suppress(LookupError, TypeError):
            return self._id(sent["chat"], sent)
        return None

    def address_of(self, user: str, beside: Address) -> Address | None:
        """Telegram refuses it unless that user has started the bot."""
        return {"chat": int(user), "topic": None} if user.isdecimal() else None

    def paces(self, address: Address) -> Sequence[tuple[object, Pace]]:
        chat = str(address["chat"])
        in_group = [(("group", chat), Pace(4, burst=5))] if chat.startswith("-") else []  # 20 in any minute
        return [("bot", Pace(1 / 25, burst=5)), (chat, Pace(1)), *in_group]

    def show_typing(self, address: Address) -> None:
        fields = {"chat_id": address["chat"], "message_thread_id": address["topic"], "action": "typing"}
        if "direct" not in address:  # a channel's direct messages have no such sign
            self.call("sendChatAction", self.typing_seconds, **fields)

    def download(self, media: dict[str, Any]) -> bytes:
        path = dig(self.call("getFile", file_id=media["id"]), "file_path")
        if not isinstance(path, str) or ".." in path:
            raise PlatformError("Telegram gave no usable path for the file")
        if self.settings.token.get_secret_value() in Path(path).parts and Path(path).is_absolute():
            return _local_file(Path(path), self.settings.media_bytes)
        url = self._address("file/bot", quote(path.lstrip("/")))
        answer = self.client.call("GET", url, timeout=self.settings.media_seconds, limit=self.settings.media_bytes)
        if not answer.ok:
            raise self.client.refusal(answer)
        return answer.content

    def _address(self, root: str, path: str) -> str:
        return f"{self.settings.url}/{root}{self.settings.token.get_secret_value()}/{path}"

    def _id(self, chat: dict[str, Any], message: dict[str, Any]) -> str:
        """A supergroup numbers its messages alike for everyone, as in an export. Other chats do so for each bot apart.

        With the bot's id in front, those clash neither with a new bot's nor with the supergroup's that a group becomes.
        """
        number = as_id(message["message_id"])
        return number if chat.get("type") == "supergroup" else f"{self.me['id']}:{number}"

    def _quote(self, given: dict[str, Any]) -> Quote | None:
        original = given.get("reply_to_message")
        if not original or "forum_topic_created" in original:  # in a forum, every message "replies" to its topic
            excerpt = dig(given, "quote", "text")
            return Quote(text=excerpt) if excerpt else None
        author, name = _sender(original) if "from" in original or "sender_chat" in original else (None, None)
        from_bot = author == str(self.me["id"])
        return Quote(
            text=content.lines(_text(original), content.file(dig(original, "document", "file_name"))),
            excerpt=dig(given, "quote", "text"),
            message_id=self._id(given["chat"], original),
            author_id=None if from_bot else author,
            author_name=name,
            from_bot=from_bot,
        )

    def _is_mentioned(self, given: dict[str, Any]) -> bool:
        """By its @name, also after a command, or by a link to its account."""
        entities = given.get("entities") or given.get("caption_entities") or ()
        handle = rf"(?:(?<![\w.])|^/\w+)@{re.escape(str(self.me.get('username')))}\b"
        linked = any(dig(entity, "user", "id") == self.me["id"] for entity in entities)
        return linked or re.search(handle, _text(given), re.IGNORECASE) is not None


def _text(given: dict[str, Any]) -> str:
    poll = [dig(given, "poll", "question"), *(dig(each, "text") for each in dig(given, "poll", "options") or ())]
    point, card = given.get("location") or dig(given, "venue", "location") or {}, given.get("contact") or {}
    names = dig(given, "venue", "title"), dig(given, "venue", "address")
    todo = [dig(given, "checklist", "title"), *(f"- {each['text']}" for each in dig(given, "checklist", "tasks") or ())]
    return content.lines(
        _with_links(given.get("text"), given.get("entities")) or rich_text(given.get("rich_message")),
        _with_links(given.get("caption"), given.get("caption_entities")),
        dig(given, "sticker", "emoji"),
        *poll,
        content.place(point.get("latitude"), point.get("longitude"), *names),
        content.contact([card.get("first_name"), card.get("last_name")], [card.get("phone_number")]),
        *todo,
    )


def _with_links(text: str | None, entities: Any) -> str:
    """With each hidden address after its words. Telegram counts UTF-16 units."""
    units, pieces, reached = (text or "").encode("utf-16-le", "surrogatepass"), [], 0

    def between(start: int, end: int | None) -> str:
        return units[2 * start : None if end is None else 2 * end].decode("utf-16-le", "surrogatepass")

    links = (each for each in entities or () if each.get("type") == "text_link")
    for start, length, address in sorted((each["offset"], each["length"], each["url"]) for each in links):
        if start >= reached:
            pieces += [between(reached, start), content.link(between(start, start + length), address)]
            reached = start + length
    return "".join([*pieces, between(reached, None)])


def _local_file(path: Path, limit: int) -> bytes:
    """A Bot API server that runs with `--local` names a file on its own disk, in a folder named by the token."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError:
        raise PlatformError("the local Bot API server's files cannot be read: share its folder with Akira") from None


def _sender(given: dict[str, Any]) -> tuple[str, str | None]:
    """The id and name. Whoever writes as a channel or a group is that chat, under the id that an export gives it."""
    if chat := given.get("sender_chat"):
        return f"channel{as_id(chat['id']).removeprefix('-100')}", as_name(chat.get("title"))
    user = given["from"]
    return as_id(user["id"]), as_name(user.get("first_name"), user.get("last_name"))


def _media(given: Any) -> dict[str, Any]:
    file = given[-1] if isinstance(given, list) else given  # a photo comes in several sizes, the largest last
    return {"id": as_id(file["file_id"]), "type": file.get("mime_type"), "size": file.get("file_size")}


def _entities(part: Part) -> list[dict[str, Any]]:
    """Telegram counts UTF-16 units, of which an emoji has two."""
    return [
        {
            "type": _ENTITIES.get(style, style),
            "offset": utf16_length(part.text[:start]),
            "length": utf16_length(part.text[start:end]),
            **({"url" if style == "link" else "language": detail} if detail else {}),
        }
        for style, start, end, detail in sorted(part.spans, key=lambda span: (span.start, -span.end))
    ]
