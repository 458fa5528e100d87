"""Journal entries as plain data, which a checkpoint stores cheaply."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from akira.state.journal import Entry

Line = dict[str, Any]

_DEFAULTS = {field.name: field.default for field in fields(Entry) if field.name != "metadata"}


def to_line(entry: Entry) -> Line:
    """The entry's fields that differ from their defaults."""
    line = {name: value for name, default in _DEFAULTS.items() if (value := getattr(entry, name)) != default}
    return {**line, "sent_at": entry.sent_at.isoformat(timespec="microseconds")}


def from_line(line: Line) -> Entry:
    return Entry(**{**line, "sent_at": time_of(line)})


def time_of(line: Line) -> datetime:
    return datetime.fromisoformat(line["sent_at"])
