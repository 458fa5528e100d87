"""Stretches of a room's talk: where they begin and end, what they were about, and finding them again."""

from akira.memory.episodes.spans import close, enrich, extend, revise, schedule, schedule_notes, silence, silent_since
from akira.memory.episodes.view import MESSAGES_AT_EACH_END, account_of, listed, retell, search, tell

__all__ = [
    "MESSAGES_AT_EACH_END",
    "account_of",
    "close",
    "enrich",
    "extend",
    "listed",
    "retell",
    "revise",
    "schedule",
    "schedule_notes",
    "search",
    "silence",
    "silent_since",
    "tell",
]
