"""The messages of Telegram Desktop's "Machine-readable JSON"."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, Field

from akira.importers.records import AnyId, AnyName, LongText, Record, Sender, Time, in_utc, parse
from akira.language import content
from akira.state.errors import InputError
from akira.state.inputs import Text
from akira.state.journal import FILE_NAME

_USER = re.compile(r"user(\d+)")
_KIND_OF_MEDIA = {
    "voice_message": "audio",
    "audio_file": "audio",
    "video_file": "video",
    "video_message": "video",
    "animation": "video",
    "sticker": "sticker",
}
_KIND_OF_FIELD = {
    "photo": "image",
    "file": "document",
    "poll": "poll",
    "location_information": "location",
    "place_name": "location",
    "contact_information": "contact",
}


def _flat(text: Any) -> Any:
    """Formatted text comes as a list of strings and {"type": ..., "text": ...} pieces."""
    if not isinstance(text, list):
        return text
    flat = [""]
    previous: object = "plain"
    for piece in text:
        kind, words = (piece.get("type"), piece.get("text")) if isinstance(piece, dict) else ("plain", piece)
        if not isinstance(words, str):
            raise ValueError("every piece must be text")
        # On screen, formatting sets a label off from the address after it. Without formatting, a space must.
        if kind == "link" and previous != "plain" and flat[-1][-1:].strip():
            flat.append(" ")
        flat.append(content.link(words, piece.get("href")) if kind == "text_link" else words)
        previous = kind
    return "".join(flat)


Formatted = Annotated[Text, BeforeValidator(_flat)]


class _Answer(BaseModel):
    text: Formatted = ""


class _Poll(BaseModel):
    question: Formatted = ""
    answers: list[_Answer] = Field(default_factory=list, max_length=100)


class _TodoList(BaseModel):
    title: Formatted = ""
    answers: list[_Answer] = Field(default_factory=list, max_length=100)


class _Message(BaseModel):
    type: Literal["message"] = "message"
    id: AnyId = None
    date: Time | None = None
    """On the clock of the computer that made the export. Exports from before 2022 have no other time."""
    date_unixtime: Time | None = None
    name: AnyName = Field(None, alias="from")
    from_id: AnyId = None
    text: Formatted = ""
    reply_to_message_id: AnyId = None
    media_type: str = ""
    file_name: AnyName = None
    poll: _Poll | None = None
    todo_list: _TodoList | None = None
    rich_message: Annotated[LongText, BeforeValidator(lambda tree: rich_text(tree))] = ""
    place_name: Text = ""
    address: Text = ""
    location_information: dict[str, Any] = Field(default_factory=dict)
    contact_information: dict[str, Any] = Field(default_factory=dict)

    @property
    def said(self) -> str:
        """A poll, a to-do list, a place, a contact and a rich message have their words in fields of their own."""
        point, card = self.location_information, self.contact_information
        lines = [
            self.rich_message or self.text,
            content.place(point.get("latitude"), point.get("longitude"), self.place_name, self.address),
            content.contact([card.get("first_name"), card.get("last_name")], [card.get("phone_number")]),
        ]
        if self.poll:
            lines = [self.poll.question, *(answer.text for answer in self.poll.answers)]
        if self.todo_list:
            lines += [self.todo_list.title, *(f"- {task.text}" for task in self.todo_list.answers)]
        return "\n".join(filter(None, lines))


def names_of(chat: Mapping[str, Any]) -> list[str]:
    return [str(chat[key]) for key in ("name", "id") if chat.get(key)] or ["unnamed"]


def to_record(fields: Any, chat: Mapping[str, Any], zone: ZoneInfo) -> Record | None:
    if isinstance(fields, dict) and fields.get("type") in ("service", "unsupported"):
        return None
    message = parse(_Message, fields)
    sent_at = message.date_unixtime or message.date
    if sent_at is None or not ("from" in fields or message.from_id):
        raise InputError('has no "date" or no "from": the file is not a chat as Telegram Desktop exports it')
    kind = _KIND_OF_MEDIA.get(message.media_type) or next((k for f, k in _KIND_OF_FIELD.items() if f in fields), "text")
    file_name = message.file_name if kind == "document" else None
    text = content.lines(message.said, content.file(file_name))
    if kind == "text" and not text.strip():
        return None
    quoted = None if "reply_to_peer_id" in fields else _message_id(message.reply_to_message_id, chat)
    return Record(
        sender=_sender(message, chat),
        text=text,
        sent_at=in_utc(sent_at, zone),
        kind=kind,
        id=_message_id(message.id, chat),
        edited="edited" in fields,
        forwarded="forwarded_from" in fields,
        metadata={FILE_NAME: file_name} if file_name else {},
        quote={"message_id": quoted} if quoted else None,
    )


def _sender(message: _Message, chat: Mapping[str, Any]) -> Sender:
    """A user's id is the number that a bot is sent. A chat with a bot has that bot's id."""
    user = _USER.fullmatch(message.from_id or "")
    sender_id = user[1] if user else message.from_id
    is_bot = chat.get("type") == "bot_chat" and sender_id == str(chat.get("id"))
    return Sender(message.name, sender_id, "assistant" if is_bot else None)


def _message_id(number: str | None, chat: Mapping[str, Any]) -> str | None:
    """Only supergroups and channels number messages alike for all. Elsewhere a bot's message 7 is another one."""
    if number is None or str(chat.get("type")).endswith(("supergroup", "channel")):
        return number
    return f"telegram:{str(chat.get('id', ''))[:24]}:{number[:24]}"


# An export and the Bot API give the same tree, with a few fields under other names.


# In reading order. Blocks are walked by their fields and not by their type, so that a new type keeps its text.
_PARTS = (
    "title",
    "author",
    "summary",
    "text",
    "source",
    "expression",
    "description",
    "block",
    "blocks",
    "items",
    "rows",
    "articles",
    "caption",
    "credit",
)
_INLINE = ("text", "source", "expression", "alternative_text")
"""A formula and a custom emoji have one of the others in place of text."""
_TASKS = {"checked": "- [x] ", "unchecked": "- [ ] "}


def rich_text(message: Any) -> str:
    return "\n".join(line for line in _lines(message) if line.strip())


def _lines(node: Any) -> Iterator[str]:
    match node:
        case str():
            yield node
        case list():
            for child in node:
                yield from _lines(child)
        case {"type": "thinking"}:  # a bot's reasoning, which is never stored
            return
        case {"cells": [list(), *_] as rows}:
            yield from _lines([{"cells": row} for row in rows])
            yield _inline(node.get("caption"))
        case {"cells": list(cells)}:
            yield " | ".join(map(_inline, cells))
        case {"task_state": str(state)}:
            yield _TASKS.get(state, "- ") + "\n".join(_parts(node))
        case {"label": str(label), "blocks": list(blocks)}:
            task = ("checked" if node.get("is_checked") else "unchecked") if node.get("has_checkbox") else ""
            yield _TASKS.get(task, f"{label} ") + "\n".join(_lines(blocks))
        case dict():
            yield from _parts(node)


def _parts(node: dict[str, Any]) -> Iterator[str]:
    for name in _PARTS:
        if name in node:
            yield from [_inline(node[name])] if name in ("text", "summary", "credit") else _lines(node[name])


def _inline(node: Any) -> str:
    """Formatting nests: bold inside a link inside a sequence."""
    if isinstance(node, list):
        return "".join(map(_inline, node))
    if isinstance(node, dict):
        words = _inline(next((node[name] for name in _INLINE if name in node), None))
        return content.link(words, node.get("url") or node.get("href"))
    return node if isinstance(node, str) else ""
