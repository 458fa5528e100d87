"""ChatManager, the front door. Each of its parts hands work on, and holds no logic of its own."""

from typing import Any, Self

from langgraph.types import Checkpointer

from akira.graph import build_graph
from akira.graph.engine import DRAIN_SECONDS, Clock
from akira.manager.episodes import Episodes
from akira.manager.facts import Facts
from akira.manager.front import twin
from akira.manager.imports import Imports
from akira.manager.knowledge import Knowledge
from akira.manager.ownership import Ownership
from akira.manager.reading import Reading
from akira.manager.recall import Recall
from akira.manager.sessions import Sessions
from akira.manager.turns import Turns


class ChatManager(Turns, Reading, Sessions, Recall, Facts, Episodes, Knowledge, Ownership, Imports):
    """Memory for a bot's private and group chats. One manager serves any number of threads and tasks.

    Keywords override `AKIRA_*` variables, which override `.env`.
    """

    def __init__(self, *, checkpointer: Checkpointer = None, clock: Clock | None = None, **settings: Any) -> None:
        self.graph = build_graph(checkpointer=checkpointer, clock=clock, **settings)
        self._engine = self.graph.engine

    def flush(self, timeout: float | None = None) -> bool:
        """Wait for the background work that is due. Returns False if `timeout` seconds passed first."""
        return self._engine.flush(timeout)

    def shutdown(self, timeout: float = DRAIN_SECONDS) -> None:
        """Give background work `timeout` seconds, then close. What is left is done after the next start."""
        self._engine.close(timeout)

    aflush = twin(flush)
    ashutdown = twin(shutdown)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.ashutdown()
