"""What the graph's door hands to the nodes, as the run's context."""

from dataclasses import dataclass
from typing import TypeAlias

from langgraph.runtime import Runtime

from akira.memory.core import Core
from akira.memory.sessions import Voice
from akira.state.inputs import Conversation
from akira.state.journal import Scope


@dataclass(frozen=True, slots=True)
class Visit:
    """One run's checked identity. It is not in the state, because a server's clients can write to that."""

    core: Core
    conversation: Conversation
    scope: Scope
    voice: Voice
    revision: int
    """The room's, when the run began."""


Run: TypeAlias = Runtime[Visit]
