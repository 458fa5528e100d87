"""Each hub's redactor, and the replies that were sent whole but could be stored only redacted."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

from akira.language.redaction import Redactor
from akira.models import Models
from akira.models.hub_tools import HubTools
from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.state.metrics import Metrics
from akira.state.settings import Profile, Settings
from akira.storage import directory, journal
from akira.storage.database import Database
from akira.storage.sql import Tx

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


NOBODY = -1


@dataclass(frozen=True)
class Services:
    """One database, with the settings, models and clock that go with it."""

    settings: Settings
    db: Database
    models: Models
    redactors: Redactors
    metrics: Metrics
    now: Callable[[], datetime]
    tools: HubTools
    session_objects: dict[str, tuple[datetime, dict[str, Any]]] = field(default_factory=dict)
    """Overrides that cannot be stored, such as a model object, with the time of their last use, by session id."""
    whole_replies: WholeReplies = field(default_factory=WholeReplies)

    def redactor(self, profile: Profile) -> Redactor:
        return self.redactors.of(profile)

    def redactor_of(self, hub: str) -> Redactor:
        """For a caller that has no scope yet, and holds no transaction."""
        with self.db.read() as tx:
            return self.redactor(self.profile(tx, hub, None))

    @contextmanager
    def reading(self, conversation: Conversation) -> Iterator[tuple[Tx, Scope]]:
        with self.db.read() as tx:
            yield tx, self.find(tx, conversation)

    @contextmanager
    def writing(
        self, conversation: Conversation, *, create: bool = True, alone: bool = False
    ) -> Iterator[tuple[Tx, Scope]]:
        """A write transaction that holds the lock of the conversation's room. `create` makes a new person or room."""
        with self.db.write(alone=alone) as tx:
            scope = self.enter(tx, conversation) if create else self.find(tx, conversation)
            self.db.lock_room(tx, scope.room)
            yield tx, scope

    def enter(self, tx: Tx, conversation: Conversation) -> Scope:
        """The conversation's scope, in a write transaction: its person and room are made if they are new."""
        return self._scope(tx, conversation, directory.locate(tx, conversation, create=True))

    def find(self, tx: Tx, conversation: Conversation) -> Scope:
        """The conversation's scope, for reading. An unknown room or person is NOBODY, which matches no row."""
        return self._scope(tx, conversation, directory.locate(tx, conversation))

    def unless_removed(self, tx: Tx, room: int) -> Self:
        """These services for a slow writer, whose writes raise Outdated if text leaves the room after `tx`."""
        return replace(self, db=self.db.unless_removed(room, journal.head(tx, room).revision))

    def scope_of(self, tx: Tx, room: int, person: int) -> Scope:
        """The scope behind stored keys."""
        hub, in_group, group = directory.describe_room(tx, room)
        return Scope(hub, room, person, in_group, self.profile(tx, hub, group))

    def profile(self, tx: Tx, hub: str, group: str | None) -> Profile:
        stored = directory.settings_in_force(tx, hub, group)
        profile = self._described_profiles.get(hub, self._default_profile)
        return profile.model_copy(update=stored) if stored else profile

    def _scope(self, tx: Tx, conversation: Conversation, place: directory.Place) -> Scope:
        hub, group = conversation.hub, conversation.group
        room, person, erased = place.room or NOBODY, place.person or NOBODY, conversation if place.is_erased else None
        return Scope(hub, room, person, group is not None, self.profile(tx, hub, group), erased)

    @cached_property
    def _default_profile(self) -> Profile:
        return Profile(**{name: getattr(self.settings, name) for name in Profile.model_fields if name != "model"})

    @cached_property
    def _described_profiles(self) -> dict[str, Profile]:
        """No hub that is described takes another's owner from the variables."""
        return {
            name: self._default_profile.model_copy(
                update={
                    field: getattr(hub, field)
                    for field in {"owner", *hub.model_fields_set} & Profile.model_fields.keys()
                }
            )
            for name, hub in self.settings.hubs.items()
        }
