"""From what a bridge posts to a conversation and a message. Bridges are careless with types, so fields are lenient."""

import re
from datetime import UTC, datetime
from functools import cache
from hashlib import blake2b
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from akira.language import fold, lexicon
from akira.language.whatsapp_ids import GROUP, is_nobody, whatsapp_id
from akira.state.errors import InputError
from akira.state.inputs import MAX_ID, Conversation, Id, Message, Quote, Text
from akira.state.settings import UNVERIFIED

EARLIEST = datetime(2009, 1, 1, tzinfo=UTC)
"""WhatsApp is no older. A time before this stands for "not known"."""


def _or_absent(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
    try:
        return read(value)
    except ValidationError:
        return None


def _text(value: Any) -> Any:
    """A number is taken for its digits, and blank text for none."""
    if isinstance(value, str):
        return value if value.strip() else None
    return str(value) if type(value) is int else value


def _seconds(value: Any) -> Any:
    """Baileys gives a time as a 64-bit integer, which JSON turns into two halves."""
    if isinstance(value, dict) and type(value.get("low")) is int:
        return value["low"] % 2**32
    return value


# An id or a message of the wrong type is refused: without it, the rest would be filed under someone else or lost.
Exact = Annotated[Id | None, BeforeValidator(_text)]
Said = Annotated[Text | None, BeforeValidator(_text)]
Loose = Annotated[Said, WrapValidator(_or_absent)]
Flag = Annotated[bool | None, WrapValidator(_or_absent)]
Time = Annotated[datetime | None, BeforeValidator(_seconds), WrapValidator(_or_absent)]


class ReplyMetadata(BaseModel):
    is_reply: Flag = None
    reply_to_bot: Flag = None
    quoted_author_name: Loose = None
    quoted_author_numero: Loose = None
    quoted_text_original: Loose = None
    context_hint: Loose = None


class BridgeMessage(BaseModel):
    """Any field may be null or absent, and unknown ones are ignored."""

    usuario: Loose = Field(None, description="The sender's display name.")
    numero: Exact = Field(None, description="The sender's id.")
    sender_jid: Exact = Field(None, description="The sender's JID. It outranks `numero`.")
    mensagem: Said = None
    tipo_conversa: Exact = Field(None, description="`pv` or `grupo`.")
    grupo_id: Exact = None
    message_id: Exact = None
    tipo_mensagem: Loose = None
    mensagem_citada: Loose = None
    reply_metadata: Annotated[ReplyMetadata | None, WrapValidator(_or_absent)] = None
    timestamp: Time = Field(
        None,
        validation_alias=AliasChoices("timestamp", "messageTimestamp"),
        description="When it was sent: seconds or milliseconds since 1970, or ISO 8601.",
    )

    def sent_at(self, now: datetime) -> datetime | None:
        """None where the bridge did not say, or its clock cannot be right."""
        if self.timestamp is None:
            return None
        moment = self.timestamp if self.timestamp.tzinfo else self.timestamp.replace(tzinfo=UTC)
        return moment if EARLIEST <= moment <= now else None


_NOT_PEOPLE = (GROUP, "@broadcast", "@newsletter")
_KIND_SUFFIX = re.compile(r"_?message(?:v\d(?:extension)?)?$")
_FEEDS = ("status@broadcast", "@newsletter")


def is_talk(given: BridgeMessage) -> bool:
    """Status posts, channels' posts, reactions and polls may carry text, yet nobody said it to the bot or the room."""
    ids = (given.sender_jid, given.numero, given.grupo_id)
    kinds = (_kind_word(given.tipo_mensagem), _kind_word(given.tipo_conversa))
    is_feed = any(each and each.strip().lower().endswith(_FEEDS) for each in ids)
    return not is_feed and not any(kind in _not_talk() for kind in kinds)


def other_id(given: BridgeMessage, who: Conversation) -> str | None:
    """The sender's phone number, if they came as a LID and with both; or the other way round."""
    if who.group is not None and _group(given.grupo_id) is None:
        return None  # an older bridge: `numero` is the group
    phone, lid = sorted((_person(given.sender_jid) or "", _person(given.numero) or ""), key=lambda each: "@" in each)
    # A bridge that does not know of LIDs sends the LID's own digits as the number.
    if not phone.isdecimal() or not lid.endswith("@lid") or lid == f"{phone}@lid":
        return None
    return lid if who.user == phone else phone


def conversation(given: BridgeMessage, hub: str) -> Conversation:
    if not _in_group(given):
        return Conversation(user=_sender(given), hub=hub)
    if group := _group(given.grupo_id):
        return Conversation(user=_sender(given), group=group, hub=hub)
    # An older bridge: `numero` is the group.
    group, sender = _group(given.numero), _person(given.sender_jid)
    if group is None or (sender and _person(group) in (sender, sender.partition("@")[0])):
        raise InputError("grupo_id: is required in a group")
    return Conversation(user=sender or _unverified(group, _name(given.usuario)), group=group, hub=hub)


def message(given: BridgeMessage, who: Conversation, now: datetime) -> Message:
    text = given.mensagem or ""
    kind = _meanings("kinds").get(_kind_word(given.tipo_mensagem), "text")
    if kind == "text" and not text:
        raise InputError("mensagem: must not be empty, unless tipo_mensagem names a kind of media")
    return Message(
        text=text,
        id=given.message_id,
        name=_name(given.usuario),
        sent_at=given.sent_at(now),
        quote=_quote(given, who),
        kind=kind,
    )


def _kind_word(given: str | None) -> str:
    """Baileys writes "imageMessage" and "pollCreationMessageV3"."""
    return _KIND_SUFFIX.sub("", fold(given or "").strip())


def _in_group(given: BridgeMessage) -> bool:
    """In doubt it refuses: a wrong guess would carry private talk into a group, or a group's into private."""
    surely = any((each or "").strip().endswith(GROUP) for each in (given.grupo_id, given.numero))
    if given.tipo_conversa is None:
        return surely or _group(given.grupo_id) is not None
    room = _meanings("rooms").get(fold(given.tipo_conversa).strip())
    if room is None:
        raise InputError('tipo_conversa: must be "pv" or "grupo"')
    if room == "private" and surely:
        raise InputError('tipo_conversa: is "pv", but the message comes with a group\'s id')
    return room == "group"


def _sender(given: BridgeMessage) -> str:
    """The JID goes first, since only it tells a LID from a phone number."""
    if sender := _person(given.sender_jid) or _person(given.numero):
        return sender
    raise InputError("numero: the sender is not identified")


def _person(given: str | None) -> str | None:
    found = whatsapp_id(given)
    return None if found is None or found.endswith(_NOT_PEOPLE) else found


def _group(given: str | None) -> str | None:
    return given.strip() if given and whatsapp_id(given) else None


def _name(given: str | None) -> str | None:
    return None if given is None or is_nobody(given) else given.strip()[:MAX_ID]


def _unverified(group: str, name: str | None) -> str:
    """Anyone can take any display name, so this id is of one group only and is never a real person's.

    It is a hash because an id is not redacted, and a name may hold anything.
    """
    if name is None:
        raise InputError("usuario: the sender is not identified")
    return UNVERIFIED + blake2b(repr((group, normalize("NFC", name))).encode(), digest_size=12).hexdigest()


def _quote(given: BridgeMessage, who: Conversation) -> Quote | None:
    about = given.reply_metadata or ReplyMetadata()
    text = about.quoted_text_original or given.mensagem_citada
    if not (text or about.is_reply or about.reply_to_bot):
        return None
    author = _person(about.quoted_author_numero)
    if who.user.startswith(UNVERIFIED) or len(author or "") > MAX_ID:
        author = None  # no stored message has that id as its author
    elif author and author == _person(given.numero):
        author = who.user
    return Quote(
        text=text,
        author_id=author,
        author_name=_name(about.quoted_author_name),
        from_bot=about.reply_to_bot,
    )


@cache
def _not_talk() -> frozenset[str]:
    return frozenset(word for data in lexicon("bridge").values() for word in data["not_talk"].split())


@cache
def _meanings(table: str) -> dict[str, str]:
    """What each word of any language stands for."""
    tables = [data[table] for data in lexicon("bridge").values()]
    return {word: meaning for each in tables for meaning, spelt in each.items() for word in spelt.split()}
