"""Tells an export's format from how it starts, whatever the file is called."""

import re
from contextlib import suppress
from datetime import date
from zoneinfo import ZoneInfo

from akira.importers import documents, json_lines
from akira.importers.records import Reader
from akira.importers.source import Source
from akira.importers.whatsapp import open_whatsapp
from akira.state.errors import InputError
from akira.state.imports import ImportOptions

_JSON_ARRAY = re.compile(r"\[\s*+[\[{\]\"]")
_HTML = re.compile(r"<(!doctype\s+)?html", re.IGNORECASE)


def open_reader(source: Source, options: ImportOptions, zone: ZoneInfo, today: date) -> Reader:
    start = next(source.chunks(), "").lstrip()
    if not start:
        raise InputError("the file is empty")
    if _HTML.match(start):
        raise InputError('the file is HTML, not a chat: in Telegram Desktop, export as "Machine-readable JSON"')
    if _JSON_ARRAY.match(start):
        raise InputError("the file is a JSON array, not a chat: JSON Lines has one object to a line, and no brackets")
    if not start.startswith("{"):
        return open_whatsapp(source, options, zone, today)
    if _is_json_lines(source, start):
        return json_lines.open_json_lines(source, options, zone)
    return documents.open_document(source, options, zone)


def _is_json_lines(source: Source, start: str) -> bool:
    first, _, others = start.partition("\n")
    if first.rstrip().endswith("}") and others.lstrip().startswith("{"):
        return True
    with suppress(ValueError, InputError):  # a document on one line may be of any length
        first = next(line for _, line in source.lines() if line.strip())
        return not documents.CHAT_KEYS & json_lines.decode(first).keys()
    return False
