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
CHAT_KEYS = frozenset({"messages", "chats", "left_chats"})
_DETAILS = frozenset({"format", "version", "name", "type", "id"})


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
    if found[0].details.get("format") == EXPORT_FORMAT:
        if found[0].details.get("version") != EXPORT_VERSION:
            raise InputError(f"the export is not of version {EXPORT_VERSION}, the one that this release of Akira reads")
        return json_lines.open_records(lambda: _messages(source, found[0]), "message", options, zone)
    if not (chats := [chat for chat in found if chat.size]):
        raise InputError("the file is not a chat: it is JSON, but has no messages as Telegram or Akira exports them")
    chosen = chats[choose_chat([telegram.names_of(chat.details) for chat in chats], options.chat)]

    def records() -> Iterator[Record | None]:
        for number, message in _messages(source, chosen):
            try:
                yield telegram.to_record(message, chosen.details, zone)
            except InputError as error:
                raise InputError(f"message {number}: {error}") from None

    return records


def _messages(source: Source, chosen: _Chat) -> Iterator[tuple[int, Any]]:
    for chat, stream in _walk(source, []):
        if chat.index == chosen.index:
            yield chat.size, stream.value()
        else:
            stream.skip()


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
            for _ in _listed(stream):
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
