"""Akira's own record: one to a line in JSON Lines, and the messages of `export_user`."""

import json
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator

from akira.importers import records
from akira.importers.records import AnyId, LongText, Reader, Record, Sender, Time, choose_chat, in_utc, parse
from akira.importers.source import TOO_DEEP, Source
from akira.state.errors import InputError
from akira.state.inputs import MAX_TEXT, Message
from akira.state.journal import Role
from akira.state.reports import ImportOptions

PRIVATE = "private"
"""What a private chat is called where a file holds several rooms."""

Objects = Callable[[], Iterator[tuple[int, Any]]]
"""Reads a file's records from its start, each with its number."""


def _plainly(word: Any) -> Any:
    return word.strip().lower() if isinstance(word, str) else word


class _Line(Message, extra="ignore"):
    text: LongText = ""
    sent_at: Time
    id: AnyId = None
    role: Annotated[Role | None, BeforeValidator(_plainly)] = None
    user: AnyId = None
    author: AnyId = None
    answers: AnyId = None
    origin: Literal["live", "import", "memory", "command"] = "import"


def objects_of(source: Source) -> Objects:
    return lambda: _objects(source)


def open_records(objects: Objects, unit: str, options: ImportOptions, zone: ZoneInfo) -> Reader:
    """The records of one room. `unit` is what their numbers count."""
    chosen = _choose_room(objects, options)

    def records() -> Iterator[Record | None]:
        for number, fields in objects():
            try:
                if chosen in (None, _room(fields) or PRIVATE):
                    yield _to_record(fields, zone)
            except InputError as error:
                raise InputError(f"{unit} {number}: {error}") from None

    return records


def _choose_room(objects: Objects, options: ImportOptions) -> str | None:
    rooms: dict[str | None, None] = {}
    for _, fields in objects():
        rooms[_room(fields)] = None
        if len(rooms) > records.MAX_CHATS:
            raise InputError(f"the file has more than the limit of {records.MAX_CHATS:,} chats")
    if list(rooms) == [None]:
        return None
    names = list(dict.fromkeys(room or PRIVATE for room in rooms))
    chosen = names[choose_chat([[name] for name in names], options.chat, options.group or PRIVATE)]
    if options.chat is None and (chosen == PRIVATE) != (options.group is None):
        # What was said in private must not reach a group by oversight, nor the other way round.
        raise InputError(f"the file holds only the room {chosen!r}: to import that here, pass it as chat (--chat)")
    return chosen


def _to_record(fields: Any, zone: ZoneInfo) -> Record:
    line = parse(_Line, fields)
    from_bot = line.role == "assistant"
    # A model's reply may be longer than a user's message, and so may a message once its secrets are placeholders.
    if len(line.text) > MAX_TEXT and not from_bot and "[redacted:" not in line.text:
        raise InputError(f"text: is longer than the limit of {MAX_TEXT:,} characters")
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
    if line.count("{") + line.count("[") > records.MAX_NESTING and _is_deeper(fields, records.MAX_NESTING):
        raise ValueError(TOO_DEEP)
    return fields


def _objects(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in source.lines():
        try:
            if line := line.strip().removeprefix("\ufeff"):  # files that were joined keep their marks
                yield number, decode(line)
        except ValueError as error:
            raise InputError(f"line {number}: {error}") from None


def _room(fields: Any) -> str | None:
    """None where the record does not say."""
    return str(fields["group"] or PRIVATE) if isinstance(fields, dict) and "group" in fields else None


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    return not levels or any(
        _is_deeper(item, levels - 1) for item in (value.values() if isinstance(value, dict) else value)
    )
