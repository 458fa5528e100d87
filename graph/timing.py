"""Makes a node's function, and its async twin if it has one, into one timed runnable."""

from collections.abc import Awaitable, Callable

from langchain_core.runnables import Runnable
from langgraph._internal._runnable import RunnableCallable

from akira.nodes.visit import Run
from akira.state.concurrency import to_the_end
from akira.state.graph import State, Update
from akira.state.metrics import Metrics


def timed(
    metrics: Metrics,
    node: Callable[[State, Run], Update],
    twin: Callable[[State, Run], Awaitable[Update]] | None = None,
) -> Runnable[State, Update]:
    seconds = metrics.node_seconds.labels(node.__name__)

    def run(state: State, runtime: Run) -> Update:
        with seconds.time():
            return node(state, runtime)

    async def arun(state: State, runtime: Run) -> Update:
        with seconds.time():
            return await (twin(state, runtime) if twin else to_the_end(lambda: node(state, runtime)))

    return RunnableCallable(run, arun, name=node.__name__, trace=False)
