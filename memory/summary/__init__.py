"""The mental summary of a conversation, the persona that follows from it, and the digest of a room."""

from akira.memory.summary.digest import earlier, schedule_digest
from akira.memory.summary.following import anticipate, current, follow, pause, reset, wording
from akira.memory.summary.persona import style

__all__ = ["anticipate", "current", "earlier", "follow", "pause", "reset", "schedule_digest", "style", "wording"]
