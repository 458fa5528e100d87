"""The context of one run, which the graph's guard or `prepare` hands to the nodes."""

from dataclasses import dataclass, field
from typing import Self

from langchain_core.messages import BaseMessage

from akira.memory import sessions
from akira.memory.services import Services
from akira.memory.sessions import Responder
from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.sql import Tx


@dataclass(slots=True)
class Unsaved:
    """A turn's tool steps and reply as they were written. The state, which checkpoints store, has them redacted."""

    steps: list[BaseMessage] = field(default_factory=list)
    reply: str = ""


@dataclass(frozen=True, slots=True)
class RunContext:
    """One run's checked identity. It is not in the state, because a server's clients can write to that."""

    services: Services
    conversation: Conversation
    scope: Scope
    responder: Responder
    revision: int
    """The room's revision when the run began."""
    unsaved: Unsaved = field(default_factory=Unsaved, repr=False)

    @classmethod
    def read(
        cls, services: Services, tx: Tx, conversation: Conversation, scope: Scope, *, is_callers: bool = False
    ) -> Self:
        responder = sessions.responder(services, scope, sessions.active(services, tx, scope), is_callers=is_callers)
        return cls(services, conversation, scope, responder, journal.head(tx, scope.room).revision)
