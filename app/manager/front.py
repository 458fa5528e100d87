"""What every part of ChatManager stands on."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from akira.graph.engine import Engine
from akira.memory.core import Core
from akira.state.checks import check_conversation
from akira.state.inputs import Conversation
from akira.state.journal import Scope
from akira.storage import journal
from akira.storage.sql import Tx

P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S")


class Front:
    _engine: Engine

    def _core(self, hub: str) -> Core:
        """Raises InputError for a bad hub id."""
        return self._engine.core(hub)

    def _core_of(self, conversation: Conversation) -> Core:
        return self._core(check_conversation(conversation).hub)

    @contextmanager
    def _reading(self, conversation: Conversation) -> Iterator[tuple[Core, Tx, Scope]]:
        core = self._core_of(conversation)
        with core.db.read() as tx:
            yield core, tx, core.find(tx, conversation)

    @contextmanager
    def _writing(self, conversation: Conversation) -> Iterator[tuple[Core, Tx, Scope]]:
        """A write transaction with the conversation's room made and locked."""
        core = self._core_of(conversation)
        with core.db.write() as tx:
            scope = core.enter(tx, conversation)
            journal.lock_room(tx, scope.room)
            yield core, tx, scope


def twin(method: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    """The async twin of a method that waits on the database: the same code, in a thread."""

    @wraps(method)
    async def in_thread(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self, *args, **kwargs)

    in_thread.__name__ = f"a{method.__name__}"
    return in_thread
