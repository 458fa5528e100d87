"""Exports that are one JSON document, which holds one list of messages or, from Telegram, several chats."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

from akira.importers import message_lists, records, telegram
from akira.importers.records import Reader, Record, choose_chat
from akira.importers.source import JsonStream, Source
from akira.state.errors import InputError
from akira.state.reports import ImportOptions

EXPORT_FORMAT = "akira-export"
EXPORT_VERSION = 1
_OWN_LIST = frozenset({"messages", "results", "memories"})
_CHAT_LISTS = frozenset({"chats", "left_chats"})
LIST_KEYS = _OWN_LIST | _CHAT_LISTS
_DETAILS = frozenset({"format", "version", "name", "type", "id"})


@dataclass
class _Chat:
    details: dict[str, Any] = field(default_factory=dict)
    index: int = 0
    """Among all the objects that could be a chat, in the document's order."""
    size: int = 0
    key: str | None = None
    """The key that its list stands under."""


class Document:
    def __init__(self, source: Source) -> None:
        """A chat's name may stand after its messages, so this first reading only lists the chats."""
        self._source = source
        self._chats: list[_Chat] = []
        for _, stream in _walk(source, self._chats):
            stream.skip()
        top = self._chats[0]
        is_ours = top.details.get("format") == EXPORT_FORMAT
        if is_ours and top.details.get("version") not in (EXPORT_VERSION, str(EXPORT_VERSION)):
            raise InputError(f"the export is not of version {EXPORT_VERSION}, the one that this release of Akira reads")
        if not is_ours and not any(chat.size for chat in self._chats):
            raise InputError("the file is not a chat: it is JSON, but has no list of messages or memories")
        self.is_telegram = not is_ours and not (top.size and (top.key != "messages" or self._is_message_list()))

    def objects(self) -> Iterator[tuple[int, Any]]:
        """The items of the document's own list."""
        return _messages(self._source, self._chats[0])

    def open_telegram(self, options: ImportOptions, zone: ZoneInfo) -> Reader:
        chats = [chat for chat in self._chats if chat.size]
        chosen = chats[choose_chat([telegram.names_of(chat.details) for chat in chats], options.chat)]

        def records() -> Iterator[Record | None]:
            for number, message in _messages(self._source, chosen):
                try:
                    yield telegram.to_record(message, chosen.details, zone)
                except InputError as error:
                    raise InputError(f"message {number}: {error}") from None

        return records

    def _is_message_list(self) -> bool:
        return message_lists.is_listed(next(self.objects())[1])


def _messages(source: Source, chosen: _Chat) -> Iterator[tuple[int, Any]]:
    for chat, stream in _walk(source, []):
        if chat.index == chosen.index:
            yield chat.size, stream.value()
        else:
            stream.skip()


def _walk(source: Source, found: list[_Chat]) -> Iterator[tuple[_Chat, JsonStream]]:
    """Stands at each message of each chat in turn, and lists the chats in `found`."""
    stream = JsonStream(source)
    if stream.at_array:
        found.append(chat := _Chat())
        for chat.size in stream.items():
            yield chat, stream
    else:
        yield from _chat(stream, found, is_top=True)
    stream.finish()


def _chat(stream: JsonStream, found: list[_Chat], *, is_top: bool = False) -> Iterator[tuple[_Chat, JsonStream]]:
    if len(found) > records.MAX_CHATS:
        raise InputError(f"the file has more than the limit of {records.MAX_CHATS:,} chats")
    found.append(chat := _Chat(index=len(found)))
    for key in stream.members():
        if key == "messages" or (is_top and key in _OWN_LIST and not chat.size):
            chat.key = key
            for chat.size in stream.items():
                yield chat, stream
        elif is_top and key in _CHAT_LISTS:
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
