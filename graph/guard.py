"""The compiled graph, with a guard before it: every run is validated, redacted, queued and tied to its thread's owner.

`invoke`, `astream_events` and the servers all come through `stream` and `astream`.
"""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, Self

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import patch_config
from langgraph._internal._config import ensure_config
from langgraph._internal._constants import CONFIG_KEY_TASK_ID
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from akira.graph import assistant, branching
from akira.graph.engine import Engine
from akira.graph.runs import OutputFilter, RunInput, check_input, with_whole_replies
from akira.graph.wiring import wire
from akira.language import caches
from akira.memory import sessions
from akira.nodes.run import IS_OVERTAKEN, RunContext
from akira.privacy import gate, off_record
from akira.state.concurrency import run_shielded_in_thread
from akira.state.errors import AkiraError, InputError
from akira.state.graph import Input, Output, State
from akira.state.inputs import check_id

NAME = "akira"
STEPS_WITHOUT_TOOLS = 8

log = logging.getLogger(__name__)


class Graph(CompiledStateGraph[State, assistant.Assistant, Input, Output]):
    def __init__(self, *, _engine: Engine, **parts: Any) -> None:
        super().__init__(**parts)
        self._engine = _engine  # LangGraph copies a graph by passing its attributes as keywords

    @classmethod
    def of(cls, engine: Engine, checkpointer: Checkpointer) -> Self:
        compiled = wire(engine.metrics).compile(
            engine.main.db.checkpointer if checkpointer is None else checkpointer, name=NAME
        )
        # The way in which LangGraph itself copies a graph.
        return cls(_engine=engine, **{name: part for name, part in vars(compiled).items() if name != "__orig_class__"})

    def close(self) -> None:
        """Finish background work and close the database."""
        self._engine.close()

    def get_context_jsonschema(self) -> dict[str, Any]:
        return assistant.form(self._engine.settings)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        guarded, view = GuardedRun(self._engine, self, config), OutputFilter(options)
        with guarded.counted():
            run_input = guarded.check_input(input, options.get("context"))
            with run_input.services.db.locks.hold(run_input.conversation.id):
                context = guarded.enter(run_input)
                self._refuse_going_back(guarded.config)
                run: Any = super().stream(run_input.input, guarded.config, **guarded.options(context, view.options))
                try:
                    with closing(run):
                        yield from (_as_sent(context, view.of(event)) for event in run)
                finally:
                    guarded.leave(context)

    async def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> AsyncIterator[Any]:
        guarded, view = GuardedRun(self._engine, self, config), OutputFilter(options)
        with guarded.counted():
            run_input = await run_shielded_in_thread(lambda: guarded.check_input(input, options.get("context")))
            async with run_input.services.db.locks.ahold(run_input.conversation.id):
                context = await run_shielded_in_thread(lambda: guarded.enter(run_input))
                await self._arefuse_going_back(guarded.config)
                run: Any = super().astream(run_input.input, guarded.config, **guarded.options(context, view.options))
                try:
                    async with aclosing(run):
                        async for event in run:
                            yield _as_sent(context, view.of(event))
                finally:
                    await run_shielded_in_thread(lambda: guarded.leave(context))

    def bulk_update_state(self, config: RunnableConfig, *updates: Any, **options: Any) -> RunnableConfig:
        """`update_state` comes through here. It is how Studio forks a thread."""
        self._refuse_going_back(config)
        return super().bulk_update_state(config, *updates, **options)

    async def abulk_update_state(self, config: RunnableConfig, *updates: Any, **options: Any) -> RunnableConfig:
        await self._arefuse_going_back(config)
        return await super().abulk_update_state(config, *updates, **options)

    def _refuse_going_back(self, config: RunnableConfig) -> None:
        if latest := branching.latest_of(config):
            branching.refuse_going_back(self.get_state(config), self.get_state(latest))

    async def _arefuse_going_back(self, config: RunnableConfig) -> None:
        if latest := branching.latest_of(config):
            branching.refuse_going_back(await self.aget_state(config), await self.aget_state(latest))


class GuardedRun:
    """One run's way through the guard."""

    def __init__(self, engine: Engine, graph: Graph, config: RunnableConfig | None) -> None:
        self.config = config or {}
        self._engine = engine
        merged = ensure_config(graph.config, config)
        given = merged.get("configurable", {})
        self._limit = merged["recursion_limit"]
        self._nested = CONFIG_KEY_TASK_ID in given
        self._saver = given.get(CONFIG_KEY_CHECKPOINTER, graph.checkpointer)
        self._thread_id = None if given.get("thread_id") is None else check_id("thread_id", str(given["thread_id"]))
        self._key_hub = _hub_of(given.get("langgraph_auth_user"))
        self._is_overtaken = given.get(IS_OVERTAKEN)
        self._profile_changes: dict[str, Any] = {}
        self._is_off_record = False

    def check_input(self, given: Any, context: Any) -> RunInput:
        self._profile_changes = assistant.profile_changes(self._engine.settings, context)
        run_input = check_input(self._engine, given, self._thread_id, self._key_hub)
        changes: dict[str, Any] = {}
        if self._thread_id is None and not self._nested:
            self._thread_id = changes["thread_id"] = run_input.conversation.id
        if run_input.services is not self._engine.main and not self._nested and self._engine.main.db.holds(self._saver):
            if self._saver is not self._engine.main.db.checkpointer:
                raise InputError("database_per_hub: a LangGraph server has one checkpointer; use `akira serve`")
            self._saver = changes[CONFIG_KEY_CHECKPOINTER] = run_input.services.db.checkpointer
        needed = STEPS_WITHOUT_TOOLS + 2 * self._engine.settings.tool_rounds
        self.config = patch_config(self.config, configurable=changes, recursion_limit=max(self._limit, needed))
        return run_input

    def enter(self, run_input: RunInput) -> RunContext:
        services, conversation = run_input.services, run_input.conversation
        thread_id = self._thread_id or conversation.id
        for _ in range(2):
            with services.reading(conversation) as (tx, scope):
                is_covered = isinstance(run_input.input, dict) and off_record.is_covered(tx, scope, services.now())
                if run_input.is_off_record or is_covered:
                    self._go_off_record()
                elsewhere = bool(self._saver) and (self._nested or not services.db.holds(self._saver))
                bound = sessions.is_bound(tx, scope, thread_id, held_elsewhere=elsewhere)
                if run_input.possible_edit:
                    branching.refuse_an_edit(tx, scope, run_input.possible_edit)
                if self._profile_changes:
                    scope = replace(scope, profile=scope.profile.model_copy(update=self._profile_changes))
                context = RunContext.read(services, tx, conversation, scope)
            if bound:
                break
            sessions.bind_thread(services, conversation, thread_id, held_elsewhere=elsewhere)
        return replace(context, is_overtaken=self._is_overtaken) if callable(self._is_overtaken) else context

    def _go_off_record(self) -> None:
        """This run saves no checkpoint. The next one catches up from the journal."""
        self._is_off_record, self._saver = True, None
        self.config = patch_config(self.config, configurable={CONFIG_KEY_CHECKPOINTER: None})

    def options(self, context: RunContext, given: dict[str, Any]) -> dict[str, Any]:
        options = {**given, "context": context}
        if self._saver and given.get("durability") is None:
            options["durability"] = "exit"  # one checkpoint a turn
        return options

    def leave(self, context: RunContext) -> None:
        """If text was removed during the run, the checkpoint that the run has just written holds it again."""
        if self._is_off_record:
            caches.empty()
        if self._thread_id and not self._nested and context.services.db.holds(self._saver):
            gate.check_checkpoint(context.services, context.scope, context.revision, self._thread_id)

    @contextmanager
    def counted(self) -> Iterator[None]:
        try:
            yield
        except AkiraError as error:
            self._engine.metrics.turns.labels(type(error).__name__).inc()
            log.info("a turn on thread %r failed: %s", self._thread_id, error)
            raise
        log.debug("a turn on thread %r is done", self._thread_id)


def _as_sent(context: RunContext, event: Any) -> Any:
    replies = context.services.whole_replies
    return with_whole_replies(event, partial(replies.text, context.scope.room)) if replies else event


def _hub_of(user: Any) -> str | None:
    """The hub that our auth hook put on a server's user."""
    hub = user.get("akira_hub") if isinstance(user, Mapping) else getattr(user, "akira_hub", None)
    return hub if isinstance(hub, str) else None
