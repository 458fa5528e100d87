"""WhatsApp through Evolution API v2."""

import base64
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from akira.channels import baileys
from akira.channels.channel import (
    UNREADABLE,
    Address,
    Channel,
    Deleted,
    Edited,
    Event,
    Origin,
    OwnerSaid,
    Receipt,
    Said,
    as_id,
    as_name,
    as_time,
    kind_of_file,
    matches,
    with_file_name,
)
from akira.channels.client import CHECK_TIMEOUT, LARGEST_ANSWER, Client, PlatformError, dig
from akira.channels.formatting import MENTION, Part, mentions_of, other_spelling, whatsapp_parts
from akira.channels.settings import ChannelSettings, Names, Secret, Url
from akira.language.whatsapp_ids import GROUP, whatsapp_id
from akira.state.concurrency import Pace
from akira.state.errors import InputError
from akira.state.inputs import Message

LOOKUP_SECONDS = 3
LOOKUP_AGAIN = 600
"""Seconds before Evolution is asked again for the bot's LID, where it did not give it."""

_EDIT, _REVOKE = ("MESSAGE_EDIT", 14), ("REVOKE", 0)
_ERROR = ("ERROR", 0)
# Each release of Evolution and Baileys has had its own names for a sender's other id.
_OTHER_IDS_IN_PRIVATE = ("remoteJidAlt", "senderPn", "senderLid", "previousRemoteJid")
_OTHER_IDS_IN_GROUP = ("participantAlt", "participantPn", "participantLid")

log = logging.getLogger(__name__)


class EvolutionSettings(ChannelSettings):
    url: Url
    key: Secret
    secret: Secret
    lid: str | None = None
    instance: Names = frozenset()


class Evolution(Channel):
    """The instances of one Evolution server. Its own settings are `url`, `key`, `secret`, `instance` and `lid`."""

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

    @property
    def accounts(self) -> frozenset[str]:
        return self.settings.instance

    def account_of(self, update: Any) -> str:
        return str(update[1])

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
        if event not in ("messages.upsert", "messages.edited", "messages.delete", "messages.update"):
            return []
        about = event, as_id(payload["instance"]), whatsapp_id(payload.get("sender"))
        return [(*about, each) for each in (data if isinstance(data, list) else [data])]

    def read(self, update: Any) -> Event | None:
        event, instance, number, data = update
        key = data.get("key") or data  # a deletion and a receipt have the key's fields in `data` itself
        if key["remoteJid"].endswith(("@broadcast", "@newsletter")):
            return None
        if event == "messages.update":
            return _receipt(data, self._own(instance, number))
        content = baileys.unwrapped(data.get("message"))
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
        edited = baileys.unwrapped(change.get("editedMessage"))
        text = with_file_name(baileys.text(edited), dig(edited, "documentMessage", "fileName"))["text"]
        if not (text or baileys.attachment(edited)):  # it is not a caption that was removed
            return None
        return Edited(
            origin=origin,
            id=key["id"],
            text=text,
            at=as_time(baileys.number(change.get("timestampMs")) / 1000),
            mentions=_mentions(text, baileys.context({}, edited), own),
            misaddressed=astray,
        )

    def _message(self, instance: str, number: str | None, data: Any, content: dict[str, Any]) -> Event | None:
        key, text, context = data["key"], baileys.text(content), baileys.context(data, content)
        kind, file = baileys.attachment(content) or ("text" if text else UNREADABLE, {})
        unknown = baileys.unknown_type(content) if kind == UNREADABLE else None
        if kind == UNREADABLE and unknown is None:
            return None
        chat, kind = key["remoteJid"], kind_of_file(kind, file.get("mimetype"))
        group = chat if chat.endswith(GROUP) else None
        participant = key.get("participant") or data.get("participant")
        others = map(key.get, _OTHER_IDS_IN_GROUP if group else _OTHER_IDS_IN_PRIVATE)
        ids, quoted_author = _ids(participant if group else chat, *others), whatsapp_id(context.get("participant"))
        if group and key.get("fromMe"):
            self._learn_lid(instance, ids)
        elif group and (MENTION.search(text) or context.get("mentionedJid") or str(quoted_author).endswith("@lid")):
            self._look_up_lid(instance, number, group)
        own, view_once = self._own(instance, number), baileys.is_view_once(data.get("message"))
        message = Message(
            **with_file_name(text, file.get("fileName") if kind == "document" else None),
            id=as_id(key["id"]),
            name=as_name(data.get("pushName")),
            sent_at=as_time(baileys.number(data.get("messageTimestamp"))),
            quote=baileys.quote(context, quoted_author, own),
            kind=kind,
            forwarded=bool(context.get("isForwarded")),
        )
        if key.get("fromMe"):
            to = (message.quote and message.quote.author_id) or number or instance if group else whatsapp_id(chat)
            # In such a key the second id may be the account's own. Only of a number can that be ruled out.
            numbers = [each for each in ids if number and not group and each.isdecimal() and each not in (to, number)]
            origin = Origin(user=as_id(to), group=group, aliases=tuple(numbers))
            return OwnerSaid(origin=origin, message=message, view_once=view_once)
        mentions = _mentions(text, context, own) if group or context.get("mentionedJid") else {}
        media = {"id": key["id"], "type": file.get("mimetype"), "size": baileys.number(file.get("fileLength"))}
        return Said(
            origin=Origin(user=ids[0], group=group, aliases=tuple(each for each in ids[1:] if own.isdisjoint(ids))),
            message=message,
            address={"instance": instance, "chat": chat, "message": key["id"], "participant": group and participant},
            to_bot=None in mentions.values(),
            view_once=view_once,
            mentions=mentions,
            media={**media, "instance": instance} if kind in ("audio", "image") else None,
            unknown_type=unknown,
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

    def address_of(self, user: str, beside: Address) -> Address | None:
        return {"instance": beside["instance"], "chat": f"{user}@s.whatsapp.net"} if user.isdecimal() else None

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


def _receipt(data: dict[str, Any], own: set[str]) -> Receipt | None:
    """Only two kinds matter: a failure, and one that names a chat by its LID."""
    chat, has_failed = data["remoteJid"], data.get("status") in _ERROR
    user = whatsapp_id(data.get("participant") or chat) if chat.endswith(GROUP) else whatsapp_id(chat)
    if not data.get("fromMe") or user in own or not (has_failed or chat.endswith("@lid")):
        return None
    origin = Origin(user=user or chat, group=chat if chat.endswith(GROUP) else None)
    failure = "Evolution reported that WhatsApp refused it" if has_failed else None
    return Receipt(origin=origin, id=as_id(data["keyId"]), failure=failure)


def _mentions(text: str, context: dict[str, Any], own: set[str]) -> dict[str, str | None]:
    """Evolution 2.4 drops the list of mentions from a text, which then has only their digits."""
    typed = [f"{each}@lid" if f"{each}@lid" in own else each for each in MENTION.findall(text)]
    return mentions_of([*typed, *(context.get("mentionedJid") or ())], own)
