"""Akira's own record: one to a line in JSON Lines, and the messages of `export_user`."""

import json
from collections.abc import Iterator
from typing import Any, Literal
from zoneinfo import ZoneInfo

from akira.importers import limits
from akira.importers.fields import AnyId, Time, in_utc, parse
from akira.importers.json_stream import TOO_DEEP
from akira.importers.records import Reader, Record, Sender, choose_chat
from akira.importers.source import Source
from akira.state.errors import InputError
from akira.state.imports import ImportOptions
from akira.state.inputs import Message, Text
from akira.state.journal import Role

PRIVATE = "private"
"""What a private chat is called where a file holds several rooms."""


class _Line(Message, extra="ignore"):
    text: Text = ""
    sent_at: Time
    id: AnyId = None
    role: Role | None = None
    user: AnyId = None
    author: AnyId = None
    answers: AnyId = None
    origin: Literal["live", "import", "memory", "command"] = "import"


def open_json_lines(source: Source, options: ImportOptions, zone: ZoneInfo) -> Reader:
    rooms: dict[str, None] = {}
    for _, fields in _objects(source):
        rooms[_room(fields)] = None
        if len(rooms) > limits.MAX_CHATS:
            raise InputError(f"the file has more than the limit of {limits.MAX_CHATS:,} chats")
    chosen = list(rooms)[choose_chat([[room] for room in rooms], options.chat, options.group or PRIVATE)]

    def records() -> Iterator[Record | None]:
        for number, fields in _objects(source):
            try:
                if _room(fields) == chosen:
                    yield to_record(fields, zone)
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None

    return records


def to_record(fields: Any, zone: ZoneInfo, owner: Any = None) -> Record:
    """`owner` is the one person whom an export is about, under whichever of their ids they wrote."""
    line = parse(_Line, fields | {"user": owner, "author": None} if owner and isinstance(fields, dict) else fields)
    from_bot = line.role == "assistant"
    sender = Sender(line.name, None if from_bot else line.author or line.user, line.role)
    if not any(sender):
        raise InputError('says nothing of its sender: give "user", "name" or "role"')
    return Record(
        sender=sender,
        text=line.text,
        sent_at=in_utc(line.sent_at, zone),
        kind=line.kind,
        id=line.id,
        forwarded=line.forwarded,
        origin="import" if line.origin == "live" else line.origin,
        metadata=line.metadata,
        quote=line.quote.model_dump(exclude_none=True) or None if line.quote else None,
        answers=line.answers if from_bot else None,
        addressee=line.user if from_bot else None,
    )


def decode(line: str) -> dict[str, Any]:
    """Raises ValueError, without the line's text, unless it is one JSON object."""
    try:
        fields = json.loads(line)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at column {error.colno} ({error.msg})") from None
    if not isinstance(fields, dict):
        raise ValueError("must be a JSON object")
    if line.count("{") + line.count("[") > limits.MAX_NESTING and _is_deeper(fields, limits.MAX_NESTING):
        raise ValueError(TOO_DEEP)
    return fields


def _objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in source.lines():
        try:
            if line := line.strip().removeprefix("\ufeff"):  # files that were joined keep their marks
                yield number, decode(line)
        except ValueError as error:
            raise InputError(f"line {number}: {error}") from None


def _room(fields: dict[str, Any]) -> str:
    return str(fields.get("group") or PRIVATE)


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return not levels or any(
        _is_deeper(item, levels - 1) for item in (value.values() if isinstance(value, dict) else value)
    )
