"""Each hub's redactor, and the replies that were sent whole but could be stored only redacted."""

import threading
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from akira.language.redaction import Redactor
from akira.state.metrics import Metrics
from akira.state.settings import Profile, Settings

REDACTORS_KEPT = 256
REPLIES_KEPT = 1000
REPLIES_LAST = timedelta(hours=1)


class Redactors:
    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._patterns, self._metrics = settings.redact_patterns, metrics
        self._made = lru_cache(REDACTORS_KEPT)(self._make)
        self.default = self.of(settings)
        """For text that belongs to no hub that is known."""

    def of(self, profile: Profile) -> Redactor:
        return self._made(tuple((self._patterns | profile.redact_patterns).items()), tuple(profile.redact_disabled))

    def _make(self, patterns: tuple[tuple[str, str], ...], disabled: tuple[str, ...]) -> Redactor:
        return Redactor(dict(patterns), disabled, lambda kind: self._metrics.redactions.labels(kind).inc())


class _Sent(NamedTuple):
    at: datetime
    stored: str
    whole: str


class WholeReplies:
    """A tool may give a user their own secret. The reply that has it lives here, for its way out and for a retry."""

    def __init__(self) -> None:
        self._sent: dict[tuple[int, str], _Sent] = {}
        self._guard = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._sent)

    def keep(self, room: int, reply_id: str, stored: str, whole: str, now: datetime) -> None:
        with self._guard:
            fresh = [(key, sent) for key, sent in self._sent.items() if now - sent.at < REPLIES_LAST]
            self._sent = dict([*fresh[-REPLIES_KEPT:], ((room, reply_id), _Sent(now, stored, whole))])

    def text(self, room: int, reply_id: str, stored: str) -> str:
        """The stored text itself, if that has been changed since or lost nothing."""
        sent = self._sent.get((room, reply_id))
        return sent.whole if sent and sent.stored == stored else stored

    def drop(self, rooms: Collection[int]) -> None:
        with self._guard:
            self._sent = {key: sent for key, sent in self._sent.items() if key[0] not in rooms}
