"""The context of one run, and the wrapper that hands it to a node and times that node."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.runtime import get_runtime

from akira.memory import sessions
from akira.memory.services import Services
from akira.memory.sessions import Responder
from akira.state.concurrency import run_shielded_in_thread
from akira.state.graph import State
from akira.state.inputs import Conversation
from akira.state.journal import Entry, Scope
from akira.state.metrics import Metrics
from akira.storage import addresses, journal, reminders, tool_calls
from akira.storage.reminders import StoredReminder
from akira.storage.sql import Tx
from akira.storage.tool_calls import MadeCall

IS_OVERTAKEN = "akira_is_overtaken"
"""The key of `configurable` under which a channel hands in `RunContext.is_overtaken`."""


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
    calls: Sequence[MadeCall] = ()
    """The conversation's latest calls of the operator's tools, from before this run."""
    reminders: Sequence[StoredReminder] | None = None
    """The user's, from before this run. None where the conversation has no channel on which the bot could start."""
    is_overtaken: Callable[[Tx], bool] = lambda tx: False
    """A channel's last word on whether the answer is still wanted. It is asked only if the room has changed."""
    unsaved: Unsaved = field(default_factory=Unsaved, repr=False)

    @classmethod
    def read(
        cls, services: Services, tx: Tx, conversation: Conversation, scope: Scope, *, is_callers: bool = False
    ) -> Self:
        responder = sessions.responder(services, scope, sessions.active(services, tx, scope), is_callers=is_callers)
        calls = tool_calls.of(tx, scope) if responder.tools or responder.specialists or responder.has_servers else []
        waiting = reminders.of(tx, scope) if responder.model and addresses.has_any(tx, scope.room) else None
        return cls(services, conversation, scope, responder, journal.head(tx, scope.room).revision, calls, waiting)

    def reminders_for(self, asked: Entry) -> Sequence[StoredReminder] | None:
        """None where this message can set none. What is forwarded or off the record asks for nothing lasting."""
        is_open = self.scope.profile.reminders_per_person and asked.is_evidence and not asked.forwarded
        return self.reminders if is_open else None


class TimedNode(Runnable[State, Any]):
    """Unlike RunnableLambda, it opens no run of its own in traces: LangGraph has opened one for the node already."""

    def __init__(
        self,
        metrics: Metrics,
        node: Callable[[State, RunContext], Any],
        async_node: Callable[[State, RunContext], Awaitable[Any]] | None = None,
    ) -> None:
        self.name = node.__name__
        self._seconds = metrics.node_seconds.labels(node.__name__)
        self._node, self._async_node = node, async_node

    def invoke(self, input: State, config: RunnableConfig | None = None, **options: Any) -> Any:
        with self._seconds.time():
            return self._node(input, get_runtime(RunContext).context)

    async def ainvoke(self, input: State, config: RunnableConfig | None = None, **options: Any) -> Any:
        run = get_runtime(RunContext).context
        with self._seconds.time():
            if self._async_node:
                return await self._async_node(input, run)
            return await run_shielded_in_thread(lambda: self._node(input, run))
