"""WhatsApp through Evolution API v2."""

import base64
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from akira.channels.channel import (
    Address,
    Channel,
    Deleted,
    Edited,
    Event,
    Origin,
    OwnerSaid,
    Said,
    as_id,
    as_name,
    as_time,
    lines,
    matches,
)
from akira.channels.client import CHECK_TIMEOUT, LARGEST_ANSWER, Client, PlatformError, dig
from akira.channels.formatting import Part, mentions_of, other_spelling, whatsapp_parts
from akira.channels.settings import ChannelSettings, Secret, Url
from akira.language.whatsapp_ids import GROUP, whatsapp_id
from akira.state.concurrency import Pace
from akira.state.errors import InputError
from akira.state.inputs import Message, Quote

LOOKUP_SECONDS = 3
LOOKUP_AGAIN = 600
"""Seconds before Evolution is asked again for the bot's LID, where it did not give it."""

_WRAPPERS = ("ephemeralMessage", "viewOnceMessage", "documentWithCaptionMessage")
_KINDS = {f"{kind}Message": kind for kind in ("audio", "image", "video", "document", "sticker", "location", "contact")}
_KINDS |= {"ptvMessage": "video", "liveLocationMessage": "location", "contactsArrayMessage": "contact"}
_CHOICES = ("buttonsResponseMessage", "templateButtonReplyMessage")
_EDIT, _REVOKE = ("MESSAGE_EDIT", 14), ("REVOKE", 0)

log = logging.getLogger(__name__)


class EvolutionSettings(ChannelSettings):
    url: Url
    key: Secret
    secret: Secret
    lid: str | None = None


class Evolution(Channel):
    """The instances of one Evolution server. Its own settings are `url`, `key`, `secret` and the bot's `lid`."""

    kind = "evolution"
    Settings = EvolutionSettings
    echoes = True
    is_one_bot = False
    typing_seconds = 3
    settings: EvolutionSettings

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.client = Client("Evolution", self.settings.key, {"apikey": self.settings.key.get_secret_value()})
        self._lids: dict[str, str] = {}  # the bot's own, by instance
        self._asked_at: dict[str, float] = {}

    @property
    def platform(self) -> str:
        return "whatsapp"

    @property
    def account(self) -> str:
        return self.settings.url

    def bot_of(self, update: Any) -> tuple[str, ...]:
        """An instance may be made anew for its number, or paired with another."""
        _, instance, number, _ = update
        return *filter(None, [number]), f"{instance}@{urlsplit(self.settings.url).hostname}"

    def check(self) -> list[str]:
        try:
            self._call("GET", "instance/fetchInstances", timeout=CHECK_TIMEOUT)
        except PlatformError as error:
            if error.status in (401, 403):
                raise InputError("AKIRA_EVOLUTION_KEY: Evolution refused the key; give its API key") from None
            raise
        return []

    def verify(self, headers: Mapping[str, str], body: bytes) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and matches(token.strip(), self.settings.secret)

    def updates(self, payload: dict[str, Any]) -> Iterable[Any]:
        event, data = payload["event"].lower().replace("_", "."), payload.get("data")
        if event not in ("messages.upsert", "messages.edited", "messages.delete"):
            return []
        about = event, as_id(payload["instance"]), whatsapp_id(payload.get("sender"))
        return [(*about, each) for each in (data if isinstance(data, list) else [data])]

    def read(self, update: Any) -> Event | None:
        event, instance, number, data = update
        key = data.get("key") or data  # a deletion has the key's fields in `data` itself
        if key["remoteJid"].endswith(("@broadcast", "@newsletter")):
            return None
        content = _unwrapped(data.get("message"))
        if event == "messages.upsert" and "protocolMessage" not in content:
            return self._message(instance, number, data, content)
        change = content.get("protocolMessage", data)
        key = change.get("key") or key
        # The key of an edit is as its author saw it: in a private chat it may name the bot, and in a group nobody.
        own, chat = self._own(instance, number), key["remoteJid"]
        user = whatsapp_id(key.get("participant") if chat.endswith(GROUP) else chat) or number or instance
        origin = Origin(user=user, group=chat if chat.endswith(GROUP) else None)
        astray = user in own or bool(key.get("fromMe"))
        if event == "messages.delete" or change.get("type") in _REVOKE:
            return Deleted(origin=origin, id=key["id"], misaddressed=astray)
        if change.get("type", _EDIT[0]) not in _EDIT:
            return None
        edited = _unwrapped(change.get("editedMessage"))
        if not (_text(edited) or edited.keys() & _KINDS.keys()):  # it is not a caption that was removed
            return None
        return Edited(
            origin=origin,
            id=key["id"],
            text=_text(edited),
            at=as_time(_number(change.get("timestampMs")) / 1000),
            mentions=mentions_of(_context({}, edited).get("mentionedJid") or (), own),
            misaddressed=astray,
        )

    def _message(self, instance: str, number: str | None, data: Any, content: dict[str, Any]) -> Event | None:
        key, text, context = data["key"], _text(content), _context(data, content)
        field = next((name for name in _KINDS if content.get(name) is not None), "")
        if not (field or text):
            return None
        chat = key["remoteJid"]
        group = chat if chat.endswith(GROUP) else None
        participant = key.get("participant") or data.get("participant")
        ids = _ids(participant, key.get("participantAlt")) if group else _ids(chat, key.get("remoteJidAlt"))
        mentioned, quoted_author = context.get("mentionedJid") or (), whatsapp_id(context.get("participant"))
        if group and key.get("fromMe"):
            self._learn_lid(instance, ids)
        elif group and any(str(each).endswith("@lid") for each in (*mentioned, quoted_author)):
            self._look_up_lid(instance, number, group)
        own, view_once = self._own(instance, number), _is_view_once(data.get("message"))
        message = Message(
            text=text,
            id=as_id(key["id"]),
            name=as_name(data.get("pushName")),
            sent_at=as_time(_number(data.get("messageTimestamp"))),
            quote=_quote(context, quoted_author, own),
            kind=_KINDS.get(field, "text"),
            forwarded=bool(context.get("isForwarded")),
        )
        if key.get("fromMe"):
            # In such a key the second id may be the account's own, so it is no evidence for a link.
            to = (message.quote and message.quote.author_id) or number or instance if group else whatsapp_id(chat)
            return OwnerSaid(origin=Origin(user=as_id(to), group=group), message=message, view_once=view_once)
        mentions, file = mentions_of(mentioned, own), content.get(field) or {}
        media = {"id": key["id"], "type": file.get("mimetype"), "size": _number(file.get("fileLength"))}
        return Said(
            origin=Origin(user=ids[0], group=group, aliases=tuple(each for each in ids[1:] if own.isdisjoint(ids))),
            message=message,
            address={"instance": instance, "chat": chat, "message": key["id"], "participant": group and participant},
            to_bot=None in mentions.values(),
            view_once=view_once,
            mentions=mentions,
            media={**media, "instance": instance} if field else None,
        )

    def format(self, markdown: str) -> list[Part]:
        return whatsapp_parts(markdown)

    def send(self, address: Address, part: Part, quoted: str | None) -> str | None:
        fields = {"number": address["chat"], "text": part.text}
        if quoted is not None:
            key = {"id": address["message"], "remoteJid": address["chat"], "fromMe": False}
            key |= {"participant": address["participant"]} if address["participant"] else {}
            fields["quoted"] = {"key": key, **({"message": {"conversation": quoted}} if quoted else {})}
        sent = dig(self._call("POST", "message/sendText", address["instance"], json=fields), "key", "id")
        return sent if isinstance(sent, str) else None

    def paces(self, address: Address) -> Sequence[tuple[object, Pace]]:
        """WhatsApp publishes no limit for its ordinary clients, so this is a pace at which a person could write."""
        return [((address["instance"], address["chat"]), Pace(1, burst=3))]

    def show_typing(self, address: Address) -> None:
        fields = {"number": address["chat"], "presence": "composing", "delay": int(self.typing_seconds * 1000)}
        self._call("POST", "chat/sendPresence", address["instance"], json=fields)

    def download(self, media: dict[str, Any]) -> bytes:
        """Evolution fetches and decrypts the file. No address in a webhook is ever called."""
        found = self._call(
            "POST",
            "chat/getBase64FromMediaMessage",
            media["instance"],
            json={"message": {"key": {"id": media["id"]}}, "convertToMp4": False},
            timeout=self.settings.media_seconds,
            limit=self.settings.media_bytes * 4 // 3 + LARGEST_ANSWER // 256,
        )
        return base64.b64decode(found["base64"])

    def lookalike(self, user: str) -> str | None:
        return other_spelling(user)

    def _call(self, method: str, path: str, instance: str = "", **options: Any) -> Any:
        url = f"{self.settings.url}/{path}/{quote(instance, safe='')}".rstrip("/")
        answer = self.client.call(method, url, **options)
        if answer.ok:
            return answer.json()
        # While its socket to WhatsApp reconnects, Evolution answers 400. Its reasons may quote the message.
        dropped = b"Connection Closed" in answer.content
        raise self.client.refusal(answer, dig(answer.json(), "error"), retry=True if dropped else None)

    def _own(self, instance: str, number: str | None) -> set[str]:
        given = self.settings.lid and whatsapp_id(f"{self.settings.lid.partition('@')[0]}@lid")
        return set(filter(None, (number, given, self._lids.get(instance))))

    def _learn_lid(self, instance: str, own_ids: list[str]) -> None:
        if own_ids and own_ids[-1].endswith("@lid"):
            self._lids[instance] = own_ids[-1]

    def _look_up_lid(self, instance: str, number: str | None, group: str) -> None:
        """Groups mention the bot by its LID, which no webhook gives. The list of a group's members has it."""
        asked_at = self._asked_at.get(instance)
        if self.settings.lid or instance in self._lids or (asked_at and time.monotonic() - asked_at < LOOKUP_AGAIN):
            return
        try:
            found = self._call(
                "GET", "group/participants", instance, params={"groupJid": group}, timeout=LOOKUP_SECONDS
            )
        except PlatformError:
            found = None
        for member in dig(found, "participants") or ():
            ids = _ids(*(dig(member, name) for name in ("id", "lid", "jid", "phoneNumber")))
            if number in ids:
                self._learn_lid(instance, ids)
        self._asked_at[instance] = time.monotonic()
        if instance not in self._lids:
            log.warning("Evolution did not give the bot's LID, so mentions may be missed: set AKIRA_EVOLUTION_LID")


def _ids(*jids: Any) -> list[str]:
    """One person's phone number and then their LID, as far as given. Two numbers would prove nothing."""
    ids = list(filter(None, map(whatsapp_id, jids)))
    lids = [each for each in ids if each.endswith("@lid")]
    return [each for each in ids if each.isdecimal()][:1] + lids[:1] or ids[:1]


def _unwrapped(message: Any) -> dict[str, Any]:
    for name, inner in (message or {}).items():
        if name.startswith((*_WRAPPERS, "editedMessage")) and dig(inner, "message"):
            return _unwrapped(inner["message"])
    return dict(message or {})


def _is_view_once(message: Any) -> bool:
    """It is marked by a wrapper or by a flag, at any depth."""
    return any(
        (inner and name.startswith("viewOnce")) or dig(inner, "viewOnce") or _is_view_once(dig(inner, "message"))
        for name, inner in (message.items() if isinstance(message, dict) else ())
    )


def _text(content: dict[str, Any]) -> str:
    return lines(
        content.get("conversation") or dig(content, "extendedTextMessage", "text"),
        *(dig(content, name, "caption") for name in _KINDS),
        *(dig(content, name, "selectedDisplayText") for name in _CHOICES),
        dig(content, "listResponseMessage", "title"),
        dig(content, "locationMessage", "name"),
        dig(content, "locationMessage", "address"),
    )


def _context(data: Any, content: dict[str, Any]) -> dict[str, Any]:
    inner = [dig(each, "contextInfo") for each in content.values()]
    return {name: value for each in (*inner, data.get("contextInfo")) if each for name, value in each.items()}


def _quote(context: dict[str, Any], author: str | None, own: set[str]) -> Quote | None:
    if not context.get("stanzaId"):
        return None
    quoted = context.get("quotedMessage")
    return Quote(
        text=None if _is_view_once(quoted) else _text(_unwrapped(quoted)),
        message_id=context["stanzaId"],
        author_id=None if author in own else author,
        from_bot=author in own or None,
    )


def _number(given: Any) -> int:
    """Baileys writes a 64-bit number as a number, as text, or as its two halves."""
    if isinstance(given, dict):
        return int(given.get("high", 0)) << 32 | int(given["low"]) & 0xFFFFFFFF
    return int(given or 0)
