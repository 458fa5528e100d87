"""Tells an export's format from how it starts, whatever the file is called."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from akira.importers import documents, json_lines, mem0, message_lists
from akira.importers.records import Reader
from akira.importers.source import Source
from akira.importers.whatsapp import open_whatsapp
from akira.state.errors import InputError
from akira.state.imports import ImportOptions

OBJECTS_TRIED = 5
"""More than one, so that a fault in the first is reported in the terms of the right format."""

_WRAPPED_JSON = re.compile(r"(?:```|//|/\*|#).*\n\s*(?:\{|\[\s*+\{)")
_JSON_ARRAY = re.compile(r"\[\s*+[\[{\]\"]")
_HTML = re.compile(r"<(!doctype\s+)?html", re.IGNORECASE)


def open_reader(source: Source, options: ImportOptions, zone: ZoneInfo, now: datetime) -> Reader | mem0.Memories:
    start = next(source.chunks(), "").lstrip()
    _check_is_text(start)
    if not start.startswith("{") and not _JSON_ARRAY.match(start):
        return open_whatsapp(source, options, zone, now.date())
    if start.startswith("{") and _is_json_lines(source, start):
        objects, unit = json_lines.objects_of(source), "line"
    else:
        document = documents.Document(source)
        if document.is_telegram:
            return document.open_telegram(options, zone)
        objects, unit = document.objects, "message"
    first = [value for _, value in islice(objects(), OBJECTS_TRIED)]
    if any(map(mem0.is_memory, first)):
        unit = unit.replace("message", "memory")
        return mem0.open_memories(objects, unit, options, zone, min(source.saved_at, now), now)
    if any(map(message_lists.is_listed, first)):
        return message_lists.open_list(objects, unit, zone, min(source.saved_at, now))
    return json_lines.open_records(objects, unit, options, zone)


def _check_is_text(start: str) -> None:
    if not start:
        raise InputError("the file is empty")
    if "\0" in start[:8]:
        raise InputError("the file is not a chat: it is binary, not text")
    if _WRAPPED_JSON.match(start):
        raise InputError("line 1: JSON has no comments or Markdown fences: remove them")
    if _HTML.match(start):
        raise InputError('the file is HTML, not a chat: in Telegram Desktop, export as "Machine-readable JSON"')


def _is_json_lines(source: Source, start: str) -> bool:
    first, _, others = start.partition("\n")
    if first.rstrip().endswith("}") and others.lstrip().startswith("{"):
        return True
    with suppress(ValueError, InputError):  # a document on one line may be of any length
        first = next(line for _, line in source.lines() if line.strip())
        return not documents.LIST_KEYS & json_lines.decode(first).keys()
    return False
