"""Exports that are one JSON document, Telegram's and Akira's. Either holds one chat or several."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from akira.importers import json_lines, limits, telegram
from akira.importers.json_stream import JsonStream
from akira.importers.records import Reader, Record, choose_chat
from akira.importers.source import Source
from akira.state.errors import InputError
from akira.state.imports import ImportOptions

EXPORT_FORMAT = "akira-export"
EXPORT_VERSION = 1
CHAT_KEYS = frozenset({"messages", "chats", "left_chats", "rooms"})
_DETAILS = frozenset({"format", "version", "user", "group", "name", "type", "id"})


@dataclass
class _Chat:
    details: dict[str, Any] = field(default_factory=dict)
    index: int = 0
    """Among all the objects that could be a chat, in the document's order."""
    size: int = 0


def open_document(source: Source, options: ImportOptions, zone: ZoneInfo) -> Reader:
    """A chat's name may stand after its messages, so the first reading only lists the chats."""
    found: list[_Chat] = []
    for _, stream in _walk(source, found):
        stream.skip()
    whole, chats = found[0].details, [chat for chat in found if chat.size]
    is_ours = whole.get("format") == EXPORT_FORMAT
    if is_ours and whole.get("version") != EXPORT_VERSION:
        raise InputError(f"the export is not of version {EXPORT_VERSION}, the one that this release of Akira reads")
    if is_ours:
        rooms = [[str(chat.details.get("group") or json_lines.PRIVATE)] for chat in chats]
        chosen = chats[choose_chat(rooms, options.chat, options.group or json_lines.PRIVATE)]
    elif chats:
        chosen = chats[choose_chat([telegram.names_of(chat.details) for chat in chats], options.chat)]
    else:
        raise InputError("the file is not a chat: it is JSON, but has no messages as Telegram or Akira exports them")

    def records() -> Iterator[Record | None]:
        for chat, stream in _walk(source, []):
            if chat.index != chosen.index:
                stream.skip()
                continue
            try:
                message = stream.value()
                if is_ours:
                    yield json_lines.to_record(message, zone, owner=whole.get("user"))
                else:
                    yield telegram.to_record(message, chosen.details, zone)
            except InputError as error:
                raise InputError(f"message {chat.size}: {error}") from None

    return records


def _walk(source: Source, found: list[_Chat]) -> Iterator[tuple[_Chat, JsonStream]]:
    """Stands at each message of each chat in turn, and lists the chats in `found`."""
    stream = JsonStream(source)
    yield from _chat(stream, found, is_top=True)
    stream.finish()


def _chat(stream: JsonStream, found: list[_Chat], *, is_top: bool = False) -> Iterator[tuple[_Chat, JsonStream]]:
    if len(found) > limits.MAX_CHATS:
        raise InputError(f"the file has more than the limit of {limits.MAX_CHATS:,} chats")
    found.append(chat := _Chat(index=len(found)))
    for key in stream.members():
        if key == "messages":
            for chat.size in stream.items():
                yield chat, stream
        elif is_top and key in CHAT_KEYS:
            for _ in stream.items() if key == "rooms" else _listed(stream):
                yield from _chat(stream, found)
        elif key in _DETAILS and stream.at_scalar:
            chat.details[key] = stream.value()
        else:
            stream.skip()


def _listed(stream: JsonStream) -> Iterator[int]:
    """Telegram wraps its chats as {"about": ..., "list": [...]}."""
    for key in stream.members():
        if key == "list":
            yield from stream.items()
        else:
            stream.skip()
