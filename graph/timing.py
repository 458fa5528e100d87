"""Makes a node's function, and its async version if it has one, into one timed runnable."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.runtime import get_runtime

from akira.nodes.run import RunContext
from akira.state.concurrency import run_shielded_in_thread
from akira.state.graph import State
from akira.state.metrics import Metrics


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
