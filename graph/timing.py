"""Makes a node's function, and its async version if it has one, into one timed runnable."""

from collections.abc import Awaitable, Callable

from langchain_core.runnables import Runnable
from langgraph._internal._runnable import RunnableCallable
from langgraph.runtime import Runtime

from akira.nodes.run import RunContext
from akira.state.concurrency import to_the_end
from akira.state.graph import State, Update
from akira.state.metrics import Metrics


def timed(
    metrics: Metrics,
    node: Callable[[State, RunContext], Update],
    async_node: Callable[[State, RunContext], Awaitable[Update]] | None = None,
) -> Runnable[State, Update]:
    seconds = metrics.node_seconds.labels(node.__name__)

    def run(state: State, runtime: Runtime[RunContext]) -> Update:
        with seconds.time():
            return node(state, runtime.context)

    async def arun(state: State, runtime: Runtime[RunContext]) -> Update:
        with seconds.time():
            return await (
                async_node(state, runtime.context) if async_node else to_the_end(lambda: node(state, runtime.context))
            )

    return RunnableCallable(run, arun, name=node.__name__, trace=False)
