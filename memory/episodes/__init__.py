"""Stretches of a room's talk: where they begin and end, what they were about, and finding them again."""

from akira.memory.episodes.accounts import tell
from akira.memory.episodes.finding import listed, search
from akira.memory.episodes.spans import close, enrich, extend, revise, schedule, silence, silent_since

__all__ = ["close", "enrich", "extend", "listed", "revise", "schedule", "search", "silence", "silent_since", "tell"]
