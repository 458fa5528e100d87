"""The database, settings, models and clock that every part of memory is handed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from akira.language.redaction import Redactor
from akira.memory.redaction import Redactors, WholeReplies
from akira.models import Models
from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.state.metrics import Metrics
from akira.state.settings import Profile, Settings
from akira.storage import directory, journal, profiles
from akira.storage.database import Database
from akira.storage.sql import Tx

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
        stored = profiles.in_force(tx, hub, group)
        return self._default_profile.model_copy(update=stored) if stored else self._default_profile

    def _scope(self, tx: Tx, conversation: Conversation, place: directory.Place) -> Scope:
        hub, group = conversation.hub, conversation.group
        room, person, erased = place.room or NOBODY, place.person or NOBODY, conversation if place.is_erased else None
        return Scope(hub, room, person, group is not None, self.profile(tx, hub, group), erased)

    @cached_property
    def _default_profile(self) -> Profile:
        return Profile(**{name: getattr(self.settings, name) for name in Profile.model_fields if name != "model"})
