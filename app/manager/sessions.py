"""Sessions, and the stored settings of hubs and groups."""

from typing import Any

from akira.manager.front import Front, twin
from akira.memory import profiles, sessions
from akira.state.checks import checked
from akira.state.inputs import Conversation, Id
from akira.state.results import Session


class Sessions(Front):
    def configure(self, /, *, hub: str, group: str | None = None, **settings: Any) -> dict[str, Any]:
        """Store settings of a hub, or of one group in it, for every worker. Returns all that it has stored.

        They are `persona`, `timezone`, `model` (a name), `retention_days`, `commands` and `group_memory`; None unsets.
        """
        return profiles.configure(self._core(hub), hub, checked("group", Id | None, group), settings)

    def get_or_create_session(self, /, conversation: Conversation, **overrides: Any) -> Session:
        """The conversation's open session, or a new one. `persona`, `model` and `tools` hold until it ends."""
        changes = sessions.check(self._core_of(conversation), overrides)
        with self._writing(conversation) as (core, tx, scope):
            session = sessions.resume(core, tx, scope, changes)
        chosen = sessions.overrides(core, session)
        return Session(id=session.id, conversation=conversation, started_at=session.started_at, overrides=chosen)

    def end_session(self, conversation: Conversation) -> None:
        """Drop the session's overrides and close the room's episode. Memory stays."""
        with self._writing(conversation) as (core, tx, scope):
            sessions.end(core, tx, scope)

    def _has_model(self, conversation: Conversation) -> bool:
        with self._reading(conversation) as (core, tx, scope):
            session = sessions.active(core, tx, scope)
        return sessions.voice(core, scope, session).model is not None

    aconfigure = twin(configure)
    aget_or_create_session = twin(get_or_create_session)
    aend_session = twin(end_session)
